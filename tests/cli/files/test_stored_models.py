"""The models and checkpoints that each release stored still open, give their scores, and resume.

The reader below knows only what docs/model-files.md says, and so checks that page too."""

import itertools
import json
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, refusal, results, run
from networks import array_from, log_factorial, log_sum, read_table, table_from
from photos import write_picture
from releases import FOLDER, UNPROMISED, entries, files, unpromised
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

FIRST = FOLDER / "0.1" / "models"
TOLERANCE = 1e-4  # the stored numbers have five decimals, and fields are sums of floats


def each_entry(name):
    """Runs a test for each `line => numbers` in the files of that name."""
    cases = [
        pytest.param(path.parent, line, np.array(numbers.split(), float), id=line[:60])
        for path in files(f"models/{name}")
        for line, numbers in (entry.split(" => ") for entry in entries(path))
    ]
    assert cases
    return pytest.mark.parametrize(("folder", "line", "expected"), cases)


def metadata(path):
    with safe_open(path, "np") as file:
        return file.metadata()


# ---- What was stored ----


@each_entry("scores.txt")
def test_a_stored_model_gives_its_numbers(folder, line, expected):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    line, _, key = line.partition(" | ")

    if line.startswith("eval"):
        found = results(line)[key or "log_z"]
    else:
        found = table_from(line)[key].astype(float) if key else array_from(line)
    np.testing.assert_allclose(np.ravel(found), expected, rtol=0, atol=TOLERANCE)


def test_every_type_is_stored():
    page = (ROOT / "docs" / "model-files.md").read_text()
    types = re.findall(r"`([\w-]+)`", re.search(r"^\| `model` \|(.*)", page, re.MULTILINE)[1])
    stored = {results("info", path)["model"] for path in files("models/*.safetensors")}

    assert stored <= set(types)
    assert not unpromised(types, stored), UNPROMISED


@pytest.mark.parametrize("folder", files("models"), ids=lambda path: path.parent.name)
def test_every_file_is_scored(folder):
    """Only Python can score a user's energy, so the release's program does that."""
    scored = {entry.split()[1] for entry in entries(folder / "scores.txt")}
    program = (folder.parent / "program.py").read_text()
    scored.update(re.findall(r'STORED / "(\S+\.safetensors)"', program))

    assert {path.name for path in folder.glob("*.safetensors")} == scored


def test_the_way_down_of_a_belief_network_is_its_own():
    """No exact score depends on it."""
    run("export", FIRST / "up-down.safetensors", "-o arrays")
    tensors = load_file(FIRST / "up-down.safetensors")
    down = np.load("arrays/generative_weights.npy")

    np.testing.assert_array_equal(down, tensors["generator.weights.hidden.binary.visible.binary"])
    assert not np.array_equal(down, np.load("arrays/weights.npy"))


def measure(model, data):
    """The first of these figures that the model has, and the sign of a change for the better."""
    found = results("eval", model, data)
    signs = {"log_likelihood": 1, "rmse": -1, "reconstruction_error": -1}
    return next((found[key], sign) for key, sign in signs.items() if key in found)


@each_entry("checkpoints.txt")
def test_a_stored_checkpoint_resumes_to_the_end(folder, line, expected):
    """A later release may draw other random numbers, so the end need only be as good."""
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    checkpoint = Path(re.search(r"--checkpoint (\S+)", line)[1])
    data = line.split()[1]
    updates, unbroken = expected
    made = int(load_file(checkpoint)["run.update"][0])
    before, sign = measure(checkpoint, data)

    done = run(line, "--resume --json -o finished")
    after, _ = measure("finished", data)

    assert re.search(rf"resuming.* {made}\b", done.stderr), done.stderr
    assert json.loads(done.stdout)["updates"] == updates
    assert not checkpoint.exists()
    assert sign * before < sign * unbroken - 0.2 < sign * after


# ---- The container ----


def checksum(tensors, texts):
    header = {"__metadata__": {key: text for key, text in texts.items() if key != "checksum"}}
    data = b""
    for name in sorted(tensors, key=lambda name: (-tensors[name].itemsize, name)):
        tensor = tensors[name]
        header[name] = {
            "dtype": f"F{8 * tensor.itemsize}",
            "shape": tensor.shape,
            "data_offsets": [len(data), len(data) + tensor.nbytes],
        }
        data += tensor.tobytes()

    text = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"crc32:{zlib.crc32(text.encode() + data):08x}"


def save_again(path, **changes):
    tensors, texts = load_file(path), metadata(path) | changes
    save_file(tensors, "again", texts | {"checksum": checksum(tensors, texts)})


def test_every_checksum_follows_the_manual():
    for path in files("models/*.safetensors"):
        assert checksum(load_file(path), metadata(path)) == metadata(path)["checksum"], path.name


def test_a_model_that_another_program_saved_again_opens():
    save_again(FIRST / "rbm.safetensors", remark="a key that gibbsite does not know")

    assert results("info again") == results("info", FIRST / "rbm.safetensors")


def test_a_picture_of_many_channels_is_no_picture():
    schema = json.loads(metadata(FIRST / "rbm.safetensors")["schema"])
    columns = sum(column.get("repeat", 1) for column in schema["columns"])
    save_again(FIRST / "rbm.safetensors", schema=json.dumps(schema | {"picture": [1, 1, columns]}))
    write_picture("dot.png", np.zeros((1, 1), np.uint8))

    assert "column" in refusal("impute again dot.png -o out.csv")


