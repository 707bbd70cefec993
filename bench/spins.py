"""Ising models: the votes of a court, planted couplings, and the square lattice."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ellipk, softmax

import common
from common import Array, Bench, Row, verdict

FULLY_VISIBLE = ("--model", "bm", "--hidden", 0)
COURT_TOLERANCE = 0.01

PLANTED_SPINS, PLANTED_DEVIATION = 16, 0.2
PLANTED_ROWS = (250, 1_000, 4_000, 16_000, 64_000)
PLANTED_METHODS = ("pseudo-likelihood", "pcd")

SIDE = 32
CRITICAL_TEMPERATURE = 2 / np.arcsinh(1)
TEMPERATURES = (1.6, 2.0, 2.8, 3.5)
LATTICE_TOLERANCE = 4  # standard errors
HOT_FLAGS = ("-n", 512, "--sampler", "gibbs", "--steps", 300)
# Below the critical point, plain chains from random states freeze into stripes.
COLD_FLAGS = ("-n", 64, "--sampler", "anneal", "--steps", 8000)


def every_state(spins: int) -> Array:
    return 2.0 * (np.arange(2**spins)[:, None] >> np.arange(spins) & 1) - 1


def chances(states: Array, bias: Array, couplings: Array) -> Array:
    found: Array = softmax(states @ bias + ((states @ couplings) * states).sum(1) / 2)
    return found


def exported(bench: Bench) -> tuple[Array, Array]:
    """The biases and the couplings of the latest model."""
    folder = bench.gibbsite.scratch / "arrays"
    bench.gibbsite.run("export", bench.model, "-o", folder)
    return np.load(folder / "visible_bias.npy"), np.load(folder / "visible_couplings.npy")


def court(bench: Bench) -> None:
    path = bench.options.data / "spins" / "rehnquist1607.csv"
    votes = np.loadtxt(path, delimiter=",")
    seconds = bench.train(path, *FULLY_VISIBLE, "--method", "exact", "--l2", 0)

    states = every_state(votes.shape[1])
    weighted = states.T * chances(states, *exported(bench))
    misses = {
        "means": np.abs(weighted.sum(1) - votes.mean(0)).max(),
        "pair correlations": np.abs(weighted @ states - votes.T @ votes / len(votes)).max(),
    }
    common.print_table(
        ["Court votes, `--method exact --l2 0`", "Largest error", "Target", "Seconds to train"],
        (
            [name, f"{miss:.5f}", verdict("0.01", miss <= COURT_TOLERANCE), f"{seconds:.1f}"]
            for name, miss in misses.items()
        ),
    )


def planted_rows(bench: Bench) -> Iterator[Row]:
    random = np.random.default_rng(0)
    upper = np.triu(random.normal(0, PLANTED_DEVIATION, (PLANTED_SPINS, PLANTED_SPINS)), 1)
    states = every_state(PLANTED_SPINS)
    law = chances(states, random.normal(0, PLANTED_DEVIATION, PLANTED_SPINS), upper + upper.T)

    last = None
    for count in PLANTED_ROWS:
        rows = bench.gibbsite.save("planted", random.choice(states, count, p=law))
        errors = []
        for method in PLANTED_METHODS:
            bench.train(rows, *FULLY_VISIBLE, "--method", method)
            misses = (exported(bench)[1] - upper)[np.triu_indices(PLANTED_SPINS, 1)]
            errors.append(np.sqrt(np.mean(misses**2)))
        order = "" if last is None else verdict("below the last", all(np.less(errors, last)))
        last = errors
        yield [f"{count:,}", *(f"{error:.4f}" for error in errors), order]


def planted(bench: Bench) -> None:
    errors = [f"RMS error of the couplings, `{method}`" for method in PLANTED_METHODS]
    header = [f"Rows of {PLANTED_SPINS} planted spins", *errors, "Target"]
    common.print_table(header, planted_rows(bench))


def onsager(temperature: float) -> tuple[float, float]:
    """The energy (Onsager 1944) and the magnetisation (Yang 1952) of a spin, with couplings 1."""
    twice = 2 / temperature
    integral = ellipk((2 * np.sinh(twice) / np.cosh(twice) ** 2) ** 2)
    energy = -(1 + 2 / np.pi * (2 * np.tanh(twice) ** 2 - 1) * integral) / np.tanh(twice)
    return energy, max(0, 1 - np.sinh(twice) ** -4) ** (1 / 8)


def beside(values: Array, exact: float) -> Row:
    error = values.std(ddof=1) / np.sqrt(len(values))
    met = abs(values.mean() - exact) <= LATTICE_TOLERANCE * error
    return [f"{values.mean():.4f} ± {error:.4f}", verdict(f"{exact:.4f}", met)]


def import_lattice(bench: Bench, edges: Array) -> None:
    folder = bench.gibbsite.scratch / "lattice"
    folder.mkdir(exist_ok=True)
    np.save(folder / "visible_bias.npy", np.zeros(SIDE * SIDE))
    graph = bench.gibbsite.save("edges", np.c_[edges + 1, np.ones(len(edges))])
    bench.gibbsite.run("import", folder, "--visible", "spin", "--graph", graph, "-o", bench.model)


def lattice_rows(bench: Bench) -> Iterator[Row]:
    sites = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    edges = np.concatenate([np.c_[sites.ravel(), np.roll(sites, 1, a).ravel()] for a in (0, 1)])
    path = bench.gibbsite.scratch / "samples.npy"
    import_lattice(bench, edges)

    for temperature in TEMPERATURES:
        cold = temperature < CRITICAL_TEMPERATURE
        flags = ("--temperature", temperature, *(COLD_FLAGS if cold else HOT_FLAGS))
        seconds = bench.gibbsite.run("sample", bench.model, "-o", path, *flags)

        rows = np.load(path).astype(float)
        energy, magnetisation = onsager(temperature)
        yield [
            str(temperature),
            *beside(-2 * rows[:, edges].prod(2).mean(1), energy),
            *beside(np.abs(rows.mean(1)) if cold else rows.mean(1), magnetisation),
            f"{seconds:.1f}",
        ]


def lattice(bench: Bench) -> None:
    header = [f"Temperature, {SIDE} x {SIDE} torus", "Energy", "Exact", "Magnetisation", "Exact"]
    common.print_table([*header, "Seconds to sample"], lattice_rows(bench))


PARTS = {"court": court, "planted": planted, "lattice": lattice}


def main() -> None:
    with common.open_bench(__doc__, PARTS) as bench:
        for name in bench.options.only:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
