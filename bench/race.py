"""Times the command against its peers on the same work."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import common
import jax_rbm
import torch_rbm
from common import Array, Gibbsite, Row

PEERS = ("scikit-learn", *torch_rbm.TYPES, "JAX")

# A thread count that is this much slower than the peer's best is not tried again.
HOPELESS_SLOWDOWN = 1.3


@dataclass(frozen=True)
class Race:
    """Amounts are rows or sweeps. A peer's speed is the same all along, so it may do less."""

    work: str
    amount: int
    command: list[object]
    peers: dict[str, Callable[[], object]]
    peer_amount: int | None = None


@dataclass(frozen=True)
class Training:
    """PCD with plain SGD, which every side can do."""

    kind: str = "binary"
    hidden: int = 500
    batch: int = 100
    rate: float = 0.05
    steps: int = 1

    def command(self, gibbsite: Gibbsite, rows: Array, epochs: int) -> list[object]:
        return [
            *("train", gibbsite.save("timed", rows), "-o", gibbsite.scratch / "timed.safetensors"),
            *("--visible", self.kind, "--hidden", self.hidden, "--steps", self.steps),
            *("--batch-size", self.batch, "--chains", self.batch, "--epochs", epochs),
            *("--learning-rate", self.rate, *common.PLAIN_PCD),
        ]

    def peers(self, rows: Array) -> dict[str, Callable[[], object]]:
        """Each makes one pass over the rows, a whole number of batches."""
        floats = torch_rbm.encoded(self.kind, torch.from_numpy(rows))

        def pytorch(dtype: torch.dtype) -> Callable[[], object]:
            with torch_rbm.numbers_in(dtype):
                numbers, draw = floats.to(dtype), torch_rbm.fastest_draw()

            @torch_rbm.numbers_in(dtype)
            def work() -> None:
                machine = torch_rbm.untrained(self.kind, floats.shape[1], self.hidden, draw)
                machine.train(numbers, self.batch, self.rate, self.steps)

            return work

        peers = {name: pytorch(dtype) for name, dtype in torch_rbm.TYPES.items()}
        if self.kind == "binary" and self.steps == 1:
            machine = BernoulliRBM(
                self.hidden, learning_rate=self.rate, batch_size=self.batch, n_iter=1
            )
            peers["scikit-learn"] = lambda: machine.fit(floats.numpy())
            peers["JAX"] = jax_rbm.trainer(rows, self.hidden, self.batch, self.rate)
        return peers

    def race(self, gibbsite: Gibbsite, work: str, rows: Array, epochs: int, peer_rows: int) -> Race:
        command = self.command(gibbsite, rows, epochs)
        return Race(work, epochs * len(rows), command, self.peers(rows[:peer_rows]), peer_rows)


def random_bits(rows: int, share: float) -> Array:
    return (np.random.default_rng(0).random((rows, common.PIXELS)) < share).astype(np.uint8)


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


def run(gibbsite: Gibbsite, race: Race, repeats: int) -> tuple[float, dict[str, tuple[float, int]]]:
    """Our best speed, and each peer's with its thread count.

    The sides take turns, so that a busy spell of the machine falls on all of them.
    """
    ours = 0.0
    theirs = {peer: dict.fromkeys(thread_counts(), 0.0) for peer in race.peers}
    for _ in range(repeats):
        ours = max(ours, race.amount / gibbsite.run(*race.command))
        for peer, best in theirs.items():
            least = max(best.values()) / HOPELESS_SLOWDOWN
            for threads in [threads for threads in best if best[threads] >= least]:
                seconds = time_peer(race.peers[peer], threads)
                best[threads] = max(best[threads], (race.peer_amount or race.amount) / seconds)
    return ours, {peer: max(zip(best.values(), best, strict=True)) for peer, best in theirs.items()}


def fastest(theirs: dict[str, tuple[float, int]]) -> float:
    return max(speed for speed, _ in theirs.values())


def peer_cells(theirs: dict[str, tuple[float, int]], columns: Sequence[str] = PEERS) -> Row:
    """Each speed, with its thread count."""
    return [
        f"{theirs[peer][0]:,.0f} ({'own' if peer == 'JAX' else theirs[peer][1]})"
        if peer in theirs
        else ""
        for peer in columns
    ]


def torch_note() -> str:
    blas = re.search(r"BLAS_INFO=(\w+)", torch.__config__.show())
    kernels = torch.backends.cpu.get_cpu_capability()
    return f"BLAS under PyTorch: {blas[1] if blas else 'unknown'}; its other kernels: {kernels}"


def print_setting(gibbsite: Gibbsite, repeats: int, *notes: str) -> None:
    common.print_setting(
        gibbsite,
        ["scikit-learn", "torch", "jax", "numpy"],
        torch_note(),
        f"Speeds are rows or sweeps a second, the best of {repeats} rounds",
        *notes,
    )
