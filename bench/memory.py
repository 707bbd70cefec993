"""The time and peak memory of one epoch with the defaults, on dense and sparse files."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

import common
from common import Gibbsite, Row, verdict

HIDDEN = 500
SPARSE_ROWS, SPARSE_COLUMNS, SPARSE_ENTRIES = 100_000, 50_000, 50


def footprint_row(gibbsite: Gibbsite, title: str, rows: Path, hidden: int, limit: int) -> Row:
    model = gibbsite.scratch / "measured.safetensors"
    start = time.perf_counter()
    peak = gibbsite.peak_megabytes("train", rows, "--hidden", hidden, "--epochs", 1, "-o", model)
    seconds = time.perf_counter() - start

    target = verdict(f"under {limit:,}", peak < limit)
    return [title, str(hidden), f"{seconds:.1f}", f"{peak:,.0f}", target]


def dense_rows(gibbsite: Gibbsite, data: Path) -> Iterator[Row]:
    rows = common.binarized_mnist(data, "train")
    files = {
        ".npy of bytes": gibbsite.save("binary", rows),
        ".npy of float32": gibbsite.save("floats", rows.astype(np.float32)),
        "gzipped text": common.binarized_mnist_path(data, "train"),
    }
    for form, path in files.items():
        mapped = int(path.stat().st_size / 1e6) if path.suffix == ".npy" else 0
        yield footprint_row(
            gibbsite, f"binarised MNIST, {form}", path, HIDDEN, max(100, mapped + 60)
        )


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


PARTS = {"dense": dense_rows, "sparse": sparse_rows}


def main() -> None:
    options = common.make_parser(__doc__, PARTS).parse_args()

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(gibbsite, [])
        common.print_table(
            ["One epoch with the defaults", "Hidden", "Seconds", "Peak MB", "Target"],
            (row for name in options.only or PARTS for row in PARTS[name](gibbsite, options.data)),
        )


if __name__ == "__main__":
    main()
