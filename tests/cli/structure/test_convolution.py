"""The convolutional RBM, against its formulas in NumPy."""

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run
from networks import LEAST_Z, PLAIN, Model, array_from, every_state, log_sum, misfit

WEIGHTS = "weights.hidden.categorical.visible"


def pool_fields(tensors, pictures, side, pool, kind="binary"):
    """Rows x pools down x pools across x filters x (off, and each place)."""
    _, height, width, channels = pictures.shape
    filters = tensors[f"{WEIGHTS}.{kind}"].reshape(-1, side, side, channels)
    down, across = (-(-(pixels + 1 - side) // pool) for pixels in (height, width))
    padded = np.pad(pictures, [(0, 0), (0, pool), (0, pool), (0, 0)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (1, 2))
    maps = np.einsum("nyxcij,fijc->nyxf", patches[:, : down * pool, : across * pool], filters)
    places = maps.reshape(-1, down, pool, across, pool, len(filters)).transpose(0, 1, 3, 5, 2, 4)
    inputs = np.insert(places.reshape(*places.shape[:4], -1), 0, 0, axis=-1)
    return inputs + tensors["hidden.categorical.bias"].reshape(inputs.shape[1:])


def log_weights(tensors, rows):
    fields = pool_fields(tensors, rows.reshape(-1, 3, 4, 1), 2, 2)
    return rows @ tensors["visible.binary.bias"] + log_sum(fields).sum((1, 2, 3))


STATES = every_state(12)
TINY = "--model convolutional --shape 3x4 --hidden 3 --filter 2 --pool 2"


@pytest.fixture
def tiny():
    np.save("rows.npy", np.random.default_rng(0).random((40, 12)) < np.linspace(0.1, 0.9, 12))
    run("train rows.npy", TINY, "--epochs 30 --learning-rate 0.2 --sparsity 0.4 -o model")
    return Model("model").tensors


def test_scores_log_z_and_samples_are_those_of_the_formula(tiny):
    logs = log_weights(tiny, STATES)
    np.save("states.npy", STATES)
    drawn = array_from("sample model -n 20000 --sampler gibbs --steps 30") @ 2 ** np.arange(12)

    np.testing.assert_allclose(
        array_from("score model states.npy"), logs - log_sum(logs), atol=1e-4
    )
    assert results("eval model rows.npy --estimator ais")["log_z"] == pytest.approx(
        log_sum(logs), abs=0.05
    )
    assert (
        misfit(np.bincount(drawn.astype(int), minlength=4096), np.exp(logs - log_sum(logs)))
        < LEAST_Z
    )


def test_a_step_of_the_filters_is_the_gradient_of_the_likelihood():
    rows = np.random.default_rng(0).random((40, 12)) < 0.3
    np.save("rows.npy", rows)
    for epochs in (3, 4):
        run(
            "train rows.npy",
            TINY,
            PLAIN,
            f"--method exact --learning-rate 0.5 --epochs {epochs} -o {epochs}",
        )
    before, name = Model("3").tensors, f"{WEIGHTS}.binary"

    def likelihood(change):
        tensors = before | {name: before[name] + change}
        return log_weights(tensors, rows.astype(float)).mean() - log_sum(
            log_weights(tensors, STATES)
        )

    slopes = [(likelihood(step) - likelihood(-step)) / 2e-4 for step in 1e-4 * np.eye(12)]
    np.testing.assert_allclose((Model("4").tensors[name] - before[name]) / 0.5, slopes, atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "filters", "side", "pool"), [((21, 17, 3), 70, 5, 2), ((9, 9, 1), 5, 9, 3)]
)
def test_features_are_the_chances_that_pools_are_on(shape, filters, side, pool):
    pictures = np.random.default_rng(0).integers(0, 2, (30, *shape)).astype(np.uint8)
    np.save("pictures.npy", pictures)
    flags = f"--model convolutional --hidden {filters} --filter {side} --pool {pool} --epochs 3"
    for threads in (1, 2):
        run("train pictures.npy", flags, "--threads", threads, "-o", threads)
    tensors = Model("1").tensors
    fields = pool_fields(tensors, pictures, side, pool)
    biases = tensors["hidden.categorical.bias"].reshape(-1, filters, 1 + pool**2)

    assert contents("1") == contents("2")
    assert not biases[..., 0].any()
    assert (biases[..., 1:] == biases[:1, :, 1:2]).all()
    np.testing.assert_allclose(
        array_from("transform 1 pictures.npy"),
        1 - np.exp(-log_sum(fields)).reshape(30, -1),
        atol=1e-4,
    )


@pytest.mark.parametrize(("power", "kind"), [(1, "gaussian"), (12, "binary")])
def test_pixels_are_real_where_mid_greys_are_common(power, kind):
    np.save("rows.npy", np.random.default_rng(0).random((40, 12)) ** power)
    run("train rows.npy", TINY, "--epochs 1 -o model")

    assert f"{WEIGHTS}.{kind}" in Model("model").tensors


def test_rows_that_are_no_pictures_and_filters_that_do_not_fit_are_refused():
    np.save("rows.npy", np.eye(12))

    assert "--shape" in refusal("train rows.npy --model convolutional -o model", status=USAGE)
    assert "--filter" in refusal("train rows.npy", TINY, "--filter 4 -o model", status=USAGE)
