"""Shared weights and a user's energy: a tied Ising model, convolutional features, exact log Zs.

The part `energy` needs the package installed."""

import gzip
import time
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

import common
from common import Array, Bench, Row, verdict

SIDE, COUPLING, ROWS = 16, 0.4, 1000
TORUS_LOG_Z = {4: (14.561093, 0.05), 16: (225.228847, 0.2)}  # with the error that is allowed
WELLS_LOG_Z, RIGHT_SHARE = 9.374541, 0.844307
ERROR_TARGET = 1.0


def within(found: float, truth: float, allowed: float) -> list[str]:
    return [f"{found:.4f}", verdict(f"{truth} within {allowed}", abs(found - truth) <= allowed)]


def torus_rows() -> Array:
    """Independent chains of our own, in NumPy, that update a colour of the chessboard at a time."""
    random = np.random.default_rng(0)
    spins = random.choice([-1, 1], (ROWS, SIDE, SIDE)).astype(np.int8)
    colours = np.indices((SIDE, SIDE)).sum(0) % 2
    for step in range(4000):
        field = sum(np.roll(spins, shift, axis) for shift in (1, -1) for axis in (1, 2))
        up = random.random(spins.shape, np.float32) < 1 / (
            1 + np.exp(np.float32(-2 * COUPLING) * field)
        )
        spins = np.where(colours == step % 2, 2 * up.astype(np.int8) - 1, spins)
    return spins.reshape(ROWS, -1)


def tied(bench: Bench) -> Iterator[Row]:
    sites = 1 + np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    edges = np.concatenate([np.c_[sites.ravel(), np.roll(sites, 1, a).ravel()] for a in (0, 1)])
    graph, arrays = (bench.gibbsite.scratch / name for name in ("edges.csv", "arrays"))
    np.savetxt(graph, edges, "%d", ",")
    flags = ["--model", "bm", "--hidden", 0, "--graph", graph, "--tied", "on"]
    seconds = bench.train(bench.gibbsite.save("torus", torus_rows()), *flags)
    bench.gibbsite.run("export", bench.model, "-o", arrays)

    found = np.load(arrays / "visible_couplings.npy")[0, 1]
    yield [f"{ROWS:,} rows of a torus: {seconds:.0f} s", "coupling", *within(found, COUPLING, 0.01)]


def energy(bench: Bench) -> Iterator[Row]:
    import gibbsite

    for side, (log_z, allowed) in TORUS_LOG_Z.items():

        def torus(rows: Array, _: None, side: int = side) -> Array:
            grid = rows.reshape(len(rows), side, side)
            bonds = grid * (np.roll(grid, 1, 1) + np.roll(grid, 1, 2))
            return np.asarray(-COUPLING * bonds.sum((1, 2)))

        model = gibbsite.EnergyModel(torus, columns=side * side, visible="spin")
        rows = torus_rows() if side == SIDE else model.sample(ROWS)
        start = time.perf_counter()
        found = model.evaluate(rows, estimator="ais")["log_z"]
        task = f"{side} x {side} torus: {time.perf_counter() - start:.0f} s"
        yield [task, "log Z by AIS", *within(found, log_z, allowed)]

    model = gibbsite.EnergyModel(
        lambda x, _: (x**4 - 6 * x**2 - x / 2)[:, 0], columns=1, visible="real"
    )
    rows = model.sample(4000)
    yield ["two wells", "log Z", *within(model.evaluate(rows)["log_z"], WELLS_LOG_Z, 0.05)]
    share = float(np.mean(rows > 0))
    yield ["two wells", "share of the right one", *within(share, RIGHT_SHARE, 0.03)]


def convolution(bench: Bench) -> Iterator[Row]:
    data, path = bench.options.data, bench.gibbsite.scratch / "features.npy"
    seconds = bench.train(common.grey_mnist_path(data, "train"), "--model", "convolutional")
    features, labels = [], []
    for split in ("train", "t10k"):
        bench.gibbsite.run(
            "transform", bench.model, common.grey_mnist_path(data, split), "-o", path
        )
        features.append(np.load(path))
        content = gzip.decompress((data / "mnist" / f"{split}-labels-idx1-ubyte.gz").read_bytes())
        labels.append(np.frombuffer(content, np.uint8, offset=8))

    mean, deviation = features[0].mean(0), features[0].std()
    known, asked = ((each - mean) / deviation for each in features)
    error = 100 * (
        1 - LogisticRegression(C=0.03, max_iter=200).fit(known, labels[0]).score(asked, labels[1])
    )
    target = verdict(f"{ERROR_TARGET}%", error <= ERROR_TARGET)
    yield [f"MNIST, {len(mean):,} features: {seconds:.0f} s", "error", f"{error:.2f}%", target]


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "tied": tied,
    "energy": energy,
    "convolution": convolution,
}


def main() -> None:
    with common.open_bench(__doc__, PARTS, "scikit-learn") as bench:
        common.print_table(
            ["Task", "Measure", "Figure", "Target"],
            (row for name in bench.options.only for row in PARTS[name](bench)),
        )


if __name__ == "__main__":
    main()
