"""What the benchmarks share: their flags, the command, the data and the report."""

import argparse
import gzip
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_info

Array = NDArray[Any]
Row = list[str]

PIXELS = 28 * 28
IDX_HEADER_BYTES = 16
FASHION = Path("/usr/share/datasets/fashion-mnist")

PLAIN_PCD = (
    *("--method", "pcd", "--optimizer", "sgd", "--decay", "none"),
    *(
        "--centering",
        "off",
        "--l2",
        0,
        "--monitor",
        "none",
        "--valid-fraction",
        0,
        "--jumps",
        "off",
    ),
)

# A child's peak memory starts from its parent's size, so a bare interpreter launches it for us.
PEAK_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def make_parser(description: str | None, names: Iterable[str]) -> argparse.ArgumentParser:
    """The flags of every benchmark. `names` are the parts that --only can pick."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="the folder of data sets")
    add("--gibbsite", default="build/gibbsite", metavar="PATH", help="default: %(default)s")
    add("--only", action="append", choices=list(names), help="run this part; can be repeated")
    add("--kernels", metavar="NAME", help="gibbsite's instruction set, such as avx2")
    return parser


def add_train_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--train-flags",
        type=shlex.split,
        default=[],
        metavar='"FLAGS"',
        help='more flags for gibbsite train, such as "--epochs 10"',
    )


def add_quick_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="try the script on a tiny slice")


def add_repeats_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="default: %(default)s")


def output_of(command: Sequence[object]) -> str:
    """Runs a command and returns what it printed. Its warnings and errors reach the user."""
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    except FileNotFoundError:
        sys.exit(f"{words[0]} does not exist; build it, or name it with --gibbsite")
    except subprocess.CalledProcessError as error:
        sys.exit(f"{shlex.join(words)} ended with status {error.returncode}")


@dataclass(frozen=True)
class Gibbsite:
    """The command under test, and a scratch folder for its files."""

    path: str
    scratch: Path

    def command(self, *words: object) -> list[object]:
        return [self.path, *words, "--quiet", "--force"]

    def run(self, *words: object) -> float:
        """The seconds that the whole process took."""
        start = time.perf_counter()
        output_of(self.command(*words))
        return time.perf_counter() - start

    def results(self, *words: object) -> Any:
        return json.loads(output_of(self.command(*words, "--json")))

    def peak_megabytes(self, *words: object) -> float:
        peak = output_of([sys.executable, "-S", "-c", PEAK_LAUNCHER, *self.command(*words)])
        return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6

    def save(self, name: str, rows: Array) -> Path:
        path = self.scratch / f"{name}.npy"
        np.save(path, rows)
        return path


@contextmanager
def open_gibbsite(options: argparse.Namespace) -> Iterator[Gibbsite]:
    if not options.data.is_dir():
        sys.exit(f"{options.data} is not a folder; bench/README.md says what --data must hold")
    if options.kernels:
        os.environ["GIBBSITE_KERNELS"] = options.kernels

    with tempfile.TemporaryDirectory(prefix="gibbsite-bench-") as scratch:
        yield Gibbsite(options.gibbsite, Path(scratch))


@dataclass(frozen=True)
class Bench:
    """Trains one model at a time, with --train-flags last, and evaluates it."""

    gibbsite: Gibbsite
    options: argparse.Namespace

    @property
    def model(self) -> Path:
        return self.gibbsite.scratch / "model.safetensors"

    def train(self, rows: Path | str, *flags: object) -> float:
        return self.gibbsite.run("train", rows, "-o", self.model, *flags, *self.options.train_flags)

    def evaluate(self, rows: Path | str, *flags: object) -> Any:
        return self.gibbsite.results("eval", self.model, rows, *flags)


@contextmanager
def open_bench(about: str | None, parts: Iterable[str], *peers: str) -> Iterator[Bench]:
    """Reads the usual flags with --train-flags, and prints the setting."""
    parser = make_parser(about, parts)
    add_train_flags(parser)
    options = parser.parse_args()
    options.only = options.only or list(parts)

    with open_gibbsite(options) as gibbsite:
        print_setting(gibbsite, peers, train_flags_note(options))
        yield Bench(gibbsite, options)


def grey_mnist_path(data: Path, split: str) -> Path:
    """`split` is train or t10k."""
    return data / "mnist" / f"{split}-images-idx3-ubyte.gz"


def binarized_mnist_path(data: Path, split: str) -> Path:
    """`split` is train, valid or test."""
    return data / "mnist-binarized" / f"binarized_mnist_{split}.amat.gz"


def density_path(data: Path, name: str, split: str) -> Path:
    """`split` is train, valid or test."""
    return data / "density" / f"{name}.{split}.data.gz"


def idx_pictures(path: Path) -> Array:
    """Bytes from 0 to 255, pictures x pixels."""
    content = gzip.decompress(path.read_bytes())
    return np.frombuffer(content, np.uint8, offset=IDX_HEADER_BYTES).reshape(-1, PIXELS)


def grey_mnist(data: Path, split: str) -> Array:
    return idx_pictures(grey_mnist_path(data, split))


def binarized_mnist(data: Path, split: str) -> Array:
    """Bytes of 0 and 1, pictures x pixels."""
    return np.loadtxt(binarized_mnist_path(data, split), dtype=np.uint8)


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def blas_kernels() -> str:
    """The BLAS libraries that NumPy and SciPy loaded, with the kernels that they chose."""
    libraries = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture', 'unknown')} kernels)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return ", ".join(sorted(libraries))


def print_setting(gibbsite: Gibbsite, packages: Iterable[str], *notes: str) -> None:
    peers = ", ".join(f"{package} {version(package)}" for package in packages)
    lines = [
        f"Processor: {processor()}, {cores()} cores",
        output_of([gibbsite.path, "--version"]).splitlines()[0],
        *([f"Peers: {peers}", f"BLAS under scikit-learn: {blas_kernels()}"] if peers else []),
        *notes,
    ]
    print("\n".join(f"- {line}" for line in lines if line), flush=True)


def train_flags_note(options: argparse.Namespace) -> str:
    flags = shlex.join(options.train_flags)
    return f"Not the defaults: trained with `{flags}`" if flags else ""


def quick_note(options: argparse.Namespace) -> str:
    return "A tiny slice, by --quick: the figures mean nothing" if options.quick else ""


def print_table(header: Row, rows: Iterable[Row]) -> None:
    """A Markdown table. Each row is shown as soon as it has been measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def speedup(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x ({verdict(f'{target}x', ratio >= target)})"


def likelihood(results: Any) -> str:
    text = f"{results['log_likelihood']:.2f} ± {results['log_likelihood_error']:.2f}"
    return text if results["reliable"] else f"{text} (unreliable)"


def against(published: float, results: Any) -> str:
    return verdict(f"published {published:.2f}", results["log_likelihood"] >= published)


def reverse_likelihood(results: Any) -> str:
    """An exact likelihood has no second direction."""
    reverse = results.get("reverse_log_likelihood")
    return "exact" if reverse is None else f"{reverse:.2f}"
