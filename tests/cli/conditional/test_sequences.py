"""Rows given the rows before them."""

from pathlib import Path

import numpy as np
import pytest
from harness import refusal, results, run
from networks import read_table, write_table

QUICK = "--hidden 8 --epochs 40 --pretrain-epochs 20 --steps 4"
FLIP, NOISE = 0.05, 0.1


def parities(rows, seed):
    """A bit that is the parity of the two before, which no regression can learn."""
    bits = (np.random.default_rng(seed).random(rows) < FLIP).astype(int)
    for row in range(2, rows):
        bits[row] ^= 1 ^ bits[row - 1] ^ bits[row - 2]
    return {"bit": bits}


def swings(count, length, seed):
    """Runs of a damped oscillator that noise drives."""
    places = np.random.default_rng(seed).normal(0, NOISE, (count, 100 + length))
    for step in range(2, 100 + length):
        places[:, step] += 1.9 * places[:, step - 1] - 0.95 * places[:, step - 2]
    names = np.repeat([f"r{number}" for number in range(count)], length)
    return {"run": names, "x": places[:, 100:].ravel().round(4)}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swings")
    write_table(folder / "rows.csv", swings(30, 60, 0))
    run("train", folder / "rows.csv", "--history 3 --by run", QUICK, "-o", folder / "model")
    return folder / "model"


def scores(model, table):
    write_table("asked.csv", table)
    run("score", model, "asked.csv --force -o scores.csv")
    return read_table("scores.csv")["log_likelihood"].astype(float)


def test_all_the_sequences_of_one_length_have_a_probability_of_one():
    write_table("rows.csv", {"piece": np.arange(600) // 20} | parities(600, 0))
    run("train rows.csv --history 2 --by piece -o model", QUICK)
    bits = (np.arange(16)[:, None] >> np.arange(4) & 1).ravel()
    found = scores("model", {"piece": np.arange(64) // 4, "bit": bits})

    assert np.exp(found.reshape(16, 4).sum(1)).sum() == pytest.approx(1, abs=1e-4)


def test_hidden_units_learn_what_the_regression_cannot():
    write_table("rows.csv", parities(3000, 0))
    write_table("new.csv", parities(1000, 1))
    run("train rows.csv --history 2 -o model", QUICK)
    truth = FLIP * np.log(FLIP) + (1 - FLIP) * np.log(1 - FLIP)

    assert results("eval model new.csv")["log_likelihood"] == pytest.approx(truth, abs=0.06)


def test_a_long_delay_is_found():
    bits = np.random.default_rng(0).random(3000) < FLIP
    for row in range(12, len(bits)):
        bits[row] ^= bits[row - 12]
    write_table("rows.csv", {"bit": bits.astype(int)})
    run("train rows.csv --history 14 -o model", QUICK)

    assert results("eval model rows.csv")["log_likelihood"] > -0.25


def test_a_smooth_series_is_known_as_closely_as_its_noise_allows(fitted):
    found = scores(fitted, swings(20, 50, 1)).reshape(20, 50)

    assert found[:, 2:].mean() == pytest.approx(-np.log(2 * np.pi * np.e * NOISE**2) / 2, abs=0.1)
    assert -3 < found[:, 0].mean() < found[:, 1].mean() < found[:, 2].mean()


def test_no_sequence_sees_another(fitted):
    table = swings(2, 6, 2)
    alone = {name: cells[6:] for name, cells in table.items()}

    np.testing.assert_array_equal(scores(fitted, table)[6:], scores(fitted, alone))


def test_each_sequence_goes_on_from_its_end(fitted):
    table = swings(40, 5, 3)
    write_table("openings.csv", table)
    run("sample", fitted, "openings.csv -n 3 -o more.csv")
    more = read_table("more.csv")
    whole = np.hstack([table["x"].reshape(40, 5), more["x"].astype(float).reshape(40, 3)])
    pushes = whole[:, 5:] - 1.9 * whole[:, 4:-1] + 0.95 * whole[:, 3:-2]

    np.testing.assert_array_equal(more["run"], np.repeat(table["run"][::5], 3))
    assert np.sqrt(np.mean(pushes**2)) == pytest.approx(NOISE, rel=0.25)
    assert results("sample", fitted, "-n 7 -o new.csv")["rows"] == 7


def test_a_hole_is_filled_from_both_sides(fitted):
    """The past alone would leave an error of NOISE, and the exact smoother 0.43 of that."""
    table = swings(10, 50, 4)
    holes = np.arange(500) % 10 == 5
    write_table("holes.csv", table | {"x": np.where(holes, "NA", table["x"].astype(str))})
    run("impute", fitted, "holes.csv -o filled.csv")
    run("impute", fitted, "holes.csv --draws 2 -o drawn.csv")
    errors = read_table("filled.csv")["x"].astype(float) - table["x"]
    drawn = read_table("drawn.csv")["x"].astype(float).reshape(2, 500) - table["x"]

    assert not errors[~holes].any()
    assert np.sqrt(np.mean(errors[holes] ** 2)) < 0.6 * NOISE
    assert 0.4 * NOISE < np.sqrt(np.mean(drawn[:, holes] ** 2)) < 0.85 * NOISE


@pytest.mark.parametrize(
    ("last", "cause"), [("a,3", 'the sequence "a" comes again'), (",3", "names no sequence")]
)
def test_a_row_out_of_its_sequence_is_refused_by_its_line(fitted, last, cause):
    Path("rows.csv").write_text(f"run,x\na,1\na,1.5\nb,2\n{last}\n")

    for message in (
        refusal("eval", fitted, "rows.csv"),
        refusal("train rows.csv --history 1 --by run -o model"),
    ):
        assert "rows.csv, line 5" in message
        assert cause in message


def test_dates_that_go_back_are_named_and_sizes_stay_positive():
    days = [f"{day:02}/01/2024" for day in range(28, 0, -1)]
    write_table("back.csv", {"day": days, "rain": np.arange(28) % 7 // 6 * np.arange(28.5, 1, -1)})
    told = run("train back.csv --history 1 --column day=ignore --hidden 2 --epochs 2 -o back")
    run("sample back back.csv -n 50 -o next.csv")

    assert "line 3: the date goes back" in told.stderr
    assert read_table("next.csv")["rain"].astype(float).min() == 0


def test_held_out_sequences_may_have_long_ids_too():
    lines = (f"{2**60 + row // 20},{row % 2}\n" for row in range(80))
    Path("rows.csv").write_text("id,bit\n" + "".join(lines))

    found = results("train rows.csv --history 1 --by id --valid rows.csv --epochs 1 -o model")
    assert found["valid_rows"] == 80
