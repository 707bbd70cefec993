"""Processor time and peak memory of reading, at a usual size and at ten times that size.

    python3 bench/growth.py build/gibbsite [WORD]

It prints a table, or only its rows that have the word.
"""

import gzip
import os
import random
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from multiprocessing import Process
from pathlib import Path

Maker = Callable[[int], bytes]
DISTINCT_ROWS = 100  # which repeat, so that making a file takes less time than reading it


def lines(rows: int, make: Callable[[], str]) -> bytes:
    distinct = [make().encode() + b"\n" for _ in range(min(rows, DISTINCT_ROWS))]
    return b"".join(distinct) * (rows // len(distinct))


def csv(rows: int, columns: int, name: str = "c") -> bytes:
    cells = [f"{random.gauss(0, 1):.3f}" for _ in range(1000)]
    header = ",".join(f"{name}{column}" for column in range(columns)) + "\n"
    return header.encode() + lines(rows, lambda: ",".join(random.choices(cells, k=columns)))


def categories(count: int, prefix: str) -> bytes:
    row = ",".join([prefix + "{0}"] * 10) + "\n"
    body = "".join(row.format(label) for label in range(count) for _ in range(20))
    return ("a,b,c,d,e,f,g,h,i,j\n" + body).encode()


def long_cells(length: int) -> bytes:
    return b"x,note\n" + lines(100, lambda: f'{random.random()},"{"a, b " * (length // 5)}"')


def npy(rows: int, columns: int) -> bytes:
    header = f"{{'descr': '<i2', 'fortran_order': True, 'shape': ({rows}, {columns})}}\n".encode()
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
    return start + random.randbytes(2 * rows * columns)


def idx(rows: int) -> bytes:
    return b"\0\0\x08\3" + struct.pack(">3I", rows, 28, 28) + random.randbytes(rows * 784)


def png(height: int) -> bytes:
    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    head = chunk(b"IHDR" + struct.pack(">II5B", 1000, height, 8, 0, 0, 0, 0))
    pixels = zlib.compress(b"".join(b"\0" + random.randbytes(1000) for _ in range(height)), 1)
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def matrix_market(size: int) -> bytes:
    """Each column has two entries of 2, which makes it one of two labels."""
    cells = "".join(
        f"{(at * 7919 + k) % size + 1} {at + 1} 2\n" for at in range(size) for k in (0, 1)
    )
    banner = f"%%MatrixMarket matrix coordinate real general\n{size} {size} {2 * size}\n"
    return (banner + cells).encode()


def libsvm(rows: int, columns: int) -> bytes:
    def row() -> str:
        chosen = sorted(random.sample(range(1, columns + 1), columns // 100))
        return "1 " + " ".join(f"{column}:0.5" for column in chosen)

    return lines(rows, row)


def letters(length: int) -> str:
    return "".join(random.choices("ACDEFGHIKLMNPQRSTVWY-", k=length))


def fasta(rows: int, length: int) -> bytes:
    return lines(rows, lambda: ">name\n" + letters(length))


def stockholm(rows: int) -> bytes:
    sequence = letters(100)
    block = "".join(f"s{row} {sequence}\n" for row in range(rows)) + "\n"
    return f"# STOCKHOLM 1.0\n{block}{block}//\n".encode()


def sentences(words: int) -> bytes:
    return "".join(f"the w{word} of a w{word // 2}\n" for word in range(words)).encode()


def upper_case_data(columns: int) -> bytes:
    Path("first").write_bytes(csv(10, columns))
    quick = "--hidden 1 --epochs 1 --method cd --monitor none --valid-fraction 0"
    measure(f"train first -o model {quick}")
    return csv(10, columns, "C")


def upper_case_pairs(columns: int) -> bytes:
    Path("pairs").write_text("".join(f"C{at},C{at + 1}\n" for at in range(columns - 1)))
    header = ",".join(f"c{column}" for column in range(columns)) + "\n"
    return header.encode() + lines(10, lambda: ",".join(random.choices("01", k=columns)))


INFO = "info input --json"
TRAIN_GRAPH = (
    "train input -o model --model bm --hidden 0 --graph pairs --epochs 1 --method cd "
    "--monitor none --valid-fraction 0"
)
CASES: list[tuple[str, int, Maker, str]] = [
    ("CSV of 20 columns: rows", 20_000, lambda n: csv(n, 20), INFO),
    ("the same, gzipped", 20_000, lambda n: gzip.compress(csv(n, 20), 1), INFO),
    ("CSV of 20 rows: columns", 10_000, lambda n: csv(20, n), INFO),
    (
        "CSV, 20 rows a label: labels",
        400,
        lambda n: categories(n, "k"),
        INFO + " --visible categorical",
    ),
    ("the same, as numbers", 400, lambda n: categories(n, ""), INFO + " --visible categorical"),
    ("CSV of 100 rows: bytes in a cell", 30_000, long_cells, INFO),
    ("`.npy` of 100 columns: rows", 20_000, lambda n: npy(n, 100), INFO),
    ("`.npy` of 100 rows: columns", 10_000, lambda n: npy(100, n), INFO),
    ("IDX: pictures of 28 x 28", 6_000, idx, INFO),
    ("PNG, 1,000 wide: lines", 400, png, "convert input -o out.npy"),
    ("Matrix Market: rows and columns", 10_000, matrix_market, INFO),
    ("libsvm of 1,000 columns: rows", 30_000, lambda n: libsvm(n, 1000), INFO),
    ("libsvm of 1,000 rows: columns", 10_000, lambda n: libsvm(1000, n), INFO),
    ("FASTA of length 200: sequences", 10_000, lambda n: fasta(n, 200), INFO),
    ("FASTA of 100 sequences: length", 2_000, lambda n: fasta(100, n), INFO),
    ("Stockholm of length 200: sequences", 10_000, stockholm, INFO),
    ("sentences: distinct words", 100_000, sentences, INFO + " --format text"),
    ("`--graph`, by name: pairs", 10_000, upper_case_pairs, TRAIN_GRAPH),
    (
        "a model, and data by name: columns",
        10_000,
        upper_case_data,
        "transform model input -o out.npy",
    ),
]
PROGRAM = Path(sys.argv[1]).resolve()


def measure(line: str) -> tuple[float, float]:
    """Seconds of processor time, and megabytes at the peak."""
    words = [str(PROGRAM), *line.split(), "--threads", "1", "--quiet", "--force"]
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status != 0:
        sys.exit(f"failed: {line}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def write_input(make: Maker, size: int) -> None:
    random.seed(0)
    Path("input").write_bytes(make(size))


def run_case(make: Maker, size: int, line: str) -> tuple[float, float]:
    """Another process makes the input, as a child starts with the peak memory of its parent."""
    maker = Process(target=write_input, args=(make, size))
    maker.start()
    maker.join()
    return measure(line)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, size, make, line in CASES:
            if all(word in name for word in sys.argv[2:]):
                usual, large = run_case(make, size, line), run_case(make, 10 * size, line)
                figures = f"{usual[0]:.2f} | {large[0]:.2f} | {usual[1]:.0f} | {large[1]:.0f}"
                print(f"| {name} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
