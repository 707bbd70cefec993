"""What `diagnose` and `report` add for a table: trees, nearness and histograms."""

import csv
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from harness import refusal, results, run
from test_report import Page

ROWS = 600
BRIEF = "--model rbm --hidden 2 --epochs 2 --monitor none"
QUICK = "--sampler gibbs --steps 64"


def write(name, columns):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return name


def read(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def fit_of(*words):
    return results("diagnose", *words, QUICK)["fit"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A model of a mixed table, the table, and three times as many of the model's own rows."""
    folder = tmp_path_factory.mktemp("shop")
    random = np.random.default_rng(1)
    columns = {
        "weight": np.round(random.normal(3, 0.4, ROWS), 1),
        "items": random.integers(10, 18, ROWS),
        "price": [f"${price:,.2f}" for price in random.uniform(120, 4800, ROWS)],
        "day": np.datetime64("2019-02-11") + random.integers(0, 900, ROWS),
        "town": [f"town {min(number, 14)}" for number in random.geometric(0.15, ROWS)],
        "paid": random.choice(["no", "yes"], ROWS),
    }
    run("train", write(folder / "real.csv", columns), BRIEF, "-o", folder / "m")
    run("sample", folder / "m", f"-n {3 * ROWS} --seed 7", QUICK, "-o", folder / "own.csv")
    return folder / "m", folder / "real.csv", folder / "own.csv"


def test_a_true_model_has_an_auc_of_one_half_and_is_as_near_as_held_out_rows(shop):
    model, _, own = shop
    fit = fit_of(model, own, "--threads 1")

    assert fit["trees"]["noise"] < 0.02
    assert fit["trees"]["auc"] == pytest.approx(0.5, abs=4 * fit["trees"]["noise"])
    assert fit["nearest_rows"]["held_out_near_share"] == pytest.approx(0.05, abs=0.002)
    assert fit["nearest_rows"]["near_share"] == pytest.approx(0.05, abs=0.045)
    assert fit == fit_of(model, own, "--threads 3")


def test_the_trees_come_near_the_best_auc_on_a_tie_between_two_columns(shop):
    """Half of the samples break the tie, and the rest pass for rows: the best AUC is 3/4."""
    model, _, own = shop
    columns = read(own)
    is_odd = np.array([int(town.split()[1]) % 2 == 1 for town in columns["town"]])
    columns["paid"] = np.where(is_odd, "yes", "no")
    fit = fit_of(model, write("tied.csv", columns))

    assert fit["trees"]["auc"] == pytest.approx(0.75, abs=0.04)
    assert "can tell" in fit["trees_verdict"]


def test_a_model_that_copies_is_far_nearer_than_left_out_or_held_out_rows():
    answers = np.random.default_rng(7).choice(["no", "yes"], (16, 230))
    write("seen.csv", {f"q{i}": column[:30] for i, column in enumerate(answers)})
    write("unseen.csv", {f"q{i}": column[30:] for i, column in enumerate(answers)})
    run(
        "train seen.csv -o m --model rbm --hidden 1 --hidden-kind categorical --hidden-levels 128",
        "--method exact --epochs 400 --learning-rate 0.1 --l2 0 --monitor none",
    )
    distances = (answers[:, 30:, None] != answers[:, None, :30]).sum(axis=0).min(axis=1)
    left_out = fit_of("m seen.csv")
    held_out = fit_of("m seen.csv --valid unseen.csv")["nearest_rows"]

    assert left_out["trees"] is None
    assert left_out["nearest_rows"]["near_share"] > 0.9
    assert held_out["near_share"] > 0.9
    assert held_out["from_data"] == np.median(distances)
    assert held_out["held_out_near_share"] == np.mean(distances <= np.sort(distances)[9])


def test_a_table_model_takes_held_out_rows_too(shop):
    _, real, own = shop
    run("train", real, "--model table --epochs 2 -o table")
    done = run("diagnose table", real, "--valid", own, "--json")

    assert "no effect" not in done.stderr
    assert "held_out_near_share" in done.stdout


def test_held_out_rows_must_suit_the_model_and_need_data(shop):
    model, real, _ = shop

    assert "odd.csv" in refusal("diagnose", model, real, "--valid", write("odd.csv", {"x": [1, 2]}))
    assert "--valid has no effect" in run("diagnose", model, "--valid", real, QUICK).stderr


def test_histograms_have_the_shares_of_the_seen_cells_between_round_edges(shop):
    model, real, own = shop
    columns, drawn = read(real), read(own)
    columns["weight"][:100] = [""] * 100
    columns["price"][0] = "$987,654.32"
    found = {
        each["name"]: each for each in fit_of(model, write("holed.csv", columns))["histograms"]
    }
    parsers = {
        "weight": float,
        "items": float,
        "price": lambda text: float(re.sub("[$,]", "", text)),
        "day": lambda text: np.datetime64(text).astype(int),
    }

    assert list(found) == list(columns)
    for name, parse in parsers.items():
        edges = found[name]["edges"]
        assert edges == [parse(label) for label in found[name]["edge_labels"]]
        for side, cells, error in [("data", columns, 1e-9), ("samples", drawn, 0.06)]:
            numbers = np.clip([parse(cell) for cell in cells[name] if cell], edges[0], edges[-1])
            shares = np.histogram(numbers, edges)[0] / len(numbers)
            assert found[name][side] == pytest.approx(shares, abs=error)
    assert all(re.fullmatch(r"-?\$(\d,)?(0|500|000)\.00", e) for e in found["price"]["edge_labels"])
    assert all(re.fullmatch(r"20..-(01|04|07|10)-01", e) for e in found["day"]["edge_labels"])

    towns = sorted(Counter(columns["town"]).items(), key=lambda pair: (-pair[1], pair[0]))
    assert found["town"]["labels"] == [town for town, _ in towns[:8]]
    assert found["town"]["data"] == pytest.approx([count / ROWS for _, count in towns[:8]])
    assert found["town"]["other_labels"] == len(towns) - 8


def test_the_command_and_the_page_say_what_the_json_does(shop):
    model, real, own = shop
    line = [model, real, "--valid", own]
    fit = fit_of(*line)
    text = run("diagnose", *line, QUICK).stdout
    run("report", *line, QUICK, "-o page.html")
    page = Page("page.html").text
    lines = text.split("histograms:\n")[1].split("\n\n")[0].splitlines()

    assert [each.split()[0] for each in lines[::2]] == list(read(real))
    assert max(map(len, lines)) < 80
    items = fit["histograms"][1]
    heights = 8 * np.array(items["data"]) / max(items["data"] + items["samples"])
    assert "".join(" ▁▂▃▄▅▆▇█"[int(height + 0.5)] for height in heights) in lines[2]

    assert "no formal privacy guarantee" in fit["nearness_verdict"]
    for words in [
        fit["trees_verdict"],
        fit["nearness_verdict"],
        fit["histograms"][3]["edge_labels"][0],
    ]:
        assert words in " ".join(text.split())
        assert words in page


def test_the_page_charts_every_column_of_a_table():
    numbers = np.random.default_rng(2).normal(size=(30, 40))
    run("train", write("t.csv", {f"x{i}": each for i, each in enumerate(numbers)}), BRIEF, "-o m")
    run("report m -o page.html", QUICK)

    assert {f"x{i}" for i in range(30)} <= set(Page("page.html").values("aria-label"))


def test_plain_bits_are_no_table(model, data):
    fit = fit_of(model, data)

    assert (fit["trees"], fit["histograms"]) == (None, None)
