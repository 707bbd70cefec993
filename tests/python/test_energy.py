"""A user's own energy, against enumeration, quadrature and closed forms."""

import itertools
import pickle
import re
import runpy
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest

import gibbsite
from gibbsite import EnergyModel, GibbsiteWarning

WELLS_LOG_Z, RIGHT_SHARE = 9.374541, 0.844307


def torus(rows, _):
    grid = rows.reshape(len(rows), 4, 4)
    return -0.4 * (grid * (np.roll(grid, 1, 1) + np.roll(grid, 1, 2))).sum((1, 2))


def wells(rows, _):
    x = rows[:, 0]
    return x**4 - 6 * x**2 - x / 2


def wells_slope(rows, _):
    return 4 * rows**3 - 12 * rows - 0.5


def squares(rows, _):
    inside = ((np.abs(rows) > 1) & (np.abs(rows) < 5)).all(1) & (rows.prod(1) > 0)
    return np.where(inside, 0, np.inf)


def features(rows, _=None):
    """Minus a field, a chain's bonds and a product of three."""
    return -np.column_stack([rows.sum(1), (rows[:, 1:] * rows[:, :-1]).sum(1), rows[:, :3].prod(1)])


def linear(rows, parameters):
    return features(rows) @ parameters


def maxent(**options):
    given = {"parameters": np.zeros(3), "parameter_gradient": features} | options
    return EnergyModel(given.pop("energy", linear), columns=6, visible="spin", **given)


STATES = np.array(list(itertools.product([-1.0, 1.0], repeat=6)))


def exact(parameters):
    weights = np.exp(-linear(STATES, parameters))
    return weights / weights.sum()


SPINS = np.random.default_rng(0).choice(STATES, 500, p=exact([0.1, 0.4, -0.7]))


@pytest.mark.parametrize(("estimator", "within"), [("exact", 1e-5), ("ais", 0.05)])
def test_a_torus_has_its_log_z(estimator, within):
    model = EnergyModel(torus, columns=16, visible="spin")
    found = model.evaluate(model.sample(200), estimator=estimator)

    assert found["log_z"] == pytest.approx(14.561093, abs=within)
    assert found["reliable"]


@pytest.mark.parametrize("slope", [None, wells_slope])
def test_two_wells_have_their_log_z_and_their_shares(slope):
    model = EnergyModel(wells, columns=1, visible="real", row_gradient=slope)
    rows = model.sample(1000)
    scores = model.score_samples(rows)

    assert np.mean(rows > 0) == pytest.approx(RIGHT_SHARE, abs=0.03)
    np.testing.assert_allclose(scores, -wells(rows, None) - WELLS_LOG_Z, atol=0.05)
    np.testing.assert_allclose(
        model.score_samples(rows, quantity="free-energy"), wells(rows, None), atol=1e-4
    )


def test_a_density_is_found_at_any_place_and_scale():
    centre, scale = np.array([3e5, -2]), np.array([1e3, 1e-3])
    model = EnergyModel(
        lambda rows, _: (((rows - centre) / scale) ** 2).sum(1) / 2, columns=2, visible="real"
    )
    rows = model.sample(500, temperature=4)

    np.testing.assert_allclose((rows - centre).std(0) / scale, 2, rtol=0.1)
    assert model.evaluate(model.sample(50))["log_z"] == pytest.approx(np.log(2 * np.pi), abs=0.05)


def test_a_well_far_from_the_first_is_found():
    model = EnergyModel(
        lambda rows, _: np.minimum(rows**2, (rows - 60) ** 2)[:, 0] / 2, columns=1, visible="real"
    )

    assert np.mean(model.sample(1000) > 30) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("energy", "log_z"),
    [
        (lambda rows, _: np.log1p(rows[:, 0] ** 2), np.log(np.pi)),
        (lambda rows, _: -np.log(np.exp(-(rows[:, 0] ** 2)) + 1e-300), np.log(np.pi) / 2),
    ],
)
def test_a_heavy_tail_and_a_floor_are_not_refused(energy, log_z):
    model = EnergyModel(energy, columns=1, visible="real")

    assert model.evaluate(np.zeros((3, 1)))["log_z"] == pytest.approx(log_z, abs=0.1)


