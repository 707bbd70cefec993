"""Whole commands give the CPU's results on each device."""

from pathlib import Path

import numpy as np
import pytest
from devices import DEVICES, environment_of, only_on_linux
from harness import ROOT, contents, results, run
from manual import follow
from planted import Clusters
from safetensors.numpy import load_file

pytestmark = [only_on_linux, pytest.mark.parametrize("device", DEVICES)]

BRIEF = "--epochs 2 --batch-size 23 --l2 1e-3 --monitor none"
PAIRWISE = "--model bm --hidden 0"


def on_both(device, line, output=None):
    """The results on the CPU and on the device. They write cpu and device, with that ending."""
    return [
        results(
            line,
            f"--device {name}",
            f"-o {label}{output}" if output is not None else "",
            "--force",
            env=environment_of(device),
        )
        for label, name in [("cpu", "cpu"), ("device", device)]
    ]


def assert_same_weights():
    ours, theirs = load_file("cpu"), load_file("device")

    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name].tobytes() != theirs[name].tobytes()] == []


def write(kind, rows=70, columns=67):
    random = np.random.default_rng(0)
    shape = (rows, columns)
    if kind in {"mixed", "holes"}:
        table = Clusters(bits=9, labels=7, numbers=3)
        cells = table.rows(rows)[0]
        holes = random.random(cells.shape) < (0.1 if kind == "holes" else 0)
        return table.write("rows.csv", np.where(holes, np.nan, cells)) + " --model rbm"
    cells = {
        "binary": random.random(shape) < 0.3,
        "greys": random.random(shape),
        "spin": random.choice([-1, 1], shape),
        "categorical": random.integers(5, size=(rows, columns // 4)),
        "gaussian": random.normal(size=shape) * random.random(columns),
    }[kind]
    np.save("rows.npy", cells)
    return f"rows.npy --visible {kind.replace('greys', 'binary')}"


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("binary", "--hidden 515 --method pcd --chains 19 --steps 3 --learning-rate 0.2"),
        ("binary", "--hidden 515 --method pcd --steps 1 --chains 5 --learning-rate 9"),
        ("binary", "--hidden 515 --method pcd --steps 1 --chains 5 --rounding off --sparsity 0.1"),
        ("binary", "--hidden 33 --method pt --rungs 3 --chains 7"),
        ("binary", "--hidden 515 --method cd --steps 2 --optimizer sgd --centering off --l2 0"),
        ("greys", "--hidden 515 --method cd --steps 1"),
        ("greys", "--hidden 515 --method cd --steps 1 --binarize none"),
        ("spin", "--hidden 515 --method pcd --steps 2 --chains 5"),
        ("categorical", "--model rbm --hidden 515 --method pcd --steps 2 --chains 5"),
        ("gaussian", "--model rbm --hidden 515 --method cd --steps 2"),
        ("mixed", "--hidden 17 --method pcd --l1 0.01"),
        ("holes", "--hidden 17 --method pcd"),
        ("binary", f"{PAIRWISE} --method cd --steps 2"),
        ("spin", f"{PAIRWISE} --method pt --rungs 3 --chains 5"),
        ("categorical", f"{PAIRWISE} --method pcd --steps 2 --scan random"),
    ],
)
def test_training_gives_the_same_file(device, kind, flags):
    on_both(device, f"train {write(kind)} {BRIEF} {flags}", "")

    assert contents("cpu") == contents("device")


def test_a_batch_of_over_a_thousand_rows_gives_the_same_file(device):
    np.save("rows.npy", np.random.default_rng(0).random((1100, 65)) < 0.97)
    flags = "--hidden 500 --method cd --steps 1 --batch-size 1100"
    on_both(device, f"train rows.npy {BRIEF} {flags}", "")

    assert contents("cpu") == contents("device")


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (Clusters(bits=40), "--hidden 24"),
        (Clusters(bits=8, labels=8, numbers=3), "--model rbm --hidden 24"),
        (Clusters(labels=16), PAIRWISE),
    ],
)
def test_a_run_that_jumps_and_its_model_give_the_same_results(device, table, flags):
    table.write("rows.csv", table.rows(400)[0])
    brief = "--method pcd --epochs 260 --steps 2 --chains 50 --learning-rate 0.03 --l2 1e-3"
    on_both(device, f"train rows.csv {brief} --valid-fraction 0 --monitor none {flags}", "")

    assert_same_weights()
    assert "mixture.shares" in load_file("device")

    drawn = on_both(device, "sample cpu -n 40 --steps 30 --clamp c0=" + first_cell(), ".csv")
    assert contents("cpu.csv") == contents("device.csv")
    assert drawn[1]["jump_acceptance"] == pytest.approx(drawn[0]["jump_acceptance"])

    ours, theirs = on_both(device, "eval cpu rows.csv --estimator ais --ais-steps 60")
    assert theirs["log_z"] == pytest.approx(ours["log_z"], abs=1e-6)
    assert theirs["reverse_log_likelihood"] == pytest.approx(
        ours["reverse_log_likelihood"], abs=1e-6
    )


def first_cell():
    return Path("rows.csv").read_text().splitlines()[1].split(",")[0]


def test_a_monitored_run_keeps_the_same_model_and_comes_to_the_same_verdict(device):
    line = f"train {write('binary', 300, 30)} --hidden 28 --method pcd --epochs 2 --steps 1"
    ours, theirs = on_both(device, line, "")

    assert_same_weights()
    assert theirs["valid_log_likelihood"] == pytest.approx(ours["valid_log_likelihood"], abs=1e-6)
    assert theirs["verdict"] == ours["verdict"]


@pytest.mark.parametrize(
    ("kind", "flags"),
    [("binary", "--hidden 515"), ("holes", "--hidden 30"), ("spin", PAIRWISE)],
)
def test_a_model_gives_the_same_answers(device, kind, flags):
    rows = write(kind, 300)
    run(f"train {rows} {BRIEF} --method cd --steps 1 {flags} -o model")
    rows = rows.split()[0]

    for line in [
        "sample model -n 70 --chains 33 --steps 9",
        "sample model -n 3 --sampler anneal --steps 9",
        *(["sample model -n 3 --sampler tempering --rungs 3 --steps 9"] * (kind != "binary")),
        *([f"transform model {rows}"] * (kind != "spin")),
    ]:
        on_both(device, line, ".csv")
        assert contents("cpu.csv") == contents("device.csv"), line

    on_both(device, f"score model {rows} --estimator ais --ais-steps 20 --ais-chains 7", ".npy")
    assert np.load("device.npy") == pytest.approx(np.load("cpu.npy"), abs=1e-6)


def test_the_commands_of_the_manual_run(device):
    page = (ROOT / "docs" / "hardware.md").read_text().replace("4096", "64")
    follow(
        page.replace("--device gpu", f"--device {device}"),
        wanted=lambda block: "--device" in block,
        environment=environment_of(device),
    )

    assert np.load("samples.npy").shape == (64, 16)
