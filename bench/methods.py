"""The training methods side by side: test log-likelihood in nats a row, and seconds."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import common
from common import Bench, Row, likelihood, reverse_likelihood, verdict

MAXIMUM_LIKELIHOOD = ("exact", "cd", "pcd", "fpcd", "pt")
BINARY_METHODS = (*MAXIMUM_LIKELIHOOD, "pseudo-likelihood", "ratio-matching")
GAUSSIAN_METHODS = (*MAXIMUM_LIKELIHOOD, "score-matching")

NLTCS_HIDDEN = 10
WINE_HIDDEN, WINE_TEST_ROWS = 4, 50

CD_FLAGS = ("--hidden", 500, "--method", "cd", "--epochs", 10)
# By sweeps an update. Salakhutdinov and Murray 2008, who trained for longer.
CD_PUBLISHED = {1: -125.53, 3: -105.50, 25: -86.34}


def compare(
    bench: Bench, methods: Sequence[str], train: Path, test: Path, *flags: object
) -> Iterator[Row]:
    """Every method keeps its own defaults."""
    for method in methods:
        seconds = bench.train(train, "--method", method, *flags)
        results = bench.evaluate(test, "--estimator", "exact")
        yield [f"`{method}`", f"{results['log_likelihood']:.3f}", f"{seconds:.1f}"]
    yield ["independent columns", f"{results['independent_log_likelihood']:.3f}", ""]


def nltcs(bench: Bench) -> None:
    train, test = (common.density_path(bench.options.data, "nltcs", s) for s in ("train", "test"))
    common.print_table(
        [f"nltcs, {NLTCS_HIDDEN} hidden", "Exact log-likelihood", "Seconds to train"],
        compare(bench, BINARY_METHODS, train, test, "--hidden", NLTCS_HIDDEN),
    )


def wine(bench: Bench) -> None:
    numbers = np.loadtxt(bench.options.data / "tables" / "wine.csv", delimiter=",")[:, :-1]
    rows = np.random.default_rng(0).permutation(numbers)
    train = bench.gibbsite.save("train", rows[WINE_TEST_ROWS:])
    test = bench.gibbsite.save("test", rows[:WINE_TEST_ROWS])

    flags = ("--visible", "gaussian", "--hidden", WINE_HIDDEN)
    common.print_table(
        [f"wine, {WINE_HIDDEN} hidden", "Exact log-likelihood", "Seconds to train"],
        compare(bench, GAUSSIAN_METHODS, train, test, *flags),
    )


def cd_rows(bench: Bench) -> Iterator[Row]:
    train = bench.gibbsite.save("mnist", common.binarized_mnist(bench.options.data, "train"))
    test = common.binarized_mnist_path(bench.options.data, "test")

    last = None
    for steps, published in CD_PUBLISHED.items():
        seconds = bench.train(train, *CD_FLAGS, "--steps", steps)
        results = bench.evaluate(test)
        order = "" if last is None else verdict("above the last", results["log_likelihood"] > last)
        last = results["log_likelihood"]
        yield [
            *(f"CD-{steps}", likelihood(results), reverse_likelihood(results)),
            *(order, f"{published:.2f}", f"{seconds:.1f}"),
        ]


def contrastive_divergence(bench: Bench) -> None:
    header = ["Binarised MNIST", "AIS", "Reverse AIS", "Target", "Published", "Seconds to train"]
    common.print_table(header, cd_rows(bench))


PARTS = {"nltcs": nltcs, "wine": wine, "cd": contrastive_divergence}


def main() -> None:
    with common.open_bench(__doc__, PARTS) as bench:
        for name in bench.options.only:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
