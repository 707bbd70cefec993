"""One seed gives one result: at any thread count, and across an interruption."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import INTERRUPTED, PATIENCE, command, contents, refusal, results, run

# A checkpoint is due at every chance, so the first one shows that the run is under way.
LONG_RUN = "train builtin:digits --hidden 20 --epochs 150 --monitor none"
EAGER = "--checkpoint-seconds 0"


def start(*words, **how):
    return subprocess.Popen(command(words), stderr=subprocess.PIPE, encoding="utf-8", **how)


def stop(process, signal_number):
    """Sends the signal, and gives what the process said before it ended as interrupted."""
    process.send_signal(signal_number)
    assert process.wait(PATIENCE) == INTERRUPTED
    return process.communicate()[1]


def interrupt_training(signal_number=signal.SIGINT):
    process = start(LONG_RUN, EAGER, "-o model")
    while not Path("model.checkpoint").exists() and process.poll() is None:
        time.sleep(0.001)
    return stop(process, signal_number)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "model"
    run(LONG_RUN, "-o", path)
    return path


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_resumed_run_ends_in_the_bytes_of_an_unbroken_one(unbroken, signal_number):
    assert "--resume" in interrupt_training(signal_number)
    assert list(Path().iterdir()) == [Path("model.checkpoint")]

    run(LONG_RUN, "--resume -o model")

    assert contents("model") == contents(unbroken)
    assert list(Path().iterdir()) == [Path("model")]


def test_a_checkpoint_is_kept_from_other_data_other_options_and_a_forgotten_resume():
    interrupt_training()
    kept = contents("model.checkpoint")

    for line in [f"{LONG_RUN} --seed 1", LONG_RUN.replace("digits", "bars-and-stripes")]:
        assert subprocess.run(command([line, "--resume -o model"]), check=False).returncode in {
            1,
            2,
        }
    assert "--resume" in refusal(LONG_RUN, "-o model")
    assert contents("model.checkpoint") == kept


def test_ctrl_c_ends_a_wait_for_input():
    os.mkfifo("slow.csv")
    process = start("train slow.csv -o model")

    with Path("slow.csv").open("w"):  # returns once the command has opened its end
        assert "interrupted" in stop(process, signal.SIGINT)
    assert list(Path().iterdir()) == [Path("slow.csv")]


@pytest.mark.parametrize(
    "line",
    [
        "train builtin:digits --hidden 150 --epochs 3 --method pcd -o out.npy",
        "train builtin:digits --hidden 70 --epochs 3 --method cd --optimizer sgd -o out.npy",
        "sample model -n 300 --steps 20 -o out.npy",
        "score model builtin:digits --estimator ais --ais-steps 50 -o out.npy",
        "transform model builtin:digits -o out.npy",
        "impute model holes.npy -o out.npy",
        "impute model holes.npy --draws 2 -o out.npy",
        "denoise model holes.npy --noise 0.1 -o out.npy",
    ],
)
def test_one_two_and_three_threads_write_the_same_bytes(unbroken, line):
    Path("model").symlink_to(unbroken)
    np.save("holes.npy", np.random.default_rng(0).choice([0, 1, np.nan], (40, 64)))
    written = set()

    for threads in [1, 2, 3]:
        run(line, f"--threads {threads} --force")
        written.add(contents("out.npy"))
    assert len(written) == 1


def test_another_seed_gives_another_model(data):
    for seed in [0, 1]:
        run("train", data, f"--hidden 3 --epochs 2 --seed {seed} -o model{seed}")

    assert results("eval model0", data)["log_z"] != results("eval model1", data)["log_z"]


def test_bytes_that_are_added_to_floats_give_one_result_in_every_way_of_adding():
    """The small coupling stays in floats, and the large one sends to the same layer."""
    np.save("rows.npy", np.random.default_rng(0).random((300, 20)) < 0.5)
    line = "train rows.npy --model dbm --hidden 100,900 --epochs 1 --monitor none"
    run(line, "-o fastest")
    run(line, "-o listed", env=os.environ | {"GIBBSITE_KERNELS": "avx2"})

    assert contents("fastest") == contents("listed")
