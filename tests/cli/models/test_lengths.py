"""A run whose length is left to the command ends once learning has."""

import signal
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE, command, contents, results, run

LINE = "train rows.npy --hidden 8 --steps 1 --l2 1e-4"
FULL_LENGTH = 24_000


@pytest.fixture(autouse=True)
def _rows_with_one_factor():
    random = np.random.default_rng(0)
    chances = np.where(random.random((20_000, 1)) < 0.4, 0.65, 0.3)
    np.save("rows.npy", random.random((20_000, 14)) < chances)


def test_a_flat_run_ends_early_and_loses_nothing():
    early = results(LINE, "-o early")
    full = results(LINE, "--epochs 134 -o full")

    assert early["updates"] < 0.9 * FULL_LENGTH <= full["updates"]
    assert early["valid_log_likelihood"] == pytest.approx(full["valid_log_likelihood"], abs=0.003)


@pytest.mark.parametrize("flags", ["--l1 0.003", "--decay none"])
def test_a_schedule_that_an_early_end_would_break_runs_whole(flags):
    assert results(LINE, flags, "-o model")["updates"] >= FULL_LENGTH


def test_it_ends_at_the_same_place_however_often_it_is_stopped():
    run(LINE, "-o unbroken")

    for stops in count():
        again = "--resume" if Path("model.checkpoint").exists() else ""
        process = subprocess.Popen(command([LINE, again, "--quiet -o model"]))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1 + 0.02 * stops)
        process.terminate()
        status = process.wait(PATIENCE)
        if Path("model").exists():
            break
        assert status in (130, -signal.SIGTERM)

    assert contents("model") == contents("unbroken")
