"""The package of the checkout over the library of a CMake build, and some small data."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "tests" / "cli")]
pytest.register_assert_rewrite("harness")
from harness import BUILD  # noqa: E402

# The programs that tests start inherit these.
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["GIBBSITE_LIBRARY"] = str(
    BUILD / ("libgibbsite.dylib" if sys.platform == "darwin" else "libgibbsite.so")
)
os.environ["MPLBACKEND"] = "agg"

import gibbsite  # noqa: E402


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def bits():
    """200 x 12: noisy copies of three patterns."""
    random = np.random.default_rng(1)
    patterns = random.integers(0, 2, (3, 12))
    rows = patterns[random.integers(0, 3, 200)] ^ (random.random((200, 12)) < 0.05)
    rows.flags.writeable = False
    return rows


@pytest.fixture(scope="session")
def rbm(bits):
    return gibbsite.RBM(hidden=5, method="pcd", steps=5, epochs=200, batch_size=20).fit(bits)


@pytest.fixture(scope="session")
def birds():
    """300 rows with a column of each type, in which the species settles all but the id."""
    random = np.random.default_rng(2)
    species = random.integers(0, 3, 300)
    return pd.DataFrame(
        {
            "id": 2**60 + random.permutation(300),
            "species": pd.Categorical.from_codes(species, ["tit", "owl", "émeu"], ordered=True),
            "place": np.array(["wood", "barn", "plain"])[species],
            "flies": species < 2,
            "mass": (10 * species + random.normal(size=300)).round(1).astype(np.float32),
            "eggs": pd.array(20 * species + random.integers(0, 3, 300), dtype="Int64"),
            "size": pd.Categorical(species + 1),
        },
        index=pd.RangeIndex(1000, 1300, name="ring"),
    )


@pytest.fixture(scope="session")
def bird_rbm(birds):
    return gibbsite.RBM(hidden=6, epochs=300).fit(birds)
