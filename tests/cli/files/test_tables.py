"""Tables with labels, numbers, holes and text, from the file to the answer."""

import csv
from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run

QUICK = "--hidden 6 --method pcd --steps 2 --epochs 2 --monitor none"
THOROUGH = (
    "--hidden 8 --method pcd --steps 5 --chains 50 --batch-size 50 --epochs 250 --optimizer adam "
    "--learning-rate 0.02 --l2 0.001 --valid-fraction 0 --monitor none"
)

# Each species has a home and a mean mass, about which its birds vary by 100 g.
SPECIES = {"auk": ("north", 1000), "booby": ("south", 2000), "crane": ("south", 3000)}
KINDS = {
    "id": "ignore",
    "species": "categorical",
    "home": "binary",
    "mass": "ordinal",
    "wing": "ordinal",
    "ringed": "binary",
    "turn": "spin",
    "year": "ordinal",
    "remark": "ignore",
}
RBM_KINDS = {name: kind.replace("ordinal", "gaussian") for name, kind in KINDS.items()}
MODELLED = [name for name, kind in KINDS.items() if kind != "ignore"]


def make_birds(count, seed):
    random = np.random.default_rng(seed)
    birds = []
    for number in range(count):
        species = list(SPECIES)[number % 3]
        home, mass = SPECIES[species]
        cells = [
            f"{7 * number + 3:05}",
            species,
            home,
            f"{random.normal(mass, 100):.0f}",
            f"{random.normal(mass / 100, 1):.2f}",
            str(random.integers(2)),
            str(random.choice([-1, 1])),
            "2009",
            f'Bird {number} sat, said "caw" and left.',
        ]
        birds.append(dict(zip(KINDS, cells, strict=True)))
    return birds


def write_rows(path, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def answer(*words):
    run(*words, "--force -o answer.csv")
    return read_rows("answer.csv")


def numbers(rows, name):
    return np.array([float(row[name]) for row in rows])


def without(rows, *names):
    return [row | dict.fromkeys(names, "") for row in rows]


def kinds_in(*words):
    return {column["name"]: column["kind"] for column in results("info", *words)["columns"]}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """300 birds, of which every tenth lacks its wing and every seventeenth its species."""
    birds = make_birds(300, seed=0)
    birds[::10] = without(birds[::10], "wing")
    birds[::17] = without(birds[::17], "species")
    return write_rows(tmp_path_factory.mktemp("birds") / "birds.csv", birds)


@pytest.fixture(scope="module", params=["rbm", "table"])
def fitted(table, request):
    flags = THOROUGH if request.param == "rbm" else "--hidden 16"
    run("train", table, flags, "-o", table.with_name(request.param))
    return table.with_name(request.param)


@pytest.fixture
def birds():
    """30 complete birds that training has not seen, which are also in new.csv."""
    rows = make_birds(30, seed=1)
    write_rows("new.csv", rows)
    return rows


def test_each_column_gets_its_kind_and_the_model_remembers_it(table, fitted):
    missing = {column["name"]: column["missing"] for column in results("info", table)["columns"]}

    assert kinds_in(table) == KINDS
    assert kinds_in(fitted) == (RBM_KINDS if fitted.name == "rbm" else KINDS)
    assert missing == dict.fromkeys(KINDS, 0) | {"wing": 30, "species": 18}


def test_training_says_which_columns_it_sets_aside(table):
    said = run("train", table, QUICK, "-o model").stderr

    assert all(name in said for name in ["id", "remark"])


def test_a_column_can_be_given_another_kind_by_name_or_number(table):
    flags = "--column MASS=poisson --column 5=relu --column ringed=binomial:4 --column home=ignore"
    run("train", table, QUICK, flags, "-o model")
    changed = {"mass": "poisson", "wing": "relu", "ringed": "binomial", "home": "ignore"}

    assert kinds_in("model") == RBM_KINDS | changed


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--column mas=relu", "mass"),
        ("--column mass=normal", "gaussian"),
        ("--column mass", "--column"),
        ("--hidden-kind relu", "infinite"),
    ],
)
def test_a_wrong_column_or_kind_is_refused(table, flags, expected):
    assert expected in refusal("train", table, QUICK, flags, "-o model", status=USAGE)


