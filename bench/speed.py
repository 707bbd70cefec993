"""The speed of training and sampling a 784 x 500 RBM, beside scikit-learn and PyTorch."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import torch
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import common
import torch_rbm
from common import Array, Gibbsite, Row, verdict

HIDDEN = 500
CHAINS = 200
SWEEPS = 1500
SAMPLED_MODEL_EPOCHS = 10
GAUSSIAN_ROWS = 50_000
SPARSE_ROWS, SPARSE_COLUMNS, SPARSE_ENTRIES = 100_000, 50_000, 50

# A thread count that is this much slower than the peer's best is not tried again.
HOPELESS_SLOWDOWN = 1.3

PLAIN_PCD = (
    *("--method", "pcd", "--steps", 1, "--optimizer", "sgd", "--decay", "none"),
    *("--centering", "off", "--l2", 0, "--monitor", "none", "--valid-fraction", 0),
)
PEERS = ("scikit-learn", "PyTorch")


@dataclass(frozen=True)
class Race:
    work: str
    amount: int  # of rows or sweeps, the same for every side
    command: list[object]
    peers: dict[str, Callable[[], object]]


@cache
def binary_rows(data: Path) -> Array:
    return common.binarized_mnist(data, "train")


def gaussian_rows(data: Path) -> Array:
    """Standardised grey digits. A little noise keeps the border's pixels from being constant."""
    rows = common.grey_mnist(data, "train")[:GAUSSIAN_ROWS] / np.float32(255)
    rows += 0.1 * np.random.default_rng(0).standard_normal(rows.shape, dtype=np.float32)
    return np.asarray((rows - rows.mean(axis=0)) / rows.std(axis=0), dtype=np.float32)


def training(
    gibbsite: Gibbsite, data: Path, kind: str, batch: int, epochs: int, rate: float
) -> Race:
    rows = binary_rows(data) if kind == "binary" else gaussian_rows(data)
    floats = rows.astype(np.float32, copy=False)
    draw = torch_rbm.fastest_draw()

    def pytorch() -> None:
        machine = torch_rbm.untrained(kind, rows.shape[1], HIDDEN, draw)
        machine.train(torch.from_numpy(floats), epochs, batch, rate)

    peers: dict[str, Callable[[], object]] = {"PyTorch": pytorch}
    if kind == "binary":
        machine = BernoulliRBM(HIDDEN, learning_rate=rate, batch_size=batch, n_iter=epochs)
        peers["scikit-learn"] = partial(machine.fit, floats)

    command = [
        *("train", gibbsite.save(kind, rows), "-o", gibbsite.scratch / "timed.safetensors"),
        *("--visible", kind, "--hidden", HIDDEN, "--batch-size", batch, "--chains", batch),
        *("--epochs", epochs, "--learning-rate", rate, *PLAIN_PCD),
    ]
    work = f"PCD-1, {kind}, batch {batch}, {epochs} x {len(rows):,} rows"
    return Race(work, epochs * len(rows), command, peers)


def sampling(gibbsite: Gibbsite, data: Path) -> Race:
    """Every side samples the same trained model: how many units flip decides our speed."""
    model = gibbsite.scratch / "trained.safetensors"
    folder = gibbsite.scratch / "arrays"
    rows = gibbsite.save("binary", binary_rows(data))
    flags = ["--hidden", HIDDEN, "--epochs", SAMPLED_MODEL_EPOCHS, "--monitor", "none"]
    gibbsite.run("train", rows, "-o", model, *flags)
    gibbsite.run("export", model, "-o", folder)

    names = ("weights", "visible_bias", "hidden_bias")
    arrays = [np.load(folder / f"{name}.npy").astype(np.float32) for name in names]
    start = binary_rows(data)[:CHAINS].astype(np.float32)
    draw = torch_rbm.fastest_draw()

    def pytorch() -> None:
        weights, visible_bias, hidden_bias = map(torch.from_numpy, arrays)
        machine = torch_rbm.Machine(weights, visible_bias, hidden_bias, draw)
        machine.gibbs(torch.tensor(start), SWEEPS)

    def scikit_learn() -> None:
        machine = BernoulliRBM(HIDDEN)
        machine.components_, machine.intercept_visible_, machine.intercept_hidden_ = arrays
        visible = start
        for _ in range(SWEEPS):
            visible = machine.gibbs(visible)

    command = [
        *("sample", model, "-o", gibbsite.scratch / "samples.npy"),
        *("-n", CHAINS, "--sampler", "gibbs", "--steps", SWEEPS),
    ]
    work = f"Gibbs, {CHAINS} chains x {SWEEPS:,} sweeps"
    return Race(work, CHAINS * SWEEPS, command, {"PyTorch": pytorch, "scikit-learn": scikit_learn})


# How each race is prepared, and how many times faster than each peer gibbsite should be.
RACES: dict[str, tuple[Callable[[Gibbsite, Path], Race], dict[str, int]]] = {
    "batch-100": (
        partial(training, kind="binary", batch=100, epochs=3, rate=0.05),
        {"scikit-learn": 5, "PyTorch": 3},
    ),
    "batch-10": (
        partial(training, kind="binary", batch=10, epochs=1, rate=0.01),
        {"scikit-learn": 8},
    ),
    "gibbs": (sampling, {"scikit-learn": 8, "PyTorch": 5}),
    "gaussian": (
        partial(training, kind="gaussian", batch=100, epochs=2, rate=0.001),
        {"PyTorch": 1},
    ),
}


