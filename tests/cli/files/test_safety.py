"""Accidents lose no work and no input, and outputs hold nothing private."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import (
    FAILED,
    INTERRUPTED,
    IS_SANITIZED,
    PATIENCE,
    USAGE,
    command,
    refusal,
    results,
    run,
)


@pytest.mark.parametrize("output", ["-o link", "-o m --checkpoint link"])
@pytest.mark.parametrize("flag", ["--valid", "--labels", "--weights", "--model bm --graph"])
def test_training_writes_over_no_input_under_any_name(data, flag, output):
    Path("side.csv").write_text("1\n0\n" * 100)
    os.link("side.csv", "link")

    assert "written over" in refusal("train", data, flag, "side.csv --force", output, status=USAGE)


def test_an_output_replaces_only_the_input_that_it_renews(data, model):
    Path("m").write_bytes(model.read_bytes())
    Path("rows.csv").write_bytes(data.read_bytes())
    Path("link.csv").symlink_to("m")
    for line in [
        "score m rows.csv -o rows.csv",
        "report m rows.csv -o rows.csv",
        "sample m -o link.csv",
        "impute m rows.csv -o link.csv",
        "train rows.csv --init m --checkpoint m -o other",
    ]:
        assert "written over" in refusal(line, "--force", status=USAGE)

    run("train rows.csv --init m --epochs 1 -o m --force")
    run("impute m rows.csv -o rows.csv --force")
    assert Path("rows.csv").read_bytes() == data.read_bytes()


def start(*words, **how):
    """Returns once the command has said its first line, and so has loaded its inputs."""
    process = subprocess.Popen(command(words), stderr=subprocess.PIPE, encoding="utf-8", **how)
    process.stderr.readline()
    return process


def test_many_draws_stop_at_a_signal_and_leave_no_file(model, bits):
    np.save("holes.npy", np.where(np.arange(12) < 6, np.nan, bits[:4]))
    process = start("impute", model, "holes.npy --draws 1000000 --separator tab -o out.csv")
    process.send_signal(signal.SIGINT)

    assert process.wait(PATIENCE) == INTERRUPTED
    assert [path.name for path in Path().iterdir()] == ["holes.npy"]


def test_a_hangup_saves_the_run_unless_it_is_ignored(data):
    def inherit(action):
        return lambda: signal.signal(signal.SIGHUP, action)

    process = start("train", data, "--epochs 10000000 -o m", preexec_fn=inherit(signal.SIG_DFL))
    process.send_signal(signal.SIGHUP)
    assert process.wait(PATIENCE) == INTERRUPTED
    assert results("info m.checkpoint")["model"] == "rbm"

    process = start("train", data, "--epochs 500 -o other", preexec_fn=inherit(signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("kind", ["gaussian", "categorical"])
def test_a_mapped_file_that_is_cut_short_is_named(kind):
    np.save("large.npy", np.resize(np.eye(7, 64, dtype=np.uint8) + 1, (1 << 20, 64)))
    process = start("train large.npy --hidden 4 --epochs 10000 --monitor none -o m --visible", kind)
    os.truncate("large.npy", 4096)

    assert "large.npy: was cut short" in process.stderr.read()
    assert process.wait(PATIENCE) == FAILED
    assert [path.name for path in Path().iterdir()] == ["large.npy"]


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("Customer ID", "secret{}"),
        ("Patient Name", "secret{}"),
        ("PATIENTID", "secret{}"),
        ("who", "secret{:04}"),
        ("contact", "secret{}@example.org"),
    ],
)
def test_ids_that_repeat_reach_neither_model_nor_report(name, spelling):
    rows = [f"{spelling.format(row % 8)},{row % 2},{row % 5}\n" for row in range(80)]
    Path("rows.csv").write_text(f"{name},bit,count\n" + "".join(rows))

    assert f"set aside: {name} (ids)" in run("train rows.csv --epochs 5 --quiet -o m").stderr
    run("report m rows.csv -o page.html --steps 5 --ais-steps 10")
    assert b"secret" not in Path("m").read_bytes() + Path("page.html").read_bytes()


@pytest.mark.parametrize("kind", ["rbm", "autoencoder"])
def test_a_report_holds_rows_only_if_asked(kind):
    rows = np.random.default_rng(0).integers(100000, 999999, (30, 2))
    np.savetxt("rows.csv", rows, "%d", ",", header="a,b", comments="")
    run("train rows.csv --epochs 5 --hidden 2 -o m --model", kind)

    for flag, expected in [("", 0), ("--show-rows", 6)]:
        run("report m rows.csv -o page.html --force", flag)
        page = Path("page.html").read_text()
        assert sum(f"<td>{one}</td><td>{other}</td>" in page for one, other in rows) == expected


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs more address space than any cap")
@pytest.mark.parametrize("cap", [1 << 30, 2 << 30])
def test_the_estimate_of_memory_is_the_whole_jobs_whatever_the_cap(cap):
    """No one block of this run, at 0.4 GB, is over either cap."""
    np.save("rows.npy", np.eye(10, 1000, dtype=np.uint8))

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    done = run("train rows.npy --hidden 100000 -o m", status=FAILED, preexec_fn=limit)
    assert "needs at least 3.2 GB" in done.stderr