def test_columns_are_matched_by_name_in_any_order_and_letter_case(fitted, birds):
    shuffled = [{"extra": "1"} | {n.upper(): row[n] for n in reversed(MODELLED)} for row in birds]
    write_rows("shuffled.csv", shuffled)

    assert answer("score", fitted, "shuffled.csv") == answer("score", fitted, "new.csv")


def test_an_absent_column_is_named(fitted, birds):
    write_rows("short.csv", [{n: row[n] for n in row if n != "wing"} for row in birds])

    assert '"wing"' in refusal("eval", fitted, "short.csv")


def test_an_unseen_category_is_named_with_its_place_and_the_known_ones(fitted, birds):
    birds[2]["species"] = "boby"
    message = run("eval", fitted, write_rows("odd.csv", birds), "--quiet").stderr

    assert all(part in message for part in ["line 4", '"species"', '"boby"', "auk, booby, crane"])


def test_samples_come_in_the_names_and_units_of_the_data(fitted):
    drawn = answer("sample", fitted, "-n 300 --sampler gibbs --steps 200")

    assert list(drawn[0]) == MODELLED
    assert {row["species"] for row in drawn} <= set(SPECIES)
    assert {row["turn"] for row in drawn} == {"-1", "1"}
    assert {row["year"] for row in drawn} == {"2009"}
    assert all(row["mass"].isdigit() for row in drawn)
    assert 1000 < numbers(drawn, "mass").mean() < 3000


@pytest.mark.parametrize("species", SPECIES)
def test_a_clamped_label_brings_its_own_numbers(fitted, species):
    drawn = answer("sample", fitted, f"-n 200 --clamp species={species}")

    assert {row["species"] for row in drawn} == {species}
    assert np.median(numbers(drawn, "mass")) == pytest.approx(SPECIES[species][1], abs=150)


def test_a_clamped_number_comes_back_as_it_was_given(fitted):
    drawn = answer("sample", fitted, "-n 200 --clamp mass=1012.5 --clamp 6=1")

    assert {(row["mass"], row["ringed"]) for row in drawn} == {("1012.5", "1")}
    assert np.mean([row["species"] == "auk" for row in drawn]) > 0.9


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--clamp species=dodo", "auk, booby, crane"),
        ("--clamp specie=auk", "species"),
        ("--clamp mass=heavy", "not a number"),
        ("--clamp id=3", "aside"),
        ("--clamp home=north --clamp home=south", "twice"),
    ],
)
def test_a_clamp_that_cannot_hold_is_refused(fitted, flags, expected):
    assert expected in refusal("sample", fitted, flags, "-o drawn.csv", status=USAGE)


def test_impute_fills_every_hole_and_changes_no_other_cell(fitted, table):
    report = results("impute", fitted, table, "-o filled.csv")

    assert (report["rows"], report["filled"]) == (300, 48)
    for before, after in zip(read_rows(table), read_rows("filled.csv"), strict=True):
        assert all(after.values())
        assert {name: cell or after[name] for name, cell in before.items()} == after


def test_impute_gives_a_table_without_holes_back_byte_for_byte(fitted, birds):
    birds[0] |= {"mass": "1.05e3", "wing": "010.500"}
    run("impute", fitted, write_rows("whole.csv", birds), "-o filled.csv")

    assert contents("filled.csv") == contents("whole.csv")


def test_impute_finds_labels_numbers_and_constants(fitted, birds):
    write_rows("holes.csv", without(birds, "species", "home", "mass", "year"))
    filled = answer("impute", fitted, "holes.csv")

    for name in ["species", "home", "year"]:
        assert [row[name] for row in filled] == [row[name] for row in birds]
    assert np.abs(numbers(filled, "mass") - numbers(birds, "mass")).mean() < 150


def test_draws_are_numbered_copies_that_differ_only_in_the_holes(fitted, birds):
    holes = without(birds, "mass")
    drawn = answer("impute", fitted, write_rows("holes.csv", holes), "--draws 3")

    assert [row.pop("draw") for row in drawn] == ["1"] * 30 + ["2"] * 30 + ["3"] * 30
    assert without(drawn, "mass") == 3 * holes
    mass = numbers(drawn, "mass").reshape(3, 30)
    assert 50 < mass.std(axis=0, ddof=1).mean() < mass.std() / 2


