"""Clusters that Gibbs chains cannot pass between get their true shares."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE, command, contents, results, run
from planted import SHARES, Clusters, Machine
from safetensors import safe_open

# A quarter of the default length. With one seed in 25 that is too short, and the verdict says so.
BRIEF = "--epochs 600 --learning-rate 0.02 --seed 1"
TABLES = {
    "bits": Clusters(bits=60),
    "labels": Clusters(labels=24),
    "numbers": Clusters(numbers=8),
    "mixed": Clusters(bits=8, labels=8, numbers=3),
}


def tensors(model):
    with safe_open(model, "np") as file:
        return list(file.keys())


def drawn(table, *flags):
    report = results("sample model -n 2000 --force -o drawn.csv", *flags)
    return table.read("drawn.csv"), report


@pytest.mark.parametrize(
    ("kind", "model"),
    [(kind, "rbm") for kind in TABLES] + [(kind, "auto") for kind in [*TABLES][1:]],
)
def test_samples_have_the_shares_and_the_sharpness_of_the_data(kind, model):
    table, has_chains = TABLES[kind], model == "rbm"
    rows, _ = table.rows(1000)
    holes = np.random.default_rng(2).random(rows.shape) < (0.15 if kind == "mixed" else 0)
    table.write("rows.csv", np.where(holes, np.nan, rows))
    training = results("train rows.csv -o model --model", model, BRIEF if has_chains else "")
    samples, report = drawn(table)

    assert training["trusted"] is True
    assert report["mixed"] is True
    assert report["jump_acceptance"] > 0.1 if has_chains else report["sampler"] == "exact"
    assert table.shares(samples) == pytest.approx(SHARES, abs=0.04)
    assert table.blur(samples) < 1.3 * table.blur(rows)


@pytest.fixture(scope="module")
def few_hidden(tmp_path_factory):
    """A model of the bits whose likelihood can be enumerated, and its rows."""
    folder = tmp_path_factory.mktemp("clusters")
    rows = TABLES["bits"].write(folder / "rows.csv", TABLES["bits"].rows(1000)[0])
    run("train", rows, "--hidden 12", BRIEF, "-o", folder / "model")
    return folder / "model", rows


def test_annealing_from_the_mixture_finds_the_enumerated_likelihood(few_hidden):
    exact = results("eval", *few_hidden, "--estimator exact")
    annealed = results("eval", *few_hidden, "--estimator ais")

    assert annealed["reliable"]
    assert annealed["log_z"] == pytest.approx(exact["log_z"], abs=0.06)

    # The rows come from a mixture of independent bits, a twentieth of them flipped.
    entropy = -60 * (0.05 * np.log(0.05) + 0.95 * np.log(0.95)) - SHARES @ np.log(SHARES)
    assert exact["mixture_log_likelihood"] == pytest.approx(-entropy, abs=0.5)


def test_holes_are_filled_from_each_cluster_by_its_share(few_hidden):
    table = TABLES["bits"]
    rows = np.full((600, 60), np.nan)
    rows[:, 0] = table.centres[0, 0]
    run("impute", few_hidden[0], table.write("holes.csv", rows), "--draws 1 -o filled.csv")
    expected = SHARES * np.where(table.centres[:, 0] == rows[0, 0], 0.95, 0.05)

    assert table.shares(table.read("filled.csv")) == pytest.approx(
        expected / expected.sum(), abs=0.07
    )


def test_a_clamped_label_brings_its_cluster():
    table = TABLES["bits"]
    rows, which = table.rows(1000)
    table.write("rows.csv", rows, kind=np.array(list("pqrs"))[which])
    run("train rows.csv --label kind -o model", BRIEF)

    assert table.shares(drawn(table)[0]) == pytest.approx(SHARES, abs=0.05)
    for cluster, label in enumerate("pqrs"):
        assert table.shares(drawn(table, f"--clamp kind={label}")[0])[cluster] > 0.95


def test_rows_without_clusters_get_no_mixture():
    np.save("rows.npy", np.random.default_rng(0).random((1000, 30)) < 0.3)
    run("train rows.npy --epochs 50 -o model")

    assert not [name for name in tensors("model") if "mixture" in name]


def test_without_jumps_the_shares_are_not_learnt(few_hidden):
    model, rows = few_hidden
    run("train", rows, "--hidden 12 --jumps off --monitor none", BRIEF, "-o plain")
    jumping, plain = (results("eval", each, rows)["log_likelihood"] for each in (model, "plain"))

    assert plain < jumping - 0.1


def test_a_run_that_jumps_gives_the_same_bytes_at_any_threads_and_when_resumed():
    table = TABLES["mixed"]
    rows, _ = table.rows(500)
    rows[::3, ::4] = np.nan
    line = f"train {table.write('rows.csv', rows)} --model rbm --epochs 300 --learning-rate 0.02"
    run(line, "--threads 1 -o unbroken")

    process = subprocess.Popen(command([line, "--checkpoint-seconds 0 --quiet -o model"]))
    while process.poll() is None:
        if Path("model.checkpoint").exists() and "mixture.shares" in tensors("model.checkpoint"):
            process.terminate()
            break
        time.sleep(0.001)
    process.wait(PATIENCE)

    assert "resuming after" in run(line, "--threads 2 --resume -o model").stderr
    assert contents("model") == contents("unbroken")


@pytest.mark.parametrize(
    "job", ["sample model -n 300", "sample model -n 10 --clamp c0=1", "impute model holes.csv"]
)
def test_a_model_with_the_wrong_shares_says_so(job):
    table = TABLES["bits"]
    rows, _ = table.rows(1000)
    table.write("rows.csv", rows)
    table.write("holes.csv", np.where(np.arange(60) < 30, np.nan, rows[:5]))
    run("train rows.csv --method cd --steps 1 --epochs 200 --hidden 40 -o model")

    assert "cannot be trusted" in run(job, "-o out.csv").stderr


def test_a_check_during_training_counts_a_well_that_no_row_lies_in():
    # The state of all ones outweighs that of all zeros by 120 nats, and annealing never finds it.
    machine = Machine(np.full((40, 200), 0.25), np.full(200, -5.0), np.full(40, -22.0))
    np.save("rows.npy", np.random.default_rng(0).random((300, 200)) < 0.007)
    line = "train rows.npy --epochs 1 --learning-rate 1e-9 -o model --init"

    assert results(line, machine.save())["valid_log_likelihood"] < -100


def test_chains_that_agree_in_the_lighter_well_are_not_called_mixed():
    # Every dispersed start falls to the well of zeros, though that of ones weighs as much.
    gain = np.logaddexp(0, 3) - np.logaddexp(0, -6)
    machine = Machine(np.full((6, 24), 1.5), np.full(24, -6.0), np.full(6, -4 * gain))
    done = run("sample", machine.save(), "-n 256 --sampler gibbs --steps 400 -o rows.npy --json")
    fields, chances = machine.law()

    assert 0.3 < chances[fields[:, 0] > 0].sum() < 0.7
    assert json.loads(done.stdout)["mixed"] is False
