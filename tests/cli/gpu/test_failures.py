"""Choosing a device, what it refuses, and what its failures leave. All on the mock of CUDA."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from devices import logged, mocked, only_on_linux
from harness import INTERRUPTED, PATIENCE, USAGE, command, contents, refusal, run

pytestmark = only_on_linux

TRAIN = "train builtin:digits --hidden 20 --method pcd --steps 1 --l2 0 --monitor none"
BRIEF = f"{TRAIN} --epochs 1"
LONG = f"{TRAIN} --epochs 40 --checkpoint-seconds 0"


def test_the_version_lists_the_cards():
    lines = run("--version", env=mocked(cards=2)).stdout.splitlines()

    assert lines[1:] == ["device cuda:0 (Mock card 0)", "device cuda:1 (Mock card 1)"]


@pytest.mark.parametrize(("name", "card"), [("gpu", 0), ("cuda", 0), ("gpu:1", 1), ("cuda:2", 2)])
def test_a_name_picks_its_card(name, card):
    done = run(BRIEF, "-o model --device", name, env=mocked(cards=3, log="log"))

    assert f"cuda:{card} (Mock card {card})" in done.stderr
    assert logged("log")[-1]["card"] == card


@pytest.mark.parametrize("name", ["tpu", "cuda:", "cuda:-1", "cuda:one", "cpu:0", "gpu:1:2"])
def test_a_name_that_is_none_is_refused(name):
    assert "cuda:1" in refusal(BRIEF, "-o model --device", name, status=USAGE, env=mocked())


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("cuda", {"cards": 0}, "no CUDA-capable device"),
        ("gpu", {"cards": 0}, "no GPU is found"),
        ("opencl", {}, "OpenCL"),
        ("cuda:1", {}, "from 0 to 0"),
        ("cuda", {"memory": 100_000}, "out of memory"),
        *(
            ("cuda", {"skipped": kernel}, "self-test")
            for kernel in ["draw_bits", "multiply", "step_weights", "total_terms"]
        ),
    ],
)
def test_a_device_that_is_missing_or_unfit_is_an_error(name, settings, cause):
    assert cause in refusal(BRIEF, "-o model --device", name, env=mocked(**settings))


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--hidden 4", "by exact"),
        ("--method fpcd", "--method cd, pcd or pt"),
        ("--model bm --hidden 0 --method pseudo-likelihood", "--method cd, pcd or pt"),
        ("--model bm --hidden 3", "--hidden 0"),
        ("--model dbm --hidden 40,40", "only --model rbm"),
        ("--model dbn --hidden 40,40", "only --model rbm"),
        ("--model autoencoder", "only --model rbm"),
        ("--model table --visible ordinal", "only --model rbm"),
        ("--given c1", "only --model rbm"),
        ("--model topics", "only --model rbm"),
        ("--hidden-kind relu", "only binary hidden units"),
        ("--model rbm --visible poisson", "binary, spin, categorical and gaussian"),
        ("--model rbm --label c1", "no labels"),
    ],
)
def test_what_it_cannot_train_is_refused_before_any_work(data, flags, reason):
    line = f"train {data} {flags} --device cuda -o model"

    assert reason in refusal(line, status=USAGE, env=mocked())


def test_an_empty_name_is_no_device():
    assert "is not cpu" in refusal(BRIEF, "-o model --device=", status=USAGE)


def test_work_that_stays_on_the_cpu_is_refused_or_announced(model, data):
    line = f"sample {model} -n 3 --device cuda -o rows.csv"

    assert "samplers are" in refusal(line, "--sampler exact", status=USAGE, env=mocked())
    assert "on the CPU" in run(line, env=mocked()).stderr
    assert "on the CPU" in run("eval", model, data, "--device cuda", env=mocked()).stderr


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "model"
    run(LONG, "-o", path)
    return path


@pytest.mark.parametrize("launches", [1500, 1501, 1505, 4000])
def test_a_lost_device_leaves_a_checkpoint_that_the_cpu_resumes(unbroken, launches):
    lost = run(LONG, "--device cuda -o model", status=1, env=mocked(lost_after=launches))

    assert "cuda:0" in lost.stderr.splitlines()[-1]
    assert "--resume" in lost.stderr.splitlines()[-1]
    assert "resuming after" in run(LONG, "--resume -o model").stderr
    assert contents("model") == contents(unbroken)


@pytest.mark.parametrize(
    "job", ["sample --steps 500 -o out.csv", "eval builtin:digits --estimator ais"]
)
def test_a_lost_device_gives_no_answer(unbroken, job):
    name, flags = job.split(maxsplit=1)

    assert "cuda:0" in refusal(name, unbroken, flags, "--device cuda", env=mocked(lost_after=400))


@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_ctrl_c_keeps_a_run_that_another_device_resumes(first, second):
    line = f"{TRAIN} --epochs 150 --checkpoint-seconds 0 --quiet"
    process = subprocess.Popen(command([line, "-o model --device", first]), env=mocked())
    while not Path("model.checkpoint").exists() and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)

    assert process.wait(PATIENCE) == INTERRUPTED
    run(line, "--resume -o model --device", second, env=mocked())
    run(line, "-o unbroken")
    assert contents("model") == contents("unbroken")


def test_a_job_that_is_too_large_keeps_the_checkpoint():
    line = f"{TRAIN} --epochs 3000 --chains 20000 --jumps off --checkpoint-seconds 0 -o model"
    process = subprocess.Popen(command([line, "--quiet"]))
    while not Path("model.checkpoint").exists() and process.poll() is None:
        time.sleep(0.001)
    process.terminate()
    process.wait(PATIENCE)

    assert "fewer chains" in refusal(line, "--resume --device cuda", env=mocked(memory=8_000_000))


def test_kept_rows_give_way_to_a_job_that_needs_their_room():
    np.save("rows.npy", np.random.default_rng(0).normal(size=(8000, 100)).astype(np.float32))
    line = "train rows.npy --model rbm --hidden 2 --method cd --steps 1 --epochs 2 --l2 0"
    line += " --batch-size 1500 --monitor none"
    run(line, "-o cpu")

    for megabytes in range(7, 13):
        run(line, "--device cuda -o", megabytes, env=mocked(memory=megabytes * 10**6))
        assert contents(str(megabytes)) == contents("cpu")


def test_rows_stay_on_a_device_that_has_room_and_are_streamed_to_another():
    rows = np.random.default_rng(0).normal(size=(24_000, 100)).astype(np.float32)
    np.save("rows.npy", rows)
    line = "train rows.npy --model rbm --hidden 2 --method cd --steps 1 --epochs 4 --l2 0"
    line += " --batch-size 500 --monitor none"
    run(line, "-o cpu")
    run(line, "--device cuda -o kept", env=mocked(log="roomy"))
    run(line, "--device cuda -o streamed", env=mocked(log="small", memory=int(0.9 * rows.nbytes)))

    assert contents("kept") == contents("streamed") == contents("cpu")
    assert logged("small")[-1]["sent"] - logged("roomy")[-1]["sent"] > 2.5 * rows.nbytes


def test_a_run_that_diverges_keeps_its_last_good_state():
    line = "--optimizer sgd --learning-rate 1e6 --device cuda -o model"

    assert "last good state" in run(BRIEF, line, status=1, env=mocked()).stderr
    run("info model.checkpoint")
