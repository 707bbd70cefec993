"""The manual's examples run, and the plots show the model."""

import re
import textwrap

import numpy as np
import pytest
from harness import ROOT
from matplotlib import pyplot
from releases import files

import gibbsite

pytestmark = pytest.mark.filterwarnings("ignore::gibbsite.GibbsiteWarning")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def follow(path):
    page = path.read_text()
    examples = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    names = {}

    for example in examples:
        exec(example, names)
    return names


def test_the_examples_run_in_their_order():
    assert not follow(ROOT / "docs" / "python.md")["filled"].isna().any(axis=None)
    assert np.mean(follow(ROOT / "docs" / "energy.md")["rows"] > 0) == pytest.approx(
        0.844, abs=0.03
    )


def test_the_example_of_the_readme_runs(bits):
    example = re.search(
        r"^    import gibbsite\n(    .*\n)+", (ROOT / "README.md").read_text(), re.M
    )
    names = {"rows": bits}
    exec(textwrap.dedent(example[0]), names)

    assert names["features"].shape == (len(bits), 100)
    assert names["new_rows"].shape == (10, bits.shape[1])


@pytest.mark.parametrize("path", files("manual.md"), ids=lambda path: path.parent.name)
def test_the_examples_of_each_release_still_run(path):
    names = follow(path)

    assert "gibbsite" in names
    assert "filled" not in names or not names["filled"].isna().any(axis=None)


def test_pictures_are_tiled_row_by_row(bits):
    model = gibbsite.RBM(hidden=4, epochs=20, shape=(3, 4)).fit(bits)
    weights = model.components_.reshape(4, 3, 4)
    filters = gibbsite.plot_filters(model).images[0].get_array()
    samples = gibbsite.plot_samples(model, 4, seed=3).images[0].get_array()

    np.testing.assert_allclose(2 * filters[:3, 5:] - 1, weights[1] / abs(weights).max(), atol=1e-6)
    np.testing.assert_array_equal(samples[4:, :4].ravel(), model.sample(4, seed=3)[2])


def test_a_table_has_plots_too(bird_rbm):
    curve = gibbsite.plot_history(bird_rbm).lines[0]

    np.testing.assert_array_equal(curve.get_xydata(), bird_rbm.history_)
    assert gibbsite.plot_samples(bird_rbm, 9).images[0].get_array().shape == (9, 6)
