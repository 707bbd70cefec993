"""Protein families: contacts, mutants, new sequences, and the speed of Potts training."""

import gzip
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import common
import torch_potts
from common import Array, Bench, Row

LETTERS = "ACDEFGHIKLMNPQRSTVWY-"
IDENTITY = 0.8
CONTACT_ANGSTROMS = 8
LEAST_SEPARATION = 5

POTTS = ("--model", "bm", "--hidden", 0)
PSEUDO_LIKELIHOOD = (*POTTS, "--method", "pseudo-likelihood")
PCD = (*POTTS, "--method", "pcd")

# Each model's flags, and the precision to reach among the top L and 2 L pairs.
CONTACT_MODELS = {
    "Potts, pseudo-likelihood": (PSEUDO_LIKELIHOOD, (0.95, 0.9)),
    "RBM, double-ReLU": (("--hidden-kind", "double-relu"), (0.8, 0.8)),
}

TEM_1 = "BLAT_ECOLX.a2m.gz"
OTHER_FAMILIES = ["WW_domain_MSA.fasta.gz", "RF00162.fasta.gz", "fn3.sto.gz"]
SAMPLES = 5000

# The work that both sides do in the comparison of speed.
L2, RATE, BATCH, CHAINS, SWEEPS = 0.005, 0.01, 100, 100, 8
SPEED_TARGET = 3
TEM_1_L2, NEAR_ENOUGH = 0.12, 1e-4


def kunitz_path(data: Path) -> Path:
    return data / "protein" / "PF00014_mgap6.fasta.gz"


def read_sequences(path: Path) -> Array:
    """The letters' numbers, sequences x length. RNA's U counts as T, an ambiguous one as a gap."""
    content = path.read_bytes()
    text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
    sequences = ["".join(entry.splitlines()[1:]).replace("U", "T") for entry in text.split("\n>")]
    return np.array([[LETTERS.find(x) % len(LETTERS) for x in letters] for letters in sequences])


def one_hot(sequences: Array) -> Array:
    rows = torch_potts.one_hot(torch.from_numpy(sequences), len(LETTERS))
    return np.asarray(rows)


def sequence_weights(sequences: Array) -> Array:
    rows = one_hot(sequences)
    least = IDENTITY * sequences.shape[1]
    alike = [(block @ rows.T >= least).sum(1) for block in np.array_split(rows, 20)]
    return np.asarray(1 / np.concatenate(alike), np.float32)


def distant_pairs(bench: Bench) -> Array:
    """The model's i, j and score, strongest first, for pairs that are apart in the sequence."""
    path = bench.gibbsite.scratch / "couplings.npy"
    bench.gibbsite.run("couplings", bench.model, "-o", path)
    pairs: Array = np.load(path)
    return np.compress(pairs[:, 1] - pairs[:, 0] >= LEAST_SEPARATION, pairs, axis=0)


def contact_rows(bench: Bench) -> Iterator[Row]:
    structure = np.loadtxt(bench.options.data / "protein" / "PF00014_struct.dat.gz")
    contacts = {frozenset(row[:2]) for row in structure if row[3] < CONTACT_ANGSTROMS}
    length = int(structure[:, :2].max())

    for name, (flags, targets) in CONTACT_MODELS.items():
        seconds = bench.train(kunitz_path(bench.options.data), *flags)
        hits = [frozenset(map(float, pair[:2])) in contacts for pair in distant_pairs(bench)]
        for top, target in zip((length, 2 * length), targets, strict=True):
            found = float(np.mean(hits[:top]))
            verdict = common.verdict(str(target), found >= target) if target else ""
            yield [name, str(top), f"{found:.3f}", f"{seconds:.0f}", verdict]


def report_contacts(bench: Bench) -> None:
    header = ["Kunitz contacts", "Top pairs", "Precision", "Seconds", "Target"]
    common.print_table(header, contact_rows(bench))


def report_mutants(bench: Bench) -> None:
    folder, effects = bench.options.data / "protein", bench.gibbsite.scratch / "effects.csv"
    words = ("train", folder / TEM_1, "--focus", "BLAT_ECOLX", *PSEUDO_LIKELIHOOD)
    start = time.perf_counter()
    peak = bench.gibbsite.peak_megabytes(*words, "-o", bench.model, *bench.options.train_flags)
    seconds = time.perf_counter() - start
    mutants = ("--mutants", folder / "BLAT_ECOLX_mutants.csv.gz")
    bench.gibbsite.run("mutations", bench.model, *mutants, "-o", effects)

    scored = pd.read_csv(effects).dropna()
    spearman = scored["fitness"].corr(scored["log_probability_change"], method="spearman")
    verdict = common.verdict("0.70, 1,000 MB", spearman >= 0.7 and peak <= 1000)
    common.print_table(
        ["TEM-1 mutants", "Spearman", "Peak MB", "Seconds", "Target"],
        [[str(len(scored)), f"{spearman:.3f}", f"{peak:.0f}", f"{seconds:.0f}", verdict]],
    )


