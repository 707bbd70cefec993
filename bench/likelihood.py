"""Test log-likelihoods, in nats a row, of models trained with the defaults."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neural_network import BernoulliRBM

import common
from common import Array, Bench, Row, against, likelihood, reverse_likelihood, verdict

# Melchior et al. 2016, 16 hidden units.
SMALL_MNIST_PUBLISHED = -143.86
# Salakhutdinov and Murray 2008, 500 hidden units, CD-25.
MNIST_PUBLISHED = -86.34
# Uria et al. 2016, 23 hidden units.
DENSITY_PUBLISHED = {"adult": -16.26, "dna": -96.74, "mushrooms": -15.15, "nips": -277.37}

MNIST_HIDDEN = 500
BINARIZED_MNIST_TARGET = -88

# AIS has found log Z if it comes this close: three of its errors, and never less than the
# hundredth of a nat to which likelihoods are reported.
AIS_ERRORS, AIS_FLOOR = 3, 0.01
AIS_SEEDS = 12

DIGITS_ROWS, DIGITS_HIDDEN, DIGITS_BATCH = 1300, 12, 100
DIGITS_SPREAD = 0.5
# scikit-learn's default of 10 epochs would be only 130 updates at this batch size.
DIGITS_PEER_EPOCHS = 200


def small_mnist(bench: Bench) -> Iterator[Row]:
    test = common.binarized_mnist_path(bench.options.data, "test")
    seconds = bench.train(common.binarized_mnist_path(bench.options.data, "train"), "--hidden", 16)
    exact = bench.evaluate(test, "--estimator", "exact")
    ais = bench.evaluate(test, "--estimator", "ais")

    task = "binarised MNIST, 16 hidden"
    tolerance = max(AIS_ERRORS * ais["log_z_error"], AIS_FLOOR)
    found = verdict(f"exact {exact['log_z']:.3f}", abs(ais["log_z"] - exact["log_z"]) <= tolerance)
    yield [task, "exact", likelihood(exact), against(SMALL_MNIST_PUBLISHED, exact), ""]
    yield [task, "log Z by AIS", f"{ais['log_z']:.3f} ± {ais['log_z_error']:.3f}", found, ""]
    yield [task, "seconds to train", f"{seconds:.1f}", "", ""]


def ais_error(bench: Bench) -> Iterator[Row]:
    """An honest error makes the misses of log Z about one error in root mean square."""
    data = bench.options.data
    paths = {name: common.density_path(data, name, "train") for name in DENSITY_PUBLISHED}
    paths["binarised MNIST"] = common.binarized_mnist_path(data, "test")
    for name, path in paths.items():
        bench.train(path, "--hidden", 16)
        exact = bench.evaluate(path, "--estimator", "exact")["log_z"]
        runs = (bench.evaluate(path, "--estimator", "ais", "--seed", i) for i in range(AIS_SEEDS))
        misses = [(run["log_z"] - exact) / run["log_z_error"] for run in runs]
        size = np.sqrt(np.mean(np.square(misses)))
        yield [f"{name}, 16 hidden", "misses of log Z, in stated errors", f"{size:.2f}", "", ""]


def mnist(bench: Bench) -> Iterator[Row]:
    seconds = bench.train(
        common.grey_mnist_path(bench.options.data, "train"), "--hidden", MNIST_HIDDEN
    )
    ais = bench.evaluate(common.binarized_mnist_path(bench.options.data, "test"))

    task = f"grey MNIST, {MNIST_HIDDEN} hidden, binarised test set"
    yield [task, "AIS", likelihood(ais), against(MNIST_PUBLISHED, ais), ""]
    yield [task, "reverse AIS", reverse_likelihood(ais), "", ""]
    yield [task, "seconds to train", f"{seconds:.1f}", "", ""]


def binarized_mnist(bench: Bench) -> Iterator[Row]:
    """Both sides keep their own defaults, so they do different work."""
    rows = common.binarized_mnist(bench.options.data, "train")
    test = common.binarized_mnist_path(bench.options.data, "test")
    seconds = bench.train(bench.gibbsite.save("mnist", rows), "--hidden", MNIST_HIDDEN)
    ais = bench.evaluate(test)

    task = f"binarised MNIST, {MNIST_HIDDEN} hidden"
    met = ais["log_likelihood"] >= BINARIZED_MNIST_TARGET
    yield [task, "AIS", likelihood(ais), verdict(f"at least {BINARIZED_MNIST_TARGET}", met), ""]
    yield [task, "reverse AIS", reverse_likelihood(ais), "", ""]
    if bench.options.no_peers:
        yield [task, "seconds to train", f"{seconds:.1f}", "", ""]
        return

    floats = rows.astype(np.float32)
    start = time.perf_counter()
    BernoulliRBM(MNIST_HIDDEN, random_state=0).fit(floats)
    theirs = time.perf_counter() - start

    target = verdict("at most scikit-learn's", seconds <= theirs)
    yield [task, "seconds to train", f"{seconds:.1f}", target, f"{theirs:.1f}"]


def import_scikit_learn(bench: Bench, rows: Array) -> None:
    machine = BernoulliRBM(
        DIGITS_HIDDEN, batch_size=DIGITS_BATCH, n_iter=DIGITS_PEER_EPOCHS, random_state=0
    ).fit(rows)

    folder = bench.gibbsite.scratch / "arrays"
    folder.mkdir(exist_ok=True)
    np.save(folder / "weights.npy", machine.components_)
    np.save(folder / "visible_bias.npy", machine.intercept_visible_)
    np.save(folder / "hidden_bias.npy", machine.intercept_hidden_)
    bench.gibbsite.run("import", folder, "-o", bench.model)


def digits(bench: Bench) -> Iterator[Row]:
    """A last batch of one row, or rows in the order of their classes, should change nothing."""
    grey, classes = load_digits(return_X_y=True)
    pixels = (grey >= 8).astype(np.float32)  # grey runs from 0 to 16
    test = bench.gibbsite.save("test", pixels[DIGITS_ROWS + 1 :])
    variants = {
        f"{DIGITS_ROWS:,} rows": pixels[:DIGITS_ROWS],
        f"{DIGITS_ROWS + 1:,} rows": pixels[: DIGITS_ROWS + 1],
        "sorted by class": pixels[np.argsort(classes[:DIGITS_ROWS], kind="stable")],
    }

    task = f"8x8 digits, {DIGITS_HIDDEN} hidden"
    ours, theirs = [], []
    for name, rows in variants.items():
        path = bench.gibbsite.save("digits", rows)
        bench.train(path, "--hidden", DIGITS_HIDDEN, "--batch-size", DIGITS_BATCH)
        ours.append(bench.evaluate(test, "--estimator", "exact")["log_likelihood"])
        import_scikit_learn(bench, rows)
        theirs.append(bench.evaluate(test, "--estimator", "exact")["log_likelihood"])
        yield [f"{task}, {name}", "exact", f"{ours[-1]:.2f}", "", f"{theirs[-1]:.2f}"]

    spread, their_spread = max(ours) - min(ours), max(theirs) - min(theirs)
    target = verdict(f"at most {DIGITS_SPREAD}", spread <= DIGITS_SPREAD)
    yield [task, "best less worst", f"{spread:.2f}", target, f"{their_spread:.2f}"]


def density(bench: Bench, size: str, flags: list[str]) -> Iterator[Row]:
    for name, published in DENSITY_PUBLISHED.items():
        bench.train(common.density_path(bench.options.data, name, "train"), *flags)
        results = bench.evaluate(common.density_path(bench.options.data, name, "test"))
        estimator = results["estimator"].replace("ais", "AIS")
        yield [f"{name}, {size}", estimator, likelihood(results), against(published, results), ""]


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "mnist-16": small_mnist,
    "ais-error": ais_error,
    "mnist-500": mnist,
    "mnist-binarized": binarized_mnist,
    "digits": digits,
    "density": partial(density, size="defaults", flags=[]),
    "density-200": partial(density, size="200 hidden", flags=["--hidden", "200"]),
}


def main() -> None:
    parser = common.make_parser(__doc__, PARTS)
    common.add_train_flags(parser)
    parser.add_argument("--no-peers", action="store_true", help="skip scikit-learn on MNIST")
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(gibbsite, ["scikit-learn", "numpy"], common.train_flags_note(options))
        bench = Bench(gibbsite, options)
        common.print_table(
            ["Task", "Measure", "gibbsite", "Target", "scikit-learn"],
            (row for name in options.only or PARTS for row in PARTS[name](bench)),
        )


if __name__ == "__main__":
    main()
