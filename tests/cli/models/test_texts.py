"""What docs/texts.md says of the two texts is so."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, results, run
from manual_tables import table
from test_pairings import OPERANDS, write_data

PAGE = ROOT / "docs" / "texts.md"
ENTRIES = table(PAGE, "Bengio") + table(PAGE, "Johnson")
MODELS = {
    "rbm": "rows.csv --hidden 3",
    "gaussian": "rows.csv --hidden 3 --visible gaussian",
    "bm": "rows.csv --model bm --hidden 2",
    "ising": "rows.csv --model bm --hidden 0",
    "dbn": "rows.csv --model dbn --hidden 3,2",
    "words": "sentences.txt --model words --hidden 3",
}


def spans(cell):
    return cell.split("`, `")


def test_every_source_file_exists():
    names = {name for entry in ENTRIES for name in spans(entry["Source"])}

    assert [name for name in sorted(names) if not (ROOT / "src" / name).is_file()] == []


def complete(words):
    """The manual's words, with their operands and the flags that keep them short."""
    job, *rest = words.split()
    data = "sentences.txt" if "words" in rest else "rows.csv"
    if job == "train":
        return f"{words} {data} --epochs 1 --monitor none -o out"

    operands = OPERANDS[job].replace("MODEL", rest[0]).replace("DATA", data)
    if "--steps" in rest:
        operands = re.sub(r"--steps \d+", "", operands)
    return " ".join([job, operands, *rest[1:]])


def keys_in(value):
    if not isinstance(value, dict):
        return set()
    return set(value).union(*map(keys_in, value.values()))


def test_every_command_runs_and_gives_the_keys_that_its_entry_names():
    write_data("bits")
    Path("edges.csv").write_text("a,b\nb,c\n")
    for name, flags in MODELS.items():
        run("train", flags, "--epochs 1 --monitor none --threads 1 -o", name)

    for entry in ENTRIES:
        keys = {key for key in re.findall(r"`(\w+)", entry["What"]) if not key.startswith("gbs_")}
        for words in filter(None, spans(entry["Command"])):
            assert keys <= keys_in(results(complete(words), "--threads 1 --force")), words


def states(count):
    return np.array(list(itertools.product([0, 1], repeat=count)), dtype=float)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def chances(means, outcomes):
    """Of each row of `outcomes`, under independent bits with each row of `means`."""
    return np.where(outcomes[None] == 1, means[:, None], 1 - means[:, None]).prod(axis=2)


def exported(model):
    run("export", model, "-o arrays --force")
    return [np.load(f"arrays/{name}.npy") for name in ("weights", "visible_bias", "hidden_bias")]


@pytest.mark.parametrize("steps", [1, 2])
def test_a_step_of_cd_has_the_expectation_of_algorithm_1(steps):
    """One update on many copies of one row, against the sum over all paths of the chain."""
    weights = np.array([[3.0, -2.0, 2.0], [-2.0, 3.0, 2.0]])
    visible, hidden, row = np.array([-1.0, -1.0, -2.0]), np.array([-1.0, -2.0]), np.array([1, 1, 0])
    copies = 200_000
    Path("start").mkdir()
    for name, array in [("weights", weights), ("visible_bias", visible), ("hidden_bias", hidden)]:
        np.save(f"start/{name}.npy", array)
    np.save("rows.npy", np.tile(row, (copies, 1)).astype(np.uint8))

    (entry,) = (entry for entry in ENTRIES if entry.get("Place") == "Algorithm 1")
    line = entry["Command"].replace("--steps 1", f"--steps {steps}")
    line = line.replace("--batch-size 1", f"--batch-size {copies}")
    run("import start -o before")
    run(line, "rows.npy --init before --epochs 1 --learning-rate 1 --monitor none -o after")

    x, h = states(3), states(2)
    up = sigmoid(hidden + x @ weights.T)
    sweep = chances(up, h) @ chances(sigmoid(visible + h @ weights), x)
    start = (x == row).all(axis=1).astype(float)

    def expected(sweeps):
        shares = start - start @ np.linalg.matrix_power(sweep, sweeps)
        return np.concatenate([((up.T * shares) @ x).ravel(), shares @ x, shares @ up])

    change = np.concatenate(
        [
            (a - b).ravel()
            for a, b in zip(exported("after"), [weights, visible, hidden], strict=True)
        ]
    )
    tolerance = 5.5 * 0.5 / np.sqrt(copies)  # a term's deviation is at most one half
    assert np.abs(change - expected(steps)).max() < tolerance
    assert np.abs(change - expected(steps + 1)).max() > tolerance


def test_one_categorical_hidden_unit_makes_a_mixture_of_independent_bits():
    write_data("bits")
    (entry,) = (entry for entry in ENTRIES if entry["What"].startswith("a mixture"))
    run(
        entry["Command"], "rows.csv --epochs 200 --learning-rate 0.05 --l2 0 --threads 1 -o mixture"
    )
    np.savetxt("all.csv", states(3), fmt="%d", delimiter=",", header="a,b,c", comments="")
    run("score mixture all.csv -o scores.npy")

    weights, visible, hidden = exported("mixture")
    fields = visible + weights  # a row for each component
    shares = np.exp(hidden + np.logaddexp(0, fields).sum(axis=1))
    mixture = shares / shares.sum() @ chances(sigmoid(fields), states(3))

    assert np.ptp(weights) > 1
    np.testing.assert_allclose(np.exp(np.load("scores.npy")).ravel(), mixture, rtol=1e-4)