def test_a_newer_format_version_is_refused_by_name():
    run("train", FIRST / "bits.csv", "--epochs 1 -o now")
    newer = 3
    save_again("now", format_version=str(newer))
    shutil.copy(FIRST / "bits.csv", ".")

    for line in [
        "info again",
        "sample again -o out.csv",
        "train bits.csv --init again -o out",
        "train bits.csv --checkpoint again --resume -o out",
    ]:
        assert re.search(f"again: it has format version {newer},.* newer gibbsite", refusal(line))


# ---- A reader of machines ----


class Machine:
    """States are a dictionary from each group's name to an array of rows x entries."""

    def __init__(self, path):
        texts = metadata(path)
        self.tensors = {name: array.astype(float) for name, array in load_file(path).items()}
        self.layers = json.loads(texts["structure"])["layers"]
        self.columns = [
            column
            for column in json.loads(texts["schema"])["columns"]
            for _ in range(column.get("repeat", 1))
        ]
        self.hidden = [
            (f"hidden{group['layer'] if group['layer'] > 1 else ''}.{group['kind']}", group)
            for group in self.layers
            if group["layer"] > 0
            for _ in range(group["units"])
        ]
        self.visible = [
            (f"{'label' if column.get('is_label') else 'visible'}.{column['kind']}", column)
            for column in self.columns
            if column["kind"] != "ignore"
        ]

    def own_terms(self, group, x):
        def own(name):
            return self.tensors[f"{group}.{name}"]

        kind = group.split(".")[1]
        terms = own("bias") * x
        if kind in {"gaussian", "relu"}:
            terms -= np.exp(own("log_precision")) * x**2 / 2
        if kind == "double-relu":
            log_precision = np.where(x > 0, own("log_precision_above"), own("log_precision_below"))
            terms += own("gap") * abs(x) - np.exp(log_precision) * x**2 / 2
        if kind == "binomial":
            units = self.visible + self.hidden
            trials = np.array([unit["levels"] - 1 for name, unit in units if name == group])
            terms += log_factorial(trials) - log_factorial(trials - x)
        if kind in {"binomial", "poisson"}:
            terms -= log_factorial(x)
        return terms.sum(axis=-1)

    def weight_terms(self, name, states):
        _, *parts = name.split(".")
        later, earlier = states[".".join(parts[:2])], states[".".join(parts[2:])]
        weights = self.tensors[name]
        if weights.ndim == 1:  # the stored graph has bits alone, so a column is an entry
            first, second = self.tensors["graph.pairs"].astype(int).T - 1
            return (earlier[..., first] * later[..., second]) @ weights
        return (later @ weights * earlier).sum(axis=-1) / (2 if later is earlier else 1)

    def log_weights(self, visible):
        """Minus the free energy of each row."""
        states = {name: x[:, None] for name, x in visible.items()} | every_state(self.hidden)
        terms = sum(self.own_terms(group, x) for group, x in states.items())
        for name in self.tensors:
            if name.startswith("weights."):
                terms = terms + self.weight_terms(name, states)
        return log_sum(terms)

    def encode(self, table):
        return grouped(
            self.visible, [encode(column, table[column["name"]]) for _, column in self.visible]
        )


def values_of(unit):
    """Each value of a bounded unit, as a row."""
    levels = unit.get("levels", len(unit.get("labels", "01")))
    if unit["kind"] == "categorical":
        return np.eye(levels)
    return np.array([[-1.0], [1.0]]) if unit["kind"] == "spin" else np.arange(levels)[:, None]


def encode(column, cells):
    if "labels" in column:
        return values_of(column)[[column["labels"].index(cell) for cell in cells]]
    return (cells.astype(float)[:, None] - column.get("shift", 0)) / column.get("scale", 1)


def grouped(units, arrays):
    states = {}
    for (group, _), array in zip(units, arrays, strict=True):
        states[group] = np.hstack([states[group], array]) if group in states else array
    return states


def every_state(units):
    states = itertools.product(*(values_of(unit) for _, unit in units))
    return grouped(units, [np.array(values, float) for values in zip(*states, strict=True)])


def stored_scores(name):
    (entry,) = (
        entry for entry in entries(FIRST / "scores.txt") if entry.startswith(f"score {name}.safe")
    )
    return np.array(entry.split(" => ")[1].split(), float)


@pytest.mark.parametrize("name", ["rbm", "bm", "sparse", "dbm"])
def test_the_stored_scores_are_those_of_enumeration(name):
    machine = Machine(FIRST / f"{name}.safetensors")
    rows = machine.encode(read_table(FIRST / "bits.csv"))
    log_z = log_sum(machine.log_weights(every_state(machine.visible)))

    np.testing.assert_allclose(
        stored_scores(name), machine.log_weights(rows) - log_z, rtol=0, atol=TOLERANCE
    )


def test_every_kind_of_column_has_the_energy_that_the_manual_gives():
    path = FIRST / "visible-kinds.safetensors"
    machine = Machine(path)
    log_z = results("eval", path, FIRST / "kinds.csv")["log_z"]
    continuous = {"gaussian", "relu", "double-relu"}
    stretch = sum(np.log(c.get("scale", 1)) for c in machine.columns if c["kind"] in continuous)
    log_weights = machine.log_weights(machine.encode(read_table(FIRST / "kinds.csv")))

    np.testing.assert_allclose(
        stored_scores("visible-kinds"), log_weights - log_z - stretch, rtol=0, atol=TOLERANCE
    )
