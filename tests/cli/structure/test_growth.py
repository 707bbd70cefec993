"""Hidden units that are built to raise the likelihood, and Bengio's Algorithm 1."""

from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, refusal, results, run
from networks import PLAIN, Model

WEIGHTS = "weights.hidden.binary.visible.binary"


@pytest.mark.parametrize("data", ["bars-and-stripes", "digits"])
def test_each_new_unit_raises_the_likelihood_and_leaves_the_others(data):
    data = f"builtin:{data}"
    run("train", data, "--hidden 1 --epochs 300 --binarize threshold --valid-fraction 0 -o 1")
    for units in (2, 3):
        run(
            "train",
            data,
            f"--init {units - 1} --hidden {units} --method grow --valid-fraction 0 -o {units}",
        )
    likelihoods = [results("eval", units, data)["log_likelihood"] for units in (1, 2, 3)]

    assert np.diff(likelihoods).min() > 0.1
    np.testing.assert_array_equal(Model("3").tensors[WEIGHTS][:1], Model("1").tensors[WEIGHTS])


def test_growth_needs_a_model_to_grow():
    assert "--init" in refusal("train builtin:digits --method grow -o model", status=USAGE)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize("seed", range(3))
def test_an_update_of_algorithm_1_is_as_printed(seed):
    """The draws follow from the biases' steps, and must then give the weights' step."""
    random = np.random.default_rng(seed)
    x1, rate = random.integers(0, 2, 12), 0.5
    w, b, c = random.normal(size=(9, 12)) / 2, random.normal(size=12), random.normal(size=9)
    np.save("row.npy", x1[None])
    Path("arrays").mkdir()
    for name, array in [("weights", w), ("visible_bias", b), ("hidden_bias", c)]:
        np.save(f"arrays/{name}.npy", array)
    run("import arrays -o before")
    run(
        "train row.npy --init before --method cd --steps 1 --positive-phase draws --centering off",
        PLAIN,
        f"--rounding off --epochs 1 --learning-rate {rate} --seed {seed} -o after",
    )
    after = Model("after").tensors
    x2 = x1 - (after["visible.binary.bias"] - b) / rate
    q2 = sigmoid(c + w @ x2)
    h1 = (after["hidden.binary.bias"] - c) / rate + q2

    assert set(np.round([*x2, *h1], 4)) == {0, 1}
    np.testing.assert_allclose(
        after[WEIGHTS], w + rate * (np.outer(h1, x1) - np.outer(q2, x2)), atol=1e-5
    )
