"""Test log-likelihoods, in nats a row, of the best recipes that we know."""

from collections.abc import Callable
from functools import partial

import numpy as np

import common
from common import Bench, Row, against, likelihood, reverse_likelihood, verdict

LONG_ANNEALING = ("--ais-steps", 30_000)

MNIST_RECIPE = "--hidden 500 --steps 15 --epochs 160 --learning-rate 0.004 --l2 5e-5"
# The best published figure is -84.6 (Grosse and Salakhutdinov 2015).
MNIST_TARGET = -85.0

# For the 50,000 binarised rows, which the defaults overfit.
BINARIZED_RECIPE = "--hidden 500 --l1 1e-5 --l2 3e-5 --epochs 150 --learning-rate 0.005"
BINARIZED_TARGET = -85.5

DBM_RECIPE = (
    "--model dbm --hidden 500,1000 --pretrain-epochs 80 --epochs 50 --steps 12 --l2 4e-5 "
    "--valid-fraction 0 --monitor none"
)
# Salakhutdinov and Hinton 2009, the same layers, also a variational bound.
DBM_PUBLISHED = -84.62

# The defaults were chosen on the validation rows, which now join the training rows.
DENSITY_FLAGS = "--hidden 200 --valid-fraction 0"
# Melchior et al. 2016, 200 hidden units, the peaks of the test curves.
DENSITY_PUBLISHED = {"adult": -14.90, "dna": -90.15, "mushrooms": -13.17, "nips": -270.70}

BARS = "builtin:bars-and-stripes"
BARS_RECIPE = "--hidden 4 --method exact --l2 0 --learning-rate 0.1 --epochs 20000"
BARS_SEEDS = 10
# Melchior et al. 2016, the total over the 16 rows.
BARS_PUBLISHED = -51.99


def mnist(bench: Bench) -> Row:
    data = bench.options.data
    seconds = bench.train(common.grey_mnist_path(data, "train"), *MNIST_RECIPE.split())
    results = bench.evaluate(common.binarized_mnist_path(data, "test"), *LONG_ANNEALING)

    target = verdict(f"at least {MNIST_TARGET}", results["log_likelihood"] >= MNIST_TARGET)
    return [
        *("grey MNIST, binarised test set", f"`{MNIST_RECIPE}`"),
        *(likelihood(results), reverse_likelihood(results), target, f"{seconds:.1f}"),
    ]


def binarized(bench: Bench) -> Row:
    path = partial(common.binarized_mnist_path, bench.options.data)
    seconds = bench.train(path("train"), *BINARIZED_RECIPE.split())
    results = bench.evaluate(path("test"), *LONG_ANNEALING)

    target = verdict(f"at least {BINARIZED_TARGET}", results["log_likelihood"] >= BINARIZED_TARGET)
    return [
        *("binarised MNIST", f"`{BINARIZED_RECIPE}`"),
        *(likelihood(results), reverse_likelihood(results), target, f"{seconds:.1f}"),
    ]


def dbm(bench: Bench) -> Row:
    data = bench.options.data
    seconds = bench.train(common.grey_mnist_path(data, "train"), *DBM_RECIPE.split())
    results = bench.evaluate(common.binarized_mnist_path(data, "test"), *LONG_ANNEALING)

    target = against(DBM_PUBLISHED, results)
    return [
        *("grey MNIST, binarised test set, a lower bound", f"`{DBM_RECIPE}`"),
        *(likelihood(results), reverse_likelihood(results), target, f"{seconds:.1f}"),
    ]


def density(bench: Bench, name: str) -> Row:
    path = partial(common.density_path, bench.options.data, name)
    splits = [np.loadtxt(path(split), np.uint8, delimiter=",") for split in ("train", "valid")]
    flags = DENSITY_FLAGS.split()
    seconds = bench.train(bench.gibbsite.save(name, np.vstack(splits)), *flags)
    results = bench.evaluate(path("test"))

    target = against(DENSITY_PUBLISHED[name], results)
    return [
        *(f"{name}, training and validation rows", f"`{' '.join(flags)}`"),
        *(likelihood(results), reverse_likelihood(results), target, f"{seconds:.1f}"),
    ]


def bars_and_stripes(bench: Bench) -> Row:
    """The 16 rows are the whole distribution, so the training likelihood picks the seed."""
    seconds, totals = 0.0, []
    for seed in range(BARS_SEEDS):
        seconds += bench.train(BARS, *BARS_RECIPE.split(), "--seed", seed)
        results = bench.evaluate(BARS, "--estimator", "exact")
        totals.append(results["rows"] * results["log_likelihood"])

    spread = f"{max(totals):.2f} (median {np.median(totals):.2f}, worst {min(totals):.2f})"
    target = verdict(f"published {BARS_PUBLISHED}", max(totals) >= BARS_PUBLISHED)
    return [
        *(f"3x3 bars and stripes, total, best of {BARS_SEEDS} seeds", f"`{BARS_RECIPE}`"),
        *(spread, "exact", target, f"{seconds:.1f}"),
    ]


PARTS: dict[str, Callable[[Bench], Row]] = {
    "mnist": mnist,
    "mnist-binarized": binarized,
    "dbm": dbm,
    **{name: partial(density, name=name) for name in DENSITY_PUBLISHED},
    "bars-and-stripes": bars_and_stripes,
}


def main() -> None:
    with common.open_bench(__doc__, PARTS) as bench:
        common.print_table(
            ["Task", "Recipe", "Log-likelihood", "By reverse AIS", "Target", "Seconds to train"],
            (PARTS[name](bench) for name in bench.options.only),
        )


if __name__ == "__main__":
    main()
