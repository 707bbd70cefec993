"""With no flags: the shares and sharpness of made-up clusters, and the silence of real spikes."""

from collections.abc import Iterator

import numpy as np

import common
from common import Array, Bench, Row, verdict

SHARES = np.array([0.6, 0.25, 0.1, 0.05])
ROWS, SAMPLES, SEEDS = 2000, 2000, 5
MANY = 40_000  # samples whose own noise is a quarter of a point
FLIPPED = 0.1

# The columns, and the values of each; 0 is a Gaussian.
KINDS = {"bits": (200, 2), "labels": (40, 4), "gaussians": (10, 0)}
VISIBLE = {0: "gaussian", 2: "binary", 4: "categorical"}


def make_clusters(kind: str, seed: int) -> tuple[Array, Array, Array]:
    """The centres, the rows, and each row's cluster."""
    random = np.random.default_rng(seed)
    columns, levels = KINDS[kind]
    which = random.choice(len(SHARES), ROWS, p=SHARES)
    if levels == 0:
        places = random.normal(0, 4, (len(SHARES), columns))
        return places, places[which] + random.normal(size=(ROWS, columns)), which

    centres = random.integers(0, levels, (len(SHARES), columns))
    others = (centres[which] + random.integers(1, levels, (ROWS, columns))) % levels
    return centres, np.where(random.random(others.shape) < FLIPPED, others, centres[which]), which


def distances(rows: Array, centres: Array) -> Array:
    gaps = rows[:, None] - centres
    return np.asarray((gaps**2 if centres.dtype.kind == "f" else gaps != 0).sum(axis=2))


def shares_of(rows: Array, centres: Array) -> Array:
    nearest = distances(rows, centres).argmin(axis=1)
    return np.asarray(np.bincount(nearest, minlength=len(SHARES)) / len(rows))


def largest_miss(samples: Array, rows: Array, centres: Array) -> float:
    return float(100 * abs(shares_of(samples, centres) - shares_of(rows, centres)).max())


def draw(bench: Bench, count: int, *flags: object) -> tuple[Array, float]:
    path = bench.gibbsite.scratch / "drawn.npy"
    seconds = bench.gibbsite.run("sample", bench.model, "-n", count, "-o", path, *flags)
    return np.load(path), seconds


def cluster_rows(bench: Bench, kind: str) -> Iterator[Row]:
    misses, true_misses, blurs, seconds = [], [], [], []
    for seed in range(SEEDS):
        centres, rows, _ = make_clusters(kind, seed)
        bench.train(bench.gibbsite.save("rows", rows), "--visible", VISIBLE[KINDS[kind][1]])
        samples, taken = draw(bench, SAMPLES)
        misses.append(largest_miss(samples, rows, centres))
        true_misses.append(largest_miss(draw(bench, MANY)[0], rows, centres))
        blurs.append(
            np.divide(*(distances(x, centres).min(axis=1).mean() for x in (samples, rows)))
        )
        seconds.append(taken)

    miss, slowest = max(misses), max(seconds)
    yield [f"{kind}: largest miss of a share, points", f"{miss:.1f}", verdict("3", miss <= 3)]
    yield [f"the same in {MANY} samples", f"{max(true_misses):.1f}", ""]
    yield [
        "distance from the centres, over the data's",
        f"{min(blurs):.2f} to {max(blurs):.2f}",
        "",
    ]
    yield [f"seconds for {SAMPLES} samples", f"{slowest:.1f}", verdict("10", slowest < 10)]


def clamp_rows(bench: Bench) -> Iterator[Row]:
    centres, rows, which = make_clusters("bits", 0)
    label = rows.shape[1] + 1
    bench.train(bench.gibbsite.save("rows", np.column_stack([rows, which])), "--label", label)
    least = min(
        shares_of(draw(bench, SAMPLES, "--clamp", f"{label}={z}")[0][:, :-1], centres)[z]
        for z in range(len(SHARES))
    )
    yield ["a clamped label's cluster, least %", f"{100 * least:.1f}", verdict("95", least >= 0.95)]


def spike_rows(bench: Bench) -> Iterator[Row]:
    path = bench.options.data / "spins" / "spikes50.csv.gz"
    bench.train(path)
    data, model = (
        np.mean(rows.sum(axis=1) == 0)
        for rows in (np.loadtxt(path, delimiter=","), draw(bench, 10 * SAMPLES)[0])
    )
    fits = bench.gibbsite.results("diagnose", bench.model, path)["fits"]
    yield [
        "spikes: P(silence), and the data's",
        f"{model:.3f}, {data:.3f}",
        verdict("a tenth, and fits", bool(fits) and abs(model / data - 1) <= 0.1),
    ]


def all_rows(bench: Bench, names: list[str]) -> Iterator[Row]:
    for name in names:
        if name in KINDS:
            yield from cluster_rows(bench, name)
        else:
            yield from clamp_rows(bench) if name == "clamp" else spike_rows(bench)


def main() -> None:
    names = [*KINDS, "clamp", "spikes"]
    parser = common.make_parser(__doc__, names)
    common.add_train_flags(parser)
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(gibbsite, [], common.train_flags_note(options))
        common.print_table(
            ["Figure", "Measured", "Target"],
            all_rows(Bench(gibbsite, options), options.only or names),
        )


if __name__ == "__main__":
    main()
