"""Runs the built command as a user would, in the current folder."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GIBBSITE_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "gibbsite"
IS_SANITIZED = "GIBBSITE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()

FAILED, USAGE, INTERRUPTED = 1, 2, 130
PATIENCE = 480 if IS_SANITIZED else 120  # seconds; it only keeps a hang from lasting for ever

# A sanitizer's finding must not pass for an ordinary failure, whose status is also 1.
os.environ["ASAN_OPTIONS"] = "exitcode=99:allocator_may_return_null=1"
os.environ["UBSAN_OPTIONS"] = "exitcode=99:print_stacktrace=1"

# Only the tests of devices are to load OpenCL's drivers, which are slow to start and leak.
VENDORS = os.environ.setdefault("GIBBSITE_VENDORS", os.environ.get("OCL_ICD_VENDORS", ""))
os.environ["OCL_ICD_VENDORS"] = os.devnull


def command(words):
    """Text is split at its spaces, and a path stays whole."""
    parts = [word.split() if isinstance(word, str) else [word] for word in words]
    return [PROGRAM, *(str(word) for part in parts for word in part)]


def run(*words, status=0, **how):
    if "input" not in how:
        how["stdin"] = subprocess.DEVNULL
    done = subprocess.run(
        command(words), capture_output=True, encoding="utf-8", timeout=PATIENCE, **how
    )
    assert done.returncode == status, done.stderr
    return done


def results(*words, **how):
    """The one object that the command prints under --json."""
    printed = json.loads(run(*words, "--json", **how).stdout)
    assert isinstance(printed, dict)
    return printed


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(*words, status=FAILED, **how):
    """The one line with which the command fails, having changed no file."""
    before = snapshot()
    done = run(*words, "--quiet", status=status, **how)

    assert snapshot() == before
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def contents(name):
    return Path(name).read_bytes()
