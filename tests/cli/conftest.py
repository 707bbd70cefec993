"""An empty folder for each test, and one small table and model for all of them."""

import numpy as np
import pytest

pytest.register_assert_rewrite("harness")
from harness import run  # noqa: E402


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="package")
def bits():
    """200 x 12: noisy copies of three patterns."""
    random = np.random.default_rng(1)
    patterns = random.integers(0, 2, (3, 12))
    return patterns[random.integers(0, 3, 200)] ^ (random.random((200, 12)) < 0.05)


@pytest.fixture(scope="package")
def data(bits, tmp_path_factory):
    """The bits as CSV, with the columns named c1 to c12."""
    path = tmp_path_factory.mktemp("data") / "bits.csv"
    names = ",".join(f"c{column + 1}" for column in range(bits.shape[1]))
    np.savetxt(path, bits, fmt="%d", delimiter=",", header=names, comments="")
    return path


@pytest.fixture(scope="package")
def model(data, tmp_path_factory):
    """A model of `data` with 5 hidden units."""
    path = tmp_path_factory.mktemp("model") / "bits.safetensors"
    run("train", data, "--hidden 5 --method pcd --steps 5 --epochs 200 --batch-size 20 -o", path)
    return path