def time_peer(work: Callable[[], object], threads: int) -> float:
    torch.set_num_threads(threads)
    with threadpool_limits(threads, user_api="blas"):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


def thread_counts() -> list[int]:
    """The powers of two below the number of cores, and that number."""
    cores = common.cores()
    return sorted({2**power for power in range(cores.bit_length())} | {cores})


def race_row(
    gibbsite: Gibbsite,
    race: Race,
    targets: dict[str, int],
    repeats: int,
    columns: Sequence[str] = PEERS,
) -> Row:
    """The sides take turns, so that a busy spell of the machine falls on all of them."""
    ours = float("inf")
    theirs = {peer: dict.fromkeys(thread_counts(), float("inf")) for peer in race.peers}
    for _ in range(repeats):
        for peer, best in theirs.items():
            ours = min(ours, gibbsite.run(*race.command))
            limit = HOPELESS_SLOWDOWN * min(best.values())
            for threads in [threads for threads in best if best[threads] <= limit]:
                best[threads] = min(best[threads], time_peer(race.peers[peer], threads))

    row = [race.work, f"{race.amount / ours:,.0f}"]
    for peer in columns:
        if peer not in theirs:
            row += ["", ""]
            continue
        seconds, threads = min((seconds, threads) for threads, seconds in theirs[peer].items())
        ratio = f"{seconds / ours:.2f}x"
        if peer in targets:
            ratio = common.speedup(seconds / ours, targets[peer])
        row += [f"{race.amount / seconds:,.0f} ({threads})", ratio]
    return row


def footprint_row(gibbsite: Gibbsite, title: str, rows: Path, hidden: int, limit: int) -> Row:
    model = gibbsite.scratch / "measured.safetensors"
    start = time.perf_counter()
    peak = gibbsite.peak_megabytes("train", rows, "--hidden", hidden, "--epochs", 1, "-o", model)
    seconds = time.perf_counter() - start

    target = verdict(f"under {limit:,}", peak < limit)
    return [title, str(hidden), f"{seconds:.1f}", f"{peak:,.0f}", target]


def memory_rows(gibbsite: Gibbsite, data: Path) -> Iterator[Row]:
    files = {
        ".npy of bytes": gibbsite.save("binary", binary_rows(data)),
        ".npy of float32": gibbsite.save("floats", binary_rows(data).astype(np.float32)),
        "gzipped text": common.binarized_mnist_path(data, "train"),
    }
    for form, path in files.items():
        yield footprint_row(gibbsite, f"binarised MNIST, {form}", path, HIDDEN, limit=100)


def sparse_rows(gibbsite: Gibbsite, data: Path) -> Iterator[Row]:
    """A row has one entry in each of SPARSE_ENTRIES bands of columns, so no two coincide."""
    band = SPARSE_COLUMNS // SPARSE_ENTRIES
    offsets = np.random.default_rng(0).integers(band, size=(SPARSE_ROWS, SPARSE_ENTRIES))
    columns = (offsets + band * np.arange(SPARSE_ENTRIES)).ravel()
    rows = np.arange(SPARSE_ROWS).repeat(SPARSE_ENTRIES)
    shape = (SPARSE_ROWS, SPARSE_COLUMNS)
    matrix = scipy.sparse.coo_matrix((np.ones(len(rows)), (rows, columns)), shape)
    path = gibbsite.scratch / "sparse.mtx"
    scipy.io.mmwrite(path, matrix, field="pattern", symmetry="general")

    title = f"Matrix Market, {SPARSE_ROWS:,} x {SPARSE_COLUMNS:,}, {SPARSE_ENTRIES} entries a row"
    yield footprint_row(gibbsite, title, path, hidden=100, limit=1000)


FOOTPRINTS = {"memory": memory_rows, "sparse": sparse_rows}


def torch_note() -> str:
    blas = re.search(r"BLAS_INFO=(\w+)", torch.__config__.show())
    kernels = torch.backends.cpu.get_cpu_capability()
    return f"BLAS under PyTorch: {blas[1] if blas else 'unknown'}; its other kernels: {kernels}"


def main() -> None:
    parts = [*RACES, *FOOTPRINTS]
    parser = common.make_parser(__doc__, parts)
    common.add_repeats_flag(parser)
    options = parser.parse_args()
    chosen = options.only or parts

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(
            gibbsite,
            ["scikit-learn", "torch", "numpy"],
            torch_note(),
            f"Speeds are rows or sweeps a second, the best of {options.repeats} rounds",
        )
        if races := [RACES[name] for name in chosen if name in RACES]:
            columns = [title for peer in PEERS for title in (f"{peer} (threads)", "Ratio (target)")]
            common.print_table(
                ["Work", "gibbsite", *columns],
                (
                    race_row(gibbsite, prepare(gibbsite, options.data), targets, options.repeats)
                    for prepare, targets in races
                ),
            )
        if footprints := [FOOTPRINTS[name] for name in chosen if name in FOOTPRINTS]:
            common.print_table(
                ["One epoch with the defaults", "Hidden", "Seconds", "Peak MB", "Target"],
                (row for rows in footprints for row in rows(gibbsite, options.data)),
            )


if __name__ == "__main__":
    main()
