"""gibbsite.BernoulliRBM beside scikit-learn's, both called from Python with the same arrays."""

import argparse
import functools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.ndimage
from sklearn import neural_network
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from common import (
    Array,
    Row,
    binarized_mnist,
    cores,
    grey_mnist,
    make_parser,
    open_gibbsite,
    print_setting,
    print_table,
    verdict,
)

Work = Callable[[], object]

FIT_TARGET = 5
ONE_ROW_CALLS = 50  # timed together
SEEDS = 5


def kinds() -> tuple[Any, Any]:
    """The import waits until --kernels has been read."""
    from gibbsite import BernoulliRBM

    return neural_network.BernoulliRBM, BernoulliRBM


def seconds(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def race(name: str, theirs: Work, ours: Work, target: int, rounds: int, calls: int = 1) -> Row:
    """The sides take turns, and each keeps its best time. scikit-learn gets its best threads."""
    slow = fast = math.inf
    for threads in sorted({1, cores()}):
        with threadpool_limits(threads, user_api="blas"):
            for _ in range(rounds):
                slow = min(slow, seconds(theirs, calls))
                fast = min(fast, seconds(ours, calls))
    times = [f"{each * 1e6:.0f} µs" if calls > 1 else f"{each:.3f} s" for each in (slow, fast)]
    return [name, *times, f"{slow / fast:.1f}x", verdict(f"{target}x", slow >= target * fast)]


def races(name: str, rows: Array, options: argparse.Namespace) -> Iterator[Row]:
    models = [
        kind(options.hidden, batch_size=100, n_iter=options.epochs, random_state=0)
        for kind in kinds()
    ]

    def both(method: str, given: Array) -> tuple[Work, Work]:
        theirs, ours = (functools.partial(getattr(model, method), given) for model in models)
        return theirs, ours

    target = FIT_TARGET if name == "binarised" else 1
    name = f"{name} {rows.dtype}"
    yield race(f"fit, {name}", *both("fit", rows), target, options.rounds)
    for method in ("transform", "gibbs"):
        yield race(f"{method}, {name}", *both(method, rows), 1, options.rounds)
        yield race(f"{method}, one row", *both(method, rows[:1]), 1, 20, ONE_ROW_CALLS)


def speed(name: str, rows: Array, options: argparse.Namespace) -> None:
    header = ["Call", "scikit-learn", "gibbsite", "Ratio", "Target"]
    for dtype in (np.float32, np.float64):
        print_table(header, races(name, rows[: options.rows].astype(dtype), options))


def digits_accuracies() -> Iterator[Row]:
    """The setting of scikit-learn's example: each digit is also moved by a pixel in four ways."""
    pixels, labels = load_digits(return_X_y=True)
    moves = [(0, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
    moved = [scipy.ndimage.shift(pixels.reshape(-1, 8, 8), move, order=0) for move in moves]
    rows = minmax_scale(np.concatenate(moved).reshape(-1, 64).astype(np.float32))
    train, test, given, answers = train_test_split(
        rows, np.tile(labels, len(moves)), test_size=0.2, random_state=0
    )

    for name, kind in zip(("scikit-learn", "gibbsite"), kinds(), strict=True):
        scores = []
        for seed in range(SEEDS):
            features = kind(100, learning_rate=0.06, n_iter=10, random_state=seed)
            pipeline = make_pipeline(features, LogisticRegression(C=6000, solver="newton-cg"))
            scores.append(pipeline.fit(train, given).score(test, answers))
        yield [name, f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1) / math.sqrt(SEEDS):.3f}"]


def main() -> None:
    parser = make_parser(__doc__, ["binarised", "grey", "digits"])
    parser.add_argument("--hidden", type=int, default=256, help="default: %(default)s")
    parser.add_argument("--epochs", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--rows", type=int, help="use only the first rows")
    options = parser.parse_args()
    parts = options.only or ["binarised", "grey", "digits"]

    with open_gibbsite(options) as command:
        note = f"MNIST: {options.hidden} hidden units, batch 100, {options.epochs} epochs"
        print_setting(command, ["scikit-learn", "numpy"], note)
    if "binarised" in parts:
        speed("binarised", binarized_mnist(options.data, "train"), options)
    if "grey" in parts:
        speed("grey", grey_mnist(options.data, "train") / np.float32(255), options)
    if "digits" in parts:
        print_table(["Features of the digits", "Accuracy"], digits_accuracies())


if __name__ == "__main__":
    main()
