"""The devices under test: a mock of CUDA, and PoCL; or those that GIBBSITE_DEVICES lists."""

import json
import os
import sys
from pathlib import Path

import pytest
from harness import BUILD, IS_SANITIZED, VENDORS

REAL = os.environ.get("GIBBSITE_DEVICES", "").split()
DEVICES = REAL or ["cuda"] + ["opencl"] * (not IS_SANITIZED)

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the mock is Linux's")


def mocked(libraries=("cuda", "nvrtc"), **settings):
    """The environment of the mock, whose source lists the settings."""
    path = ":".join(str(BUILD / "mock" / name) for name in libraries)
    chosen = {f"MOCK_{name.upper()}": str(value) for name, value in settings.items()}
    return os.environ | {"LD_LIBRARY_PATH": path} | chosen


def environment_of(device):
    if device == "cuda" and not REAL:
        return mocked()
    return os.environ | {"OCL_ICD_VENDORS": VENDORS or "/etc/OpenCL/vendors"}


def logged(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]