def test_gibbs_sticks_in_one_of_two_squares_and_tempering_does_not():
    model = EnergyModel(squares, columns=2, visible="real")
    with pytest.warns(GibbsiteWarning, match="not mixed"):
        assert not model.diagnose(sampler="gibbs", steps=200)["mixed"]
    rows = model.sample(1000)
    found = model.evaluate(rows, ais_steps=2000, ais_chains=128)

    assert np.isfinite(squares(rows, None)).all()
    assert np.mean(rows[:, 0] > 0) == pytest.approx(0.5, abs=0.05)
    assert found["log_z"] == pytest.approx(np.log(32), abs=0.15)
    assert found["reverse_log_likelihood"] == pytest.approx(-np.log(32), abs=0.3)
    assert model.score_samples([[0, 0], [2, 2]], ais_steps=200)[0] == -np.inf


def test_categories_and_clamps_have_their_exact_shares():
    table = np.random.default_rng(0).normal(size=(3, 3))
    model = EnergyModel(
        lambda rows, _: table[rows[:, 0], rows[:, 1]], columns=2, visible="categorical", levels=3
    )
    rows = model.sample(3000, clamp={1: 2}, sampler="gibbs")
    holed = np.exp(model.score_samples([[0, np.nan], [1, np.nan], [2, np.nan]]))

    np.testing.assert_allclose(
        np.bincount(rows[:, 1]) / 3000, np.exp(-table[2]) / np.exp(-table[2]).sum(), atol=0.03
    )
    np.testing.assert_allclose(holed, np.exp(-table).sum(1) / np.exp(-table).sum(), rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "pcd"}, {"method": "pt", "rungs": 3, "epochs": 60}, {"optimizer": "adam"}],
)
def test_a_maxent_model_matches_the_means_of_its_features(options):
    model = maxent(**options).fit(SPINS)

    np.testing.assert_allclose(
        exact(model.parameters_) @ features(STATES), features(SPINS).mean(0), atol=0.08
    )
    assert model.training_["trusted"]


def test_real_parameters_are_fitted_in_any_units():
    rows = np.random.default_rng(0).normal(0.02, 0.01, (1000, 1))
    model = EnergyModel(
        lambda rows, its: its[0] * rows[:, 0] + its[1] * rows[:, 0] ** 2 / 2,
        columns=1,
        visible="real",
        parameters=[0, 1],
        parameter_gradient=lambda rows, _: np.hstack([rows, rows**2 / 2]),
        method="pcd",
    )
    slope, precision = model.fit(rows).parameters_

    assert precision == pytest.approx(1 / rows.var(), rel=0.05)
    assert -slope / precision == pytest.approx(rows.mean(), abs=5e-4)


def test_a_wrong_gradient_is_not_trusted():
    with pytest.warns(GibbsiteWarning, match="Check parameter_gradient"):
        maxent(parameter_gradient=lambda rows, _: -features(rows), epochs=2).fit(SPINS)


@pytest.mark.parametrize(
    ("energy", "columns"),
    [
        (lambda rows, _: np.zeros(len(rows)), 1),
        (lambda rows, _: rows[:, 0], 1),
        (lambda rows, _: (rows[:, 0] - rows[:, 1]) ** 2, 2),
        (lambda rows, _: (np.diff(rows) ** 2).sum(1), 12),
        (lambda rows, _: rows[:, 0] ** 2 - 1e-4 * rows[:, 0] ** 4, 1),
        (lambda rows, _: 0.4 * np.log1p(rows[:, 0] ** 2), 1),
        (lambda rows, _: -200 * np.exp(-(rows[:, 0] ** 2)), 1),
    ],
)
def test_what_cannot_be_normalised_gets_no_log_z(energy, columns):
    with pytest.raises(ValueError, match="cannot be normalised"):
        EnergyModel(energy, columns=columns, visible="real").evaluate(np.zeros((3, columns)))