def pair_correlations(sequences: Array, weights: Array) -> Array:
    """fij(a, b) - fi(a) fj(b), for every i < j."""
    column = np.arange(sequences.shape[1]).repeat(len(LETTERS))
    return np.cov(one_hot(sequences).T, aweights=weights, bias=True)[column[:, None] < column]


def nearest_identity(asked: Array, known: Array, place: int) -> Array:
    """To the nearest of the known sequences at `place` 1, and to the next at 2."""
    rows = one_hot(known)
    blocks = (block @ rows.T for block in np.array_split(one_hot(asked), 20))
    shared = np.concatenate([np.partition(block, -place)[:, -place] for block in blocks])
    return np.asarray(shared / known.shape[1])


def generation_row(bench: Bench, name: str) -> Row:
    path, copy = bench.options.data / "protein" / name, bench.gibbsite.scratch / "rows.fasta"
    seconds = bench.train(path)
    bench.gibbsite.run("convert", path, "-o", copy)
    family = read_sequences(copy)
    bench.gibbsite.run("sample", bench.model, "-n", SAMPLES, "-o", copy)
    drawn = read_sequences(copy)

    weights = sequence_weights(family)
    pearson = np.corrcoef(
        pair_correlations(family, weights),
        pair_correlations(drawn, np.ones(SAMPLES)),
    )[0, 1]
    nearest = nearest_identity(drawn, family, 1).mean()
    own = np.average(nearest_identity(family, family, 2), weights=weights)
    return [
        name,
        str(SAMPLES),
        *(f"{figure:.3f}" for figure in (pearson, nearest, own)),
        f"{seconds:.0f}",
        common.verdict("0.9, no nearer", pearson >= 0.9 and nearest <= own),
    ]


def report_generation(bench: Bench) -> None:
    header = ["No flags", "Samples", "Pearson", "Nearest", "Among the data", "Seconds", "Target"]
    names = [kunitz_path(bench.options.data).name, *OTHER_FAMILIES[:2]]
    common.print_table(header, (generation_row(bench, name) for name in names))


def family_row(bench: Bench, name: str) -> Row:
    words = ("train", bench.options.data / "protein" / name, "-o", bench.model)
    run = bench.gibbsite.results(*words, *PSEUDO_LIKELIHOOD, *bench.options.train_flags)
    return [
        name,
        f"{run['effective_rows']:.0f}",
        common.verdict(str(run["updates"]), run["converged"]),
        f"{run['seconds']:.1f}",
        ", ".join(f"{i:.0f}-{j:.0f}" for i, j, _ in distant_pairs(bench)[:5]),
    ]


def report_families(bench: Bench) -> None:
    header = [
        "Pseudo-likelihood",
        "Effective rows",
        "Iterations to converge",
        "Seconds",
        "Top pairs",
    ]
    common.print_table(header, (family_row(bench, name) for name in OTHER_FAMILIES))


@dataclass(frozen=True)
class Race:
    """Each side runs for 1 and for 1 + `epochs` epochs, and the difference is its time."""

    name: str
    flags: tuple[object, ...]
    peer: Callable[[int], None]
    epochs: int
    updates: int  # in an epoch


