"""Signatures follow the library's option table, and prototypes its header."""

import inspect
import re

import numpy as np
import pytest
from harness import ROOT

import gibbsite
from gibbsite._library import PROTOTYPES
from gibbsite._messages import in_python_words
from gibbsite._options import OPTIONS, is_option_of, spell
from gibbsite._parameters import RBMOrTable

# The jobs, as the option table names them, whose options each callable may have.
JOBS = {
    "__init__": "train read",
    "fit": "train",
    "partial_fit": "train",
    "finetune": "finetune",
    "evaluate": "eval",
    "score_samples": "score",
    "transform": "transform",
    "predict": "predict",
    "predict_proba": "predict",
    "neighbors": "neighbors",
    "recommend": "recommend",
    "couplings": "couplings",
    "mutations": "mutations",
    "sample": "sample",
    "diagnose": "diagnose",
    "report": "report",
    "impute": "impute",
    "denoise": "denoise",
    "save": "save",
    "export": "export",
    "import_arrays": "import",
    "info": "info",
    "read": "read",
    "write": "write",
}
OPERANDS = {"self", "X", "y", "sample_weight", "n", "word", "path", "output", "classes"}
ENERGY = {"energy", "columns", "visible", "levels", "parameters"}  # `gbs_energy` has these
ENERGY |= {"parameter_gradient", "row_gradient"}
NO_OPTIONS = {"verbose", "random_state", "contamination"}
STANDS_FOR = {"y": "labels", "sample_weight": "weights"}

# Options that suit a kind of model, and that a class of that kind leaves out.
LABELS = {"labels", "valid_labels", "label_loss", "generative_weight"}  # it is no classifier
ESTIMATES = {"estimator", "ais_steps", "ais_chains"}
COLUMNS = {
    "binarize",
    "column",
    "dates",
    "identity",
    "keep_totals",
    "label",
    "not_missing",
    "scale",
}
WEIGHTS = {"centering", "jumps", "positive_phase", "rounding", "target_pearson"}
WEIGHTS |= {"sparsity", "sparsity_cost"}
LEFT_OUT = {
    "RBM.fit": LABELS,
    "RBMImputer.fit": LABELS,
    "RBMOutlierDetector.fit": LABELS,
    "RBMRegressor.fit": LABELS | {"valid"},  # which would need targets of its own
    "RBMImputer.transform": {"layer"},  # it imputes
    "Autoencoder.score_samples": {"quantity", "percentile", "explain"} | ESTIMATES,  # no energy
    "SparseCoding.score_samples": {"quantity", "percentile", "explain"} | ESTIMATES,
    "EnergyModel.fit": COLUMNS | WEIGHTS,  # it takes rows as they are, and has no couplings
    "EnergyModel.sample": {"keep_blanks"},
    "EnergyModel.diagnose": {"label", "valid"},  # it judges only the mixing
    "RBMOutlierDetector.score_samples": {"quantity", "percentile", "explain"} | ESTIMATES,
    "RBMOutlierDetector.predict": {"probabilities"},
    "RBMRegressor.predict": {"probabilities"},
    "WordRBM.sample": {"steps"},  # each word is drawn exactly
    "ConditionalRBM.sample": {"temperature", "keep_blanks"},  # which it refuses
    "RatingsRBM.predict": {"top"},  # which is for its lists
    "RatingsRBM.evaluate": ESTIMATES,  # it has no log Z
    "RatingsRBM.score_samples": {"quantity", "percentile", "explain"} | ESTIMATES,
    "RatingsRBM.report": {"valid", "show_rows"} | ESTIMATES,
    "PatchModel.evaluate": ESTIMATES,  # it is exact
    "PatchModel.score_samples": {"quantity", "percentile", "explain"} | ESTIMATES,
    "PatchModel.sample": {"temperature"},  # which it refuses, as it does the next two
    "PatchModel.impute": {"draws"},
    "PatchModel.denoise": {"column_noise"},
    "DBNClassifier.predict_proba": {"probabilities"},
    "RBMClassifier.predict_proba": {"probabilities"},
}

PUBLIC = [getattr(gibbsite, name) for name in gibbsite.__all__]
CLASSES = [each for each in PUBLIC if hasattr(each, "_kind")]
CALLABLES = [
    pytest.param(owner, name, id=f"{owner.__name__}.{name}")
    for owner in [gibbsite, *CLASSES]
    for name in JOBS
    if inspect.isfunction(getattr(owner, name, None))
]


def jobs_of(owner, name):
    both = owner is gibbsite.DBNClassifier and name == "__init__"
    return {*JOBS[name].split(), *(["finetune"] if both else [])}


def options_in(*functions):
    names = {name for function in functions for name in inspect.signature(function).parameters}
    return {STANDS_FOR.get(name, name) for name in names}


def options_of(job):
    return {name for name, option in OPTIONS.items() if job in option.jobs.split()}


def heeded(job, kind):
    """The device is the estimator's own, like the threads."""
    return {name for name in options_of(job) if is_option_of(job, kind, name)} - {"device"}


@pytest.mark.parametrize(("owner", "name"), CALLABLES)
def test_each_argument_is_an_option_of_its_job_with_the_same_default(owner, name):
    for key, argument in inspect.signature(getattr(owner, name)).parameters.items():
        if key not in OPERANDS | NO_OPTIONS | (ENERGY if owner is gibbsite.EnergyModel else set()):
            default = [""] if argument.default is None else spell(key, argument.default)

            assert set(OPTIONS[key].jobs.split()) & {"all", *jobs_of(owner, name)}, key
            assert default == [OPTIONS[key].default], key


@pytest.mark.parametrize("owner", CLASSES)
def test_a_class_has_just_the_options_of_training_that_its_model_heeds(owner):
    wanted = heeded("train", owner._kind)
    if owner is gibbsite.DBNClassifier:
        wanted = heeded("train", "dbn") | heeded("finetune", "classifier") | {"pretrain_epochs"}
    wanted -= {"model", "objective"} | LEFT_OUT.get(f"{owner.__name__}.fit", set())
    wanted |= {"model"} if issubclass(owner, RBMOrTable) else set()
    ignored = set() if hasattr(owner, "predict_proba") else {"labels"}  # as `y` is
    of_training = (options_of("train") | options_of("finetune")) - {"device"}

    assert options_in(owner, owner.fit) & of_training - ignored == wanted


@pytest.mark.parametrize(("owner", "name"), CALLABLES)
def test_each_option_of_a_job_is_an_argument(owner, name):
    if owner is gibbsite or name == "finetune":
        wanted = options_of(JOBS[name])
    elif name in {"__init__", "fit", "partial_fit", "info"}:
        wanted = {"seed", "threads", "device"} if name == "__init__" else set()
    else:
        wanted = heeded(JOBS[name], owner._kind) - LEFT_OUT.get(f"{owner.__name__}.{name}", set())
    if name == "evaluate" and not hasattr(owner, "predict_proba"):
        wanted -= {"label", "labels"}

    assert wanted <= options_in(getattr(owner, name))


def test_each_job_of_the_option_table_has_a_callable():
    jobs = {job for option in OPTIONS.values() for job in option.jobs.split()}

    assert jobs - {"all"} <= {job for each in JOBS.values() for job in each.split()}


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


def test_messages_give_a_choice_as_its_argument():
    said = b"--sampler has no use; try --sampler gibbs --steps 9, or --method ptt, --force to go"

    assert in_python_words(said) == (
        "sampler has no use; try sampler='gibbs' steps=9, or method='ptt', force=True to go"
    )