@pytest.mark.parametrize(
    ("energy", "error", "message"),
    [
        (lambda rows, _: 1 / 0, ZeroDivisionError, "division"),
        (lambda rows, _: np.full(len(rows), np.nan), ValueError, "energy gave NaN for the row"),
        (lambda rows, _: rows, ValueError, "energy gave the shape"),
        (lambda rows, _: np.full(len(rows), np.inf), ValueError, "finite energy"),
    ],
)
def test_a_bad_function_ends_the_call_with_its_message(energy, error, message):
    with pytest.raises(error, match=message):
        EnergyModel(energy, columns=2).sample(5)


def test_a_failure_leaves_a_checkpoint_that_resumes_to_the_same_model(tmp_path):
    calls = itertools.count()
    threads = set()

    def tiring(rows, parameters):
        threads.add(threading.get_ident())
        if next(calls) == 1000:
            raise RuntimeError("tired")
        return linear(rows, parameters)

    options = {"method": "pcd", "epochs": 60, "checkpoint_seconds": 0}
    model = maxent(energy=tiring, checkpoint=tmp_path / "run", **options)
    with pytest.raises(RuntimeError, match="tired"):
        model.fit(SPINS)
    assert gibbsite.info(tmp_path / "run")["model"] == "energy"
    model.set_params(resume=True).fit(SPINS)

    np.testing.assert_array_equal(model.parameters_, maxent(**options).fit(SPINS).parameters_)
    assert threads == {threading.get_ident()}


def test_a_file_and_a_pickle_keep_the_parameters(tmp_path):
    model = maxent(epochs=40).fit(SPINS)
    model.save(tmp_path / "model")

    for again in (maxent().load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert again.evaluate(SPINS) == model.evaluate(SPINS)
    with pytest.raises(ValueError, match=r"EnergyModel\(...\).load"):
        gibbsite.load(tmp_path / "model")


def example(name):
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))


def test_the_examples_find_their_planted_parameters_and_the_stuck_sampler(capsys):
    np.testing.assert_allclose(example("maxent")["model"].parameters_, [0.1, 0.3, -0.4], atol=0.05)
    np.testing.assert_allclose(example("experts")["model"].parameters_, [2, 1], atol=0.1)
    with warnings.catch_warnings():
        example("plane")

    assert re.findall("mixed|stuck", capsys.readouterr().out) == ["mixed", "stuck", "mixed"]


def test_a_costly_clamp_keeps_to_the_possible_rows():
    model = EnergyModel(lambda rows, _: np.where(rows[:, 1], np.inf, 50.0 * rows[:, 0]), columns=3)

    assert (model.sample(50, clamp={1: 1}, sampler="gibbs")[:, :2] == [1, 0]).all()


@pytest.mark.filterwarnings("ignore:log Z is not reliable")
@pytest.mark.parametrize(("columns", "most"), [(4, -1), (40, 1)])
def test_no_log_z_is_given_where_no_possible_row_is_found(columns, most):
    model = EnergyModel(lambda rows, _: np.where(rows.sum(1) > most, np.inf, 0), columns=columns)

    for method in (model.evaluate, model.score_samples):
        with pytest.raises(ValueError, match="no log Z"):
            method(np.zeros((2, columns)), ais_steps=10)


def test_an_impossible_training_row_is_named():
    def walled(rows, parameters):
        return np.where(rows.sum(1) == 6, np.inf, linear(rows, parameters))

    with pytest.raises(ValueError, match="row 64 has an infinite energy"):
        maxent(energy=walled).fit(STATES)


def test_levels_come_from_the_file_and_never_from_an_earlier_call():
    def unfitted():
        return EnergyModel(
            lambda rows, weight: weight[0] * rows[:, 0],
            columns=1,
            visible="categorical",
            parameters=[0.0],
            parameter_gradient=lambda rows, _: rows,
        )

    fitted, model = unfitted().fit([[0], [0], [1], [2]]), unfitted()
    fitted.save("model")
    with pytest.warns(GibbsiteWarning, match="levels"):
        scores = [model.score_samples(rows)[0] for rows in ([[3]], [[1]])]

    np.testing.assert_allclose(scores, np.log([1 / 4, 1 / 2]), rtol=1e-6)
    assert unfitted().load("model").score_samples([[1]]) == fitted.score_samples([[1]])
