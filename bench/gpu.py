"""Sampling and training at 784 x 500 on a device, beside the CPU and PyTorch on the same card."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

import common
import race
import torch_rbm
from common import PIXELS, Array, Gibbsite, Row

HIDDEN = 500
CHAINS, SWEEPS, GIBBS_TARGET = 4096, 2000, 5
BATCH, STEPS, EPOCHS, TRAINING_TARGET = 1024, 10, 10, 3
ROWS = 48 * BATCH
RECORDED_SWEEPS = 20
PEER_SECONDS = 1


def training_rows(data: Path | None) -> Array:
    """Without MNIST, noisy copies of a hundred patterns that are as sparse."""
    if data is not None:
        return common.binarized_mnist(data, "train")[:ROWS]
    generator = np.random.default_rng(0)
    chances = generator.beta(0.15, 1, (100, PIXELS))[generator.integers(100, size=ROWS)]
    return (generator.random((ROWS, PIXELS)) < chances).astype(np.uint8)


def replays_a_second(work: Callable[[], object]) -> float:
    """As a CUDA graph, which leaves out the cost of launches."""
    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()

    torch.cuda.synchronize()
    start, replays = time.perf_counter(), 0
    while time.perf_counter() - start < PEER_SECONDS:
        for _ in range(10):
            graph.replay()
        torch.cuda.synchronize()
        replays += 10
    return replays / (time.perf_counter() - start)


def peer_speed(rows: Array, trains: bool) -> float:
    """Dense products take the same time whatever the weights."""

    def speed(draw: torch_rbm.Draw) -> float:
        machine = torch_rbm.untrained("binary", PIXELS, HIDDEN, draw)
        some = torch.tensor(rows[:CHAINS], dtype=torch.bfloat16)
        if trains:
            return CHAINS * replays_a_second(lambda: machine.train(some, BATCH, 1e-3, STEPS))
        sweeps = CHAINS * RECORDED_SWEEPS
        return sweeps * replays_a_second(lambda: machine.gibbs(some, RECORDED_SWEEPS))

    with torch.device("cuda"), torch_rbm.numbers_in(torch.bfloat16):
        return max(map(speed, [torch_rbm.draw_by_bernoulli, torch_rbm.draw_by_comparison]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu", help="default: %(default)s")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="with MNIST; else rows are made up"
    )
    parser.add_argument("--gibbsite", default="build/gibbsite", metavar="PATH")
    common.add_quick_flag(parser)
    options = parser.parse_args()
    rows = training_rows(options.data)[: CHAINS if options.quick else ROWS]
    sweeps, epochs = (4, 1) if options.quick else (SWEEPS, EPOCHS)

    with tempfile.TemporaryDirectory(prefix="gibbsite-bench-") as scratch:
        gibbsite = Gibbsite(options.gibbsite, Path(scratch))
        model, samples = gibbsite.scratch / "model", gibbsite.scratch / "samples.npy"
        training = race.Training(batch=BATCH, steps=STEPS).command(gibbsite, rows, epochs)
        gibbsite.run("train", training[1], "-o", model, "--hidden", HIDDEN, "--epochs", epochs)
        sampling = ["sample", model, "-o", samples, "-n", CHAINS, "--chains", CHAINS]

        def row(title: str, command: list[object], flag: str, length: int, each: int) -> Row:
            """A run of twice the length, less one of the length, leaves out starting up."""

            def speed(device: str) -> float:
                _, short, long = (
                    gibbsite.run(*command, flag, times * length, "--device", device)
                    for times in (1, 1, 2)
                )
                return length * each / (long - short)

            ours, host = speed(options.device), speed("cpu")
            cells = [title, f"{ours:,.0f}", f"{host:,.0f}"]
            if not torch.cuda.is_available():
                return [*cells, "no card", ""]
            trains = command is training
            theirs = peer_speed(rows, trains)
            target = TRAINING_TARGET if trains else GIBBS_TARGET
            return [*cells, f"{theirs:,.0f}", common.speedup(ours / theirs, target)]

        common.print_setting(gibbsite, ["torch"], common.quick_note(options))
        common.print_table(
            ["Sweeps or rows a second", options.device, "CPU", "PyTorch, bfloat16", "Ratio"],
            [
                row(f"Gibbs, {CHAINS:,} chains", sampling, "--steps", sweeps, CHAINS),
                row(f"PCD-{STEPS}, batch {BATCH:,}", training, "--epochs", epochs, len(rows)),
            ],
        )


if __name__ == "__main__":
    main()
