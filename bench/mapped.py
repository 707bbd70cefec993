"""One epoch over three million rows of 784 bytes, from a mapped file and from a copy in memory."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import common
from common import Array, Gibbsite, Row

ROWS, QUICK_ROWS, HIDDEN = 3_000_000, 200_000, 500
MOST_MEGABYTES, LEAST_SPEED = 200, 0.8
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Cost:
    seconds: float  # of the processor, over all threads
    megabytes: float

    def row(self, work: str) -> Row:
        return [work, f"{self.seconds:.1f}", f"{self.megabytes:.0f}"]


def private_megabytes(process: int) -> float:
    """RssAnon leaves out the file's pages, which the system can take back."""
    for line in Path(f"/proc/{process}/status").read_text().splitlines():
        if line.startswith("RssAnon:"):
            return int(line.split()[1]) * 1024 / 1e6
    return 0


def cost_of(gibbsite: Gibbsite, rows: Path, *words: object) -> Cost:
    """The command has `rows` on its standard input, which is always copied."""
    command = [str(word) for word in gibbsite.command(*words)]
    before, peak = os.times(), 0.0
    with rows.open("rb") as stream:
        process = subprocess.Popen(command, stdin=stream, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, private_megabytes(process.pid))
        time.sleep(POLL_SECONDS)
    if process.returncode != 0:
        sys.exit(f"{command[1]} ended with status {process.returncode}")

    after = os.times()
    user = after.children_user - before.children_user
    return Cost(user + after.children_system - before.children_system, peak)


def save_repeated(path: Path, pictures: Array, rows: int) -> None:
    header = {"descr": "|u1", "fortran_order": False, "shape": (rows, common.PIXELS)}
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for first in range(0, rows, len(pictures)):
            stream.write(pictures[: rows - first].tobytes())


def measure(gibbsite: Gibbsite, rows: Path) -> None:
    model, twin = gibbsite.scratch / "mapped.safetensors", gibbsite.scratch / "copied.safetensors"
    flags = ("--hidden", HIDDEN, "--epochs", 1, "--method", "pcd", "--steps", 1, "--threads", 1)
    mapped = cost_of(gibbsite, rows, "train", rows, "-o", model, *flags)
    copied = cost_of(gibbsite, rows, "train", "-", "-o", twin, *flags)
    scored = cost_of(
        gibbsite,
        rows,
        *("score", model, rows, "-o", gibbsite.scratch / "scores.npy"),
        *("--ais-steps", 100, "--threads", 1),
    )
    common.print_table(
        ["Work", "Process seconds", "Peak private MB"],
        [mapped.row("train, mapped"), copied.row("train, copied"), scored.row("score, mapped")],
    )

    print()
    print("- Memory:", common.verdict(f"{MOST_MEGABYTES} MB", mapped.megabytes < MOST_MEGABYTES))
    print("- Speed against the copy:", common.speedup(copied.seconds / mapped.seconds, LEAST_SPEED))
    print("- Models:", common.verdict("the same bytes", model.read_bytes() == twin.read_bytes()))


def main() -> None:
    parser = common.make_parser(__doc__, ["mapped"])
    common.add_quick_flag(parser)
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        rows = gibbsite.scratch / "rows.npy"
        pictures = common.binarized_mnist(options.data, "test")

        common.print_setting(gibbsite, [], common.quick_note(options))
        save_repeated(rows, pictures, QUICK_ROWS if options.quick else ROWS)
        measure(gibbsite, rows)


if __name__ == "__main__":
    main()
