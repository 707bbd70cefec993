"""Signatures follow the library's option table, and prototypes its header."""

import inspect
import re

import numpy as np
import pytest
from harness import ROOT

import gibbsite
from gibbsite._library import PROTOTYPES
from gibbsite._options import OPTIONS, in_python_words, spell

# The jobs, as the option table names them, whose options each callable may have.
JOBS = {
    "__init__": "train read",
    "fit": "train",
    "evaluate": "eval",
    "score_samples": "score",
    "transform": "transform",
    "sample": "sample",
    "diagnose": "diagnose",
    "report": "report",
    "impute": "impute",
    "denoise": "denoise",
    "save": "",
    "export": "",
    "import_arrays": "import",
    "info": "info",
    "read": "read",
    "write": "write",
}
OPERANDS = {
    "self",
    "X",
    "y",
    "sample_weight",
    "n",
    "data",
    "path",
    "directory",
    "output",
    "verbose",
}

PUBLIC = [getattr(gibbsite, name) for name in gibbsite.__all__]
OWNERS = [gibbsite, *(each for each in PUBLIC if hasattr(each, "fit"))]
CALLABLES = [
    pytest.param(getattr(owner, name), JOBS[name], id=f"{owner.__name__}.{name}")
    for owner in OWNERS
    for name in JOBS
    if inspect.isfunction(getattr(owner, name, None))
]


@pytest.mark.parametrize(("function", "jobs"), CALLABLES)
def test_each_argument_is_an_option_of_its_job_with_the_same_default(function, jobs):
    for name, argument in inspect.signature(function).parameters.items():
        if name not in OPERANDS:
            default = [""] if argument.default is None else spell(name, argument.default)

            assert set(OPTIONS[name].jobs.split()) & {"all", *jobs.split()}, name
            assert default == [OPTIONS[name].default], name


def test_each_prototype_has_as_many_arguments_as_in_the_header():
    header = (ROOT / "include" / "gibbsite.h").read_text()
    declared = dict(re.findall(r"GBS_API [^;(]*?(gbs_\w+)\(([^;]*)\);", header))

    for name, (_, *arguments) in PROTOTYPES.items():
        count = 0 if declared[name] == "void" else declared[name].count(",") + 1
        assert len(arguments) == count, name


def test_values_are_spelt_as_flags_are():
    assert spell("hidden", (500, np.int64(20))) == ["500,20"]
    assert spell("l2", np.float64(1e-5)) == ["1e-05"]
    assert spell("centering", False) == ["off"]
    assert spell("header", True) == ["yes"]
    assert spell("shape", (2, 3)) == ["2x3"]
    assert spell("clamp", {"flies": True, 2: "owl"}) == ["flies=1", "2=owl"]
    assert spell("missing", "-999") == ["-999"]


def test_messages_name_arguments_and_not_flags():
    said = b"--batch-size: a--seed --nothing; add --scale 255, --column 'a=b' or --force."

    assert in_python_words(said) == (
        "batch_size: a--seed --nothing; add scale=255, column='a=b' or force=True."
    )
