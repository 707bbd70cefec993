"""Deep belief networks, against sums over every state of their hidden layers."""

import math
from pathlib import Path

import numpy as np
import pytest
from harness import results, run
from networks import (
    LEAST_Z,
    PLAIN,
    Model,
    Tensors,
    array_from,
    assert_gradient,
    counts_among,
    every_row,
    every_state,
    gradient_between,
    log_softmax,
    log_sum,
    misfit,
    mixed_table,
    rows_of,
    table_from,
    write_table,
)

UNITS = 3  # in each hidden layer
HIDDEN = {"binary": every_state(UNITS)}
STATES = every_row(bit=[0.0, 1.0], side=[-1.0, 1.0], tint=list("xyz"), flag=[0.0, 1.0])
BRIEF = "--epochs 100 --learning-rate 0.1 --l2 0 --monitor none"


def table_of(*more, **how):
    table = mixed_table(**how)
    return {name: table[name] for name in [*STATES, *more]}


def pair_logs(level, layer, values, source, given):
    """log P(values | given) across one level, with a row for each of `given`."""
    fields = level.fields(layer, (source, given))
    rows, columns = (len(next(iter(side.values()))) for side in (given, values))
    logs = level.log_conditional(
        layer,
        {kind: np.repeat(theta, columns, axis=0) for kind, theta in fields.items()},
        {kind: np.tile(x, (rows, 1)) for kind, x in values.items()},
    )
    return logs.reshape(rows, columns)


def log_up(level, values):
    """log Q(h | v), as v x h."""
    return pair_logs(level, "hidden", HIDDEN, "visible", values)


def log_down(level, values):
    """log P(v | h), as v x h."""
    return pair_logs(level, "visible", values, "hidden", HIDDEN).T


class Stack(Model):
    def __init__(self, path):
        super().__init__(path)
        self.levels = [self.tensors, *(self.tensors.part(f"level{n}.") for n in [2, 3])]
        self.levels = self.levels[: self.depth]
        self.generators = [level.part("generator.") or level for level in self.levels[:-1]]
        self.log_top = log_softmax(self.levels[-1].log_weight(("visible", HIDDEN)))

    def log_likelihood(self, values):
        logs = self.log_top
        for n in reversed(range(self.depth - 1)):
            logs = log_sum(log_down(self.generators[n], HIDDEN if n else values) + logs)
        return logs

    def bound(self, values):
        logs = self.log_top
        for n in reversed(range(self.depth - 1)):
            below = HIDDEN if n else values
            up = log_up(self.levels[n], below)
            logs = (np.exp(up) * (log_down(self.generators[n], below) + logs - up)).sum(axis=1)
        return logs


def trained(table, layers, up_down):
    """Makes `dbn`. Up-down takes two long steps on other rows, to set the two ways well apart."""
    write_table("rows.csv", table)
    sizes = ",".join([str(UNITS)] * layers)
    run(f"train rows.csv --model dbn --hidden {sizes} --method cd --steps 3", BRIEF, "-o dbn")
    if up_down:
        write_table("other.csv", table | {"bit": 1 - table["bit"]})
        run(
            "finetune dbn other.csv --objective up-down --steps 3 --epochs 2 --learning-rate 0.6",
            "--monitor none --force -o dbn",
        )
    return Stack("dbn")


@pytest.mark.parametrize(("layers", "up_down"), [(2, False), (3, False), (3, True)])
def test_the_bound_is_right_on_average_and_below_the_likelihood(layers, up_down):
    dbn = trained(table_of("size"), layers, up_down)
    table = table_of("size", rows=1500, seed=1)
    write_table("new.csv", table)
    values, jacobian = dbn.encode(table), dbn.log_jacobian(table)

    scores = array_from("score dbn new.csv")
    errors = scores - (dbn.bound(values) + jacobian)
    gaps = dbn.log_likelihood(values) - dbn.bound(values)
    report = results("eval dbn new.csv")

    allowed = LEAST_Z * errors.std() / math.sqrt(len(errors))
    assert abs(errors.mean()) < allowed
    assert gaps.mean() > allowed or not up_down
    assert errors.std() < 1
    assert gaps.min() > 0
    assert report["estimator"] == "bound"
    assert report["log_likelihood"] == pytest.approx(scores.mean())


def test_rows_with_holes_get_a_bound_on_the_likelihood_of_their_other_cells():
    dbn = trained(table_of("size"), 2, False)
    table = table_of("size", rows=600, holes=0.3, seed=1)
    write_table("new.csv", table)

    exact = dbn.log_likelihood(dbn.encode(table)) + dbn.log_jacobian(table)
    gaps = exact - array_from("score dbn new.csv")

    assert 0 < gaps.mean() < 1


@pytest.mark.parametrize(("layers", "up_down"), [(2, False), (3, True)])
def test_samples_follow_the_top_machine_and_one_pass_down(layers, up_down):
    dbn = trained(table_of(), layers, up_down)
    samples = table_from("sample dbn -n 10000 --sampler gibbs --steps 200")

    assert misfit(counts_among(samples, STATES), chances_of(dbn)) < LEAST_Z


