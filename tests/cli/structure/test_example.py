"""The C example of a user's energy, against quadrature."""

import json
import subprocess

import pytest
from harness import PATIENCE, PROGRAM


def test_two_wells_have_their_log_z():
    done = subprocess.run(
        [PROGRAM.parent / "examples" / "wells"], capture_output=True, timeout=PATIENCE, check=True
    )
    found = json.loads(done.stdout)

    assert found["log_z"] == pytest.approx(9.374541, abs=0.05)
    assert found["reliable"]
