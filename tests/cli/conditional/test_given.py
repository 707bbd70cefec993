"""Rows given some of their columns."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run
from networks import read_table, write_table

DOSES = np.array(["low", "mid", "high"])
SHARES = np.array([0.1, 0.5, 0.8])


def trial(rows, seed):
    """Two bits that mostly agree, a label, and a number that bends with the age."""
    random = np.random.default_rng(seed)
    dose, age = random.integers(0, 3, rows), random.uniform(20, 80, rows).round(1)
    cured = random.random(rows) < SHARES[dose]
    return {
        "dose": DOSES[dose],
        "age": age,
        "cured": cured.astype(int),
        "home": (cured ^ (random.random(rows) < 0.05)).astype(int),
        "ward": random.choice(["a", "b", "c"], rows),
        "pulse": (60 + np.abs(age - 50) + random.normal(0, 1, rows)).round(2),
    }


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    write_table(folder / "rows.csv", trial(2000, 0))
    flags = "--given dose,age --hidden 6 --epochs 60 --pretrain-epochs 10 --steps 8 -o"
    run("train", folder / "rows.csv", flags, folder / "model")
    return folder / "model"


def scores(model, table, *flags):
    write_table("asked.csv", table)
    run("score", model, "asked.csv --force -o scores.csv", *flags)
    return read_table("scores.csv")["log_likelihood"].astype(float)


def test_all_the_rows_of_one_context_have_a_probability_of_one(fitted):
    step = 0.25
    states = itertools.product([0, 1], [0, 1], "abc", np.arange(55, 95, step))
    table = dict(zip(["cured", "home", "ward", "pulse"], zip(*states, strict=True), strict=True))
    table |= {"dose": ["mid"] * len(table["ward"]), "age": [35] * len(table["ward"])}

    assert np.exp(scores(fitted, table)).sum() * step == pytest.approx(1, abs=1e-3)


def test_a_missing_cell_is_summed_out(fitted):
    table = {"dose": ["low"] * 3, "age": [60] * 3, "cured": [0] * 3, "ward": ["a"] * 3}
    found = np.exp(scores(fitted, table | {"pulse": [70] * 3, "home": ["0", "1", "NA"]}))

    assert found[2] == pytest.approx(found[:2].sum(), rel=1e-4)


def test_annealing_agrees_with_enumeration(fitted):
    table = trial(40, 1)

    np.testing.assert_allclose(
        scores(fitted, table, "--estimator ais --ais-steps 300"), scores(fitted, table), atol=0.3
    )


def test_the_likelihood_comes_near_that_of_the_true_law(fitted):
    write_table("new.csv", trial(2000, 2))
    found = results("eval", fitted, "new.csv")
    bits = [np.mean(p * np.log(p) + (1 - p) * np.log(1 - p)) for p in (SHARES, 0.05)]
    truth = sum(bits) - np.log(3) - np.log(2 * np.pi * np.e) / 2

    assert (found["estimator"], found["reliable"]) == ("exact", True)
    assert found["log_likelihood"] == pytest.approx(truth, abs=0.15)
    assert found["independent_log_likelihood"] < truth - 2


def test_draws_follow_each_given_row(fitted):
    write_table("given.csv", {"age": [50, 75], "dose": ["low", "high"]})
    run("sample", fitted, "given.csv -n 400 -o drawn.csv")
    drawn = read_table("drawn.csv")
    cured, pulse = (drawn[name].astype(float).reshape(2, 400) for name in ("cured", "pulse"))

    assert list(drawn) == list(trial(1, 0))
    assert list(drawn["dose"][399:401]) == ["low", "high"]
    np.testing.assert_allclose(cured.mean(1), [0.1, 0.8], atol=0.08)
    np.testing.assert_allclose(pulse.mean(1), [60, 85], atol=1.5)
    assert np.mean(drawn["cured"] == drawn["home"]) > 0.9


def test_holes_are_filled_from_the_context_and_the_row(fitted):
    Path("holes.csv").write_text("dose,age,cured,home,ward,pulse\nlow,70,,1,a,\n,70,0,,b,80\n")
    run("impute", fitted, "holes.csv -o filled.csv")
    filled = read_table("filled.csv")

    assert (list(filled["cured"]), list(filled["home"])) == (["1", "0"], ["1", "0"])
    assert float(filled["pulse"][0]) == pytest.approx(80, abs=1)
    assert filled["dose"][1] == ""


def test_the_model_tells_of_its_context(fitted):
    write_table("new.csv", trial(20, 3))
    run("report", fitted, "new.csv -o page.html")
    info = results("info", fitted)

    assert (info["model"], info["format_version"]) == ("conditional", 2)
    assert [each.get("note") for each in info["columns"][:3]] == ["given", "given", None]
    assert b"given 2 columns" in contents("page.html")
    assert results("transform", fitted, "new.csv -o features.npy")["columns"] == 6


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train rows.csv --given dosse", 'did you mean "dose"'),
        ("train rows.csv --given 1,2,3,4,5,6", "no column is left"),
        ("train rows.csv --given age --model dbm", "drop --model"),
        ("train rows.csv --given age --method pcd", "trained by cd"),
        ("train rows.csv --model conditional", "--given COLUMNS"),
        ("train rows.csv --by dose", "add --history"),
        ("sample model", "name a file"),
        ("sample model rows.csv --clamp ward=a", "impute --draws"),
        ("score model rows.csv --percentile", "log-likelihood alone"),
        ("denoise model rows.csv --noise 0.1", "each context"),
        ("finetune model rows.csv --label ward", "each context"),
    ],
)
def test_what_cannot_be_done_is_refused_with_a_remedy(fitted, words, cause):
    write_table("rows.csv", trial(50, 0))
    Path("model").symlink_to(fitted)

    assert cause in refusal(words, "-o out.csv", status=USAGE)