def chances_of(dbn):
    return np.exp(dbn.log_likelihood(dbn.encode(STATES)))


@pytest.mark.parametrize(("layers", "up_down"), [(2, False), (3, True)])
def test_clamped_samples_and_fills_follow_all_the_layers(layers, up_down):
    dbn = trained(table_of(), layers, up_down)
    held = (STATES["bit"] == 1) & (STATES["tint"] == "z")
    chances = chances_of(dbn)[held] / chances_of(dbn)[held].sum()
    Path("holed.csv").write_text("bit,side,tint,flag\n1,,z,\n")

    for line in [
        "sample dbn -n 4000 --clamp bit=1 --clamp tint=z",
        "impute dbn holed.csv --draws 4000 --chains 2",
    ]:
        counts = counts_among(table_from(line), STATES)
        assert counts[held].sum() == 4000
        assert misfit(counts[held], chances) < LEAST_Z


def test_a_noisy_number_gets_its_mean_under_all_the_layers():
    dbn = trained(table_of("size"), 3, True)
    sizes = np.linspace(-40, 60, 2001)
    grid = every_row(bit=[1.0], side=[-1.0], tint=["x"], flag=[0.0], size=sizes)
    noisy = table_of("size")["size"].mean()
    write_table("noisy.csv", rows_of(grid, [0]) | {"size": [noisy]})
    weights = np.exp(dbn.log_likelihood(dbn.encode(grid)) - (sizes - noisy) ** 2 / 2 / 3**2)
    clean = table_from("denoise dbn noisy.csv --column-noise size=3 --steps 400 --chains 64")

    assert float(clean["size"][0]) == pytest.approx(np.average(sizes, weights=weights), abs=0.03)


def test_transform_passes_means_up_to_any_layer():
    table = table_of("size")
    dbn = trained(table, 3, True)
    values = dbn.encode(table)

    for layer, level in enumerate(dbn.levels, 1):
        values = level.means("hidden", level.fields("hidden", ("visible", values)))
        features = array_from(f"transform dbn rows.csv --layer {layer}")
        assert features == pytest.approx(values["binary"], abs=1e-5)
    assert np.array_equal(array_from("transform dbn rows.csv"), features)


def one_step(table, line, copies=1000):
    """One update on so many copies of the rows that it is near its expectation."""
    rows = len(table["bit"])
    write_table("many.csv", rows_of(table, np.arange(rows * copies) % rows))
    run(line, PLAIN, "--steps 1 --epochs 1 --learning-rate 1 -o next")
    return Stack("next"), LEAST_Z / math.sqrt(rows * copies)


def names_in(level):
    return [name for name in level if name.startswith(("visible.", "hidden.", "weights."))]


def test_up_down_teaches_the_generators_from_data_and_the_recognition_from_dreams():
    """Hinton, Osindero and Teh (2006). Each lesson is a log-probability under fixed states."""
    dbn = trained(table_of(), 3, True)
    table = table_of(seed=1)
    table["flag"] = 1 - table["flag"]
    after, tolerance = one_step(table, "finetune dbn many.csv --objective up-down")
    data, dreams = dbn.encode(table), dbn.encode(STATES)

    wake1 = np.exp(log_up(dbn.levels[0], data)) / len(table["bit"])
    wake2 = np.exp(log_up(dbn.levels[1], HIDDEN)) * wake1.sum(axis=0)[:, None]
    top = dbn.levels[2]
    dreamt = np.exp(log_down(top, HIDDEN)) @ (wake2.sum(axis=0) @ np.exp(log_up(top, HIDDEN)))
    sleep2 = np.exp(log_down(dbn.generators[1], HIDDEN)) * dreamt
    sleep1 = np.exp(log_down(dbn.generators[0], dreams)) * sleep2.sum(axis=1)

    for n, (wake, sleep) in enumerate([(wake1, sleep1), (wake2, sleep2)]):
        for old, new, way, chances, values in [
            (dbn.generators[n], after.generators[n], log_down, wake, HIDDEN if n else data),
            (dbn.levels[n], after.levels[n], log_up, sleep, HIDDEN if n else dreams),
        ]:

            def objective(level, way=way, chances=chances, values=values):
                return (chances * way(level, values)).sum()

            gradient = {name: new[name] - old[name] for name in names_in(old)}
            assert_gradient(gradient, objective, old, gradient, tolerance / 2, entries=3)


def test_up_down_teaches_a_gaussian_generator_its_precision():
    dbn = trained(table_of("size"), 2, False)
    table = table_of("size", seed=1)
    table["size"] = np.round(1.2 * table["size"] - 2, 3)
    after, tolerance = one_step(table, "finetune dbn many.csv --objective up-down")
    data = dbn.encode(table)
    wake = np.exp(log_up(dbn.levels[0], data)) / len(table["bit"])

    def objective(level):
        return (wake * log_down(level, data)).sum()

    gradient = gradient_between(dbn.tensors, Tensors(after.tensors | after.generators[0]), 1, False)
    assert_gradient(gradient, objective, dbn.tensors, gradient, tolerance)
    assert abs(gradient["visible.gaussian.log_precision"][0]) > 4 * tolerance
