"""Sparse coding, against the conditions of an optimum and a planted dictionary."""

import numpy as np
import pytest
from harness import contents, refusal, results, run
from networks import array_from

COST = 0.3


def test_a_planted_dictionary_is_found_and_each_code_is_an_optimum():
    random = np.random.default_rng(0)
    planted = random.normal(size=(24, 16))
    rows = (random.laplace(size=(3000, 24)) * (random.random((3000, 24)) < 0.1)) @ planted
    np.save("rows.npy", rows)
    run(f"train rows.npy --model sparse-coding --hidden 30 --sparsity-cost {COST} -o model")
    run("export model -o arrays")
    atoms, shift, scale = (
        np.load(f"arrays/{name}.npy") for name in ("weights", "visible_shift", "visible_scale")
    )
    codes = array_from("transform model rows.npy")
    residuals = (rows - shift) / scale - codes @ atoms
    pulls = residuals @ atoms.T
    planted = planted / scale / np.linalg.norm(planted / scale, axis=1, keepdims=True)
    found = results("eval model rows.npy")

    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, atol=1e-5)
    assert np.abs(planted @ atoms.T).max(1).min() > 0.98
    np.testing.assert_allclose(pulls[codes != 0], COST * np.sign(codes[codes != 0]), atol=2e-3)
    assert np.abs(pulls).max() < COST + 2e-3
    assert found["squared_error"] == pytest.approx((residuals**2).sum(1).mean(), rel=1e-4)
    assert found["active_units"] == pytest.approx((codes != 0).sum(1).mean())


def test_threads_change_no_byte_and_holes_are_refused():
    for threads in (1, 2):
        run(
            "train builtin:digits --model sparse-coding --epochs 1 --threads",
            threads,
            "-o",
            threads,
        )
    np.save("holed.npy", np.where(np.eye(64), np.nan, 0.5))

    assert contents("1") == contents("2")
    assert "impute them first" in refusal("transform 1 holed.npy -o codes.npy")