def races(sequences: Array, iterations: int) -> list[Race]:
    weights = torch.from_numpy(sequence_weights(sequences))
    family = (torch.from_numpy(sequences), weights, len(LETTERS), L2)

    def solve(epochs: int) -> None:
        torch_potts.PseudoLikelihood(*family).train(epochs)

    def descend(epochs: int) -> None:
        torch_potts.PersistentChains(*family).train(epochs, BATCH, CHAINS, SWEEPS, RATE)

    chains = ("--batch-size", BATCH, "--chains", CHAINS, "--steps", SWEEPS)
    sgd = ("--optimizer", "sgd", "--learning-rate", RATE, "--centering", "off")
    pcd = f"PCD-{SWEEPS} update, {CHAINS} chains, batch {BATCH}"
    return [
        Race("L-BFGS iteration", PSEUDO_LIKELIHOOD, solve, iterations, 1),
        Race(pcd, (*PCD, *chains, *sgd), descend, 2, -(-len(sequences) // BATCH)),
    ]


def race_row(bench: Bench, race: Race, path: Path) -> Row:
    def ours(epochs: int, _: int) -> float:
        fixed = ("--l2", L2, "--epochs", epochs, "--valid-fraction", 0, "--monitor", "none")
        return bench.gibbsite.run("train", path, "-o", bench.model, *race.flags, *fixed)

    def theirs(epochs: int, threads: int) -> float:
        torch.set_num_threads(threads)
        start = time.perf_counter()
        race.peer(epochs)
        return time.perf_counter() - start

    sides = [(ours, 0), *((theirs, threads) for threads in sorted({1, common.cores()}))]
    seconds = [
        [[side(epochs, threads) for epochs in (1, 1 + race.epochs)] for side, threads in sides]
        for _ in range(bench.options.repeats)
    ]
    each = np.diff(np.min(seconds, axis=0)).ravel() * 1000 / (race.epochs * race.updates)
    if each.min() <= 0:
        return [race.name, "", "", "", "lost in noise: use more rows, or an idle machine"]

    best = 1 + int(each[1:].argmin())
    ratio = each[best] / each[0]
    return [
        race.name,
        f"{each[0]:.1f}",
        f"{each[best]:.1f} (threads: {sides[best][1]})",
        f"{ratio:.1f}x",
        common.verdict(f"{SPEED_TARGET}x", ratio >= SPEED_TARGET),
    ]


def report_speed(bench: Bench) -> None:
    sequences = read_sequences(kunitz_path(bench.options.data))[: bench.options.rows]
    path = bench.gibbsite.scratch / "family.fasta"
    path.write_text("".join(f">\n{''.join(LETTERS[x] for x in row)}\n" for row in sequences))

    header = [
        f"{len(sequences)} Kunitz sequences",
        "gibbsite, ms",
        "PyTorch, ms",
        "Ratio",
        "Target",
    ]
    all_races = races(sequences, bench.options.iterations)
    common.print_table(header, (race_row(bench, race, path) for race in all_races))


def report_objective(bench: Bench) -> None:
    """PyTorch's time until its objective on TEM-1 is as low as ours, give or take a little."""
    gibbsite, arrays = bench.gibbsite, bench.gibbsite.scratch / "arrays"
    path, source = gibbsite.scratch / "tem.fasta", bench.options.data / "protein" / TEM_1
    gibbsite.run("convert", source, "--focus", "BLAT_ECOLX", "-o", path)
    path.write_text(path.read_text().replace("X", "-"))
    ours = bench.train(path, *PSEUDO_LIKELIHOOD, "--l2", TEM_1_L2)
    gibbsite.run("export", bench.model, "-o", arrays)

    sequences = read_sequences(path)
    weights = torch.from_numpy(sequence_weights(sequences))
    peer = torch_potts.PseudoLikelihood(
        torch.from_numpy(sequences), weights, len(LETTERS), TEM_1_L2
    )
    parts = [np.load(arrays / f"visible_{part}.npy") for part in ("couplings", "bias")]
    goal = peer.evaluate(torch.from_numpy(np.vstack(parts)))[0]

    start = time.perf_counter()
    for loss in peer.steps():
        theirs = time.perf_counter() - start
        if loss <= goal * (1 + NEAR_ENOUGH) or theirs > bench.options.patience * ours:
            break
    common.print_table(
        ["TEM-1", "Objective", "Seconds", "Target"],
        [
            ["gibbsite, the whole command", f"{goal:.3f}", f"{ours:.0f}", ""],
            [
                "PyTorch, the solver alone",
                f"{loss:.3f}",
                f"{theirs:.0f}",
                common.verdict("3x", theirs >= 3 * ours),
            ],
        ],
    )


PARTS = {
    "contacts": report_contacts,
    "mutants": report_mutants,
    "generation": report_generation,
    "families": report_families,
    "speed": report_speed,
    "objective": report_objective,
}


def main() -> None:
    parser = common.make_parser(__doc__, PARTS)
    common.add_train_flags(parser)
    add = parser.add_argument
    add("--rows", type=int, metavar="N", help="time only the first N sequences")
    add("--iterations", type=int, default=15, metavar="N", help="of L-BFGS; default: %(default)s")
    add("--repeats", type=int, default=2, metavar="N", help="of each timing; default: %(default)s")
    add("--patience", type=float, default=5, metavar="X", help="times ours, for PyTorch on TEM-1")
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(gibbsite, ["torch"], common.train_flags_note(options))
        for name in options.only or PARTS:
            PARTS[name](Bench(gibbsite, options))


if __name__ == "__main__":
    main()
