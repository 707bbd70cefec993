"""`device=` on the estimators. Only a fresh interpreter can be given the mock of CUDA."""

import subprocess
import sys

import pytest
from devices import mocked, only_on_linux

import gibbsite

pytestmark = only_on_linux

PROGRAM = """
import os
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import gibbsite

rows = np.random.default_rng(0).random((200, 40)) < 0.3
host = gibbsite.RBM(hidden=30, epochs=3, monitor="none").fit(rows)
card = gibbsite.RBM(hidden=30, epochs=3, monitor="none", device="gpu").fit(rows)
assert (host.components_ == card.components_).all()
assert (host.sample(5, steps=9, chains=40) == card.sample(5, steps=9, chains=40)).all()
assert (host.partial_fit(rows).components_ == card.partial_fit(rows).components_).all()
with ThreadPoolExecutor(1) as pool:
    assert (host.transform(rows) == pool.submit(card.transform, rows).result()).all()

if os.fork() == 0:
    try:
        card.transform(rows)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


def test_a_device_gives_the_cpus_answers_and_refuses_a_forked_child():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=mocked(), capture_output=True, text=True, check=False
    )

    assert done.returncode == 0, done.stderr
    assert "after a fork" in done.stdout


def test_a_missing_device_is_an_error():
    with pytest.raises(RuntimeError, match="opencl"):
        gibbsite.RBM(hidden=30, device="opencl").fit([[0, 1], [1, 0]])