def test_rows_with_holes_are_scored_and_transformed(fitted, birds):
    write_rows("holes.csv", without(birds[:1], *MODELLED) + without(birds[1:], "species"))
    partial = numbers(answer("score", fitted, "holes.csv"), "log_likelihood")
    whole = numbers(answer("score", fitted, "new.csv"), "log_likelihood")
    features = answer("transform", fitted, "holes.csv")

    assert partial[0] == pytest.approx(0, abs=1e-4)
    assert np.all(partial >= whole - 1e-4)
    low, high = (0, 1) if fitted.name == "rbm" else (-1, 100)
    assert all(low <= float(mean) <= high for row in features for mean in row.values())


def test_denoise_mends_a_wrong_label_and_keeps_trusted_columns(fitted, birds):
    write_rows("noisy.csv", [birds[0] | {"species": "crane"}, *birds[1:]])

    assert answer("denoise", fitted, "noisy.csv --column-noise species=0.2") == birds


def test_denoise_brings_numbers_nearer_to_the_truth(fitted, birds):
    mass = numbers(birds, "mass")
    noisy = mass + np.random.default_rng(2).normal(0, 400, len(birds))
    write_rows("noisy.csv", [row | {"mass": x} for row, x in zip(birds, noisy, strict=True)])
    clean = numbers(answer("denoise", fitted, "noisy.csv --column-noise mass=400"), "mass")

    assert np.abs(clean - mass).mean() < np.abs(noisy - mass).mean() / 2


def test_denoise_undoes_many_flipped_bits(data, bits):
    run("train", data, THOROUGH, "-o model")
    np.save("noisy.npy", bits ^ (np.random.default_rng(2).random(bits.shape) < 0.15))
    run("denoise model noisy.npy --noise 0.15 -o clean.npy")

    # The bits have noise of their own, so the true patterns would mend only half of the errors.
    assert (np.load("clean.npy") != bits).sum() < 0.6 * (np.load("noisy.npy") != bits).sum()


@pytest.mark.parametrize(("flags", "expected"), [("", "--noise"), ("--noise 0.6", "less than")])
def test_denoise_needs_a_noise_that_leaves_something_to_tell(model, data, flags, expected):
    assert expected in refusal("denoise", model, data, flags, "-o clean.csv", status=USAGE)


def test_the_training_rows_spread_evenly_over_the_percentiles(fitted, table):
    percentiles = numbers(answer("score", fitted, table, "--percentile"), "percentile")

    assert np.sort(percentiles) == pytest.approx(np.linspace(0, 100, 300), abs=1)


def test_an_odd_row_gets_a_low_percentile_and_its_odd_cell_is_named(fitted, birds):
    birds[4]["wing"] = "45"
    scored = answer("score", fitted, write_rows("odd.csv", birds), "--percentile --explain 2")

    assert numbers(scored, "percentile")[4] < 1
    assert scored[4]["column_1"] == "wing"
    assert numbers(scored, "surprise_1").argmax() == 4
    assert np.all(numbers(scored, "surprise_1") >= numbers(scored, "surprise_2"))


def test_weights_from_a_column_or_a_file_teach_the_same_weighted_rates():
    rows = [{"coin": side, "die": face} for side in ["head", "tail"] for face in "abc"] * 10
    weights = [9 if row["coin"] == "head" else 1 for row in rows]
    write_rows("plain.csv", rows)
    write_rows("counted.csv", [row | {"count": w} for row, w in zip(rows, weights, strict=True)])
    np.save("weights.npy", weights)
    scores = []

    for line in ["counted.csv --weights count", "plain.csv --weights weights.npy"]:
        assert results("train", line, THOROUGH, "--force -o model")["effective_rows"] == 300
        scores.append(numbers(answer("score model plain.csv"), "log_likelihood"))
    assert np.array_equal(*scores)
    assert np.exp(scores[0]) == pytest.approx(np.array(weights) / 30, abs=0.02)


def test_a_negative_weight_is_refused_with_its_place():
    Path("table.csv").write_text("a,b,w\n0,1,2\n1,0,-1\n1,1,3\n")

    assert "line 3" in refusal("train table.csv --weights w", QUICK, "-o model")


def test_the_column_of_weights_is_first_sought_in_its_own_letter_case():
    Path("rows.csv").write_text("W,x,w\n" + "1,0,3\n0,1,2\n" * 10)
    run("train rows.csv --model rbm --weights w", QUICK, "-o model")
    run("sample model -n 2 -o drawn.csv")

    assert Path("drawn.csv").read_text().splitlines()[0] == "W,x"
