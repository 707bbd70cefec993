"""Model files and tables as NumPy arrays, and the formulas of nets and stacks in double precision.

A layer's values are a dictionary from each unit kind to an array of rows x slots.
"""

import csv
import itertools
import json
import math
from pathlib import Path

import numpy as np
from harness import run

# One update of plain SGD on all rows: the parameters move by the rate times the gradient.
PLAIN = (
    "--optimizer sgd --decay none --batch-size 1000000 --l2 0 --valid-fraction 0 --monitor none "
    "--force"
)
CALM = "--dropout 0 --corruption 0"
LEAST_Z = 4.75  # deviations that a right answer exceeds once in a million tries
TRIALS = 3  # of every binomial unit here, which is also what hidden ones have by default
CLASSES = ["cat", "dog", "emu"]
COLUMN_KINDS = "--column count=poisson --column score=binomial:3"

log_erfc = np.vectorize(lambda x: math.log(math.erfc(x)))
log_factorial = np.vectorize(lambda x: math.lgamma(x + 1))


def log_sum(logs, axis=-1):
    return np.logaddexp.reduce(logs, axis=axis)


def log_softmax(logs):
    return logs - log_sum(logs)[..., None]


def log_half_gaussian(theta, log_precision):
    """log of the integral of exp(theta x - precision x^2 / 2) over x > 0."""
    z = theta / np.sqrt(2 * np.exp(log_precision))
    return z**2 + log_erfc(-z) + (np.log(np.pi / 2) - log_precision) / 2


def log_normaliser(kind, theta, own):
    """A(theta) for each unit; `own(name)` gives the group's further parameters."""
    if kind == "categorical":  # each has three categories, and shares its A among them
        return np.repeat(log_sum(theta.reshape(len(theta), -1, 3)), 3, axis=1) / 3
    if kind == "gaussian":
        precision = np.exp(own("log_precision"))
        return (theta**2 / precision + np.log(2 * np.pi / precision)) / 2
    if kind == "relu":
        return log_half_gaussian(theta, own("log_precision"))
    if kind == "double-relu":
        return np.logaddexp(
            log_half_gaussian(own("gap") + theta, own("log_precision_above")),
            log_half_gaussian(own("gap") - theta, own("log_precision_below")),
        )
    if kind == "poisson":
        return np.exp(theta)
    if kind == "spin":
        return np.logaddexp(theta, -theta)
    return np.logaddexp(0, theta) * (TRIALS if kind == "binomial" else 1)


def log_measure(kind, values, own):
    """The part of minus a unit's own energy that its bias does not multiply."""
    if kind == "gaussian":
        return -np.exp(own("log_precision")) * values**2 / 2
    if kind == "poisson":
        return -log_factorial(values)
    if kind == "binomial":
        return log_factorial(TRIALS) - log_factorial(values) - log_factorial(TRIALS - values)
    return 0 * values


class Tensors(dict):
    """Parameters by name, with what can be worked out for the groups of one graph."""

    def part(self, prefix):
        return Tensors({n[len(prefix) :]: t for n, t in self.items() if n.startswith(prefix)})

    def kinds(self, layer):
        return [name.split(".")[0] for name in self.part(f"{layer}.") if name.endswith(".bias")]

    def own(self, layer, kind):
        return lambda name: self[f"{layer}.{kind}.{name}"]

    def fields(self, layer, *sources):
        """Each group's bias plus its input from some (layer, values), above it or below."""

        def weights(to, source):
            name = f"weights.{to}.{source}"
            return self[name].T if name in self else self[f"weights.{source}.{to}"]

        return {
            kind: self[f"{layer}.{kind}.bias"]
            + sum(
                np.nan_to_num(rows) @ weights(f"{layer}.{kind}", f"{source}.{other}")
                for source, values in sources
                for other, rows in values.items()
            )
            for kind in self.kinds(layer)
        }

    def means(self, layer, fields, step=1e-4):
        def mean(kind, theta):
            if kind == "categorical":
                return np.exp(theta - 3 * log_normaliser(kind, theta, None))
            ends = [log_normaliser(kind, theta + s, self.own(layer, kind)) for s in (step, -step)]
            return (ends[0] - ends[1]) / (2 * step)

        return {kind: mean(kind, theta) for kind, theta in fields.items()}

    def log_conditional(self, layer, fields, values):
        """log P(the values that are not NaN | the fields), for each row."""
        total = 0
        for kind, theta in fields.items():
            own, x = self.own(layer, kind), np.nan_to_num(values[kind])
            logs = theta * x + log_measure(kind, x, own) - log_normaliser(kind, theta, own)
            total = total + np.where(np.isnan(values[kind]), 0, logs).sum(axis=1)
        return total

    def log_weight(self, *sources):
        """Minus the free energy of an RBM, whose visible side is these (layer, values)."""
        hidden = self.fields("hidden", *sources)
        return sum(
            log_normaliser(kind, theta, self.own("hidden", kind)).sum(axis=1)
            for kind, theta in hidden.items()
        ) + sum(
            (x * self[f"{layer}.{kind}.bias"] + log_measure(kind, x, self.own(layer, kind))).sum(1)
            for layer, values in sources
            for kind, x in values.items()
        )

    def filled(self, values):
        """Each hole at its column's mean under the independent model, as a net reads it."""
        base = self.part("base.")
        biases = {kind: base[f"visible.{kind}.bias"][None] for kind in values}
        means = base.means("visible", biases)
        return {kind: np.where(np.isnan(x), means[kind], x) for kind, x in values.items()}


def layer_name(layer):
    return {0: "visible", 1: "hidden"}.get(layer, f"hidden{layer}")


class Model:
    def __init__(self, path):
        content = Path(path).read_bytes()
        start = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:start])
        texts = header.pop("__metadata__")
        self.about = {key: json.loads(text) for key, text in texts.items() if text[0] == "{"}
        self.depth = max(group["layer"] for group in self.about["structure"]["layers"])
        self.tensors = Tensors()
        for name, entry in header.items():
            cells = content[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]]
            numbers = np.frombuffer(cells, {"F32": "<f4", "F64": "<f8"}[entry["dtype"]])
            self.tensors[name] = numbers.astype(float).reshape(entry["shape"])

    def encode(self, table):
        """The visible layer's values, with NaN for holes."""
        values = {}
        for column in self.about["schema"]["columns"]:
            if column["kind"] == "ignore" or column.get("is_label"):
                continue
            cells = table[column["name"]]
            if column["kind"] == "categorical":
                slots = np.where(cells[:, None] == "", np.nan, cells[:, None] == column["labels"])
            else:
                slots = (cells[:, None] - column.get("shift", 0)) / column.get("scale", 1)
            values.setdefault(column["kind"], []).append(slots)
        return {kind: np.hstack(slots) for kind, slots in values.items()}

    def log_jacobian(self, table):
        columns = [c for c in self.about["schema"]["columns"] if c.get("kind") == "gaussian"]
        return -sum(np.log(c["scale"]) * ~np.isnan(table[c["name"]]) for c in columns)

    def climb(self, tensors, values, top):
        """A net's hidden means at a layer."""
        values = tensors.filled(values)
        for layer in range(1, top + 1):
            fields = tensors.fields(layer_name(layer), (layer_name(layer - 1), values))
            values = tensors.means(layer_name(layer), fields)
        return values

    def log_chances(self, tensors, values):
        """log P(class | row), for a classifier or a labelled RBM."""
        structure = self.about["structure"]
        if structure["model"] == "rbm":
            return log_softmax(class_log_weights(tensors, values))
        sources = [(layer_name(self.depth), self.climb(tensors, values, self.depth))]
        if structure.get("sees_input"):
            sources.append(("visible", tensors.filled(values)))
        return log_softmax(tensors.fields("label", *sources)["categorical"])

    def decode(self, tensors, code):
        """The name of an autoencoder's last layer, and that layer's fields given the code."""
        last = 2 * self.depth
        tensors = Tensors(tensors)
        for layer in range(self.depth, last):
            below, above = layer_name(layer), layer_name(layer + 1)
            for old, new in itertools.product(tensors.kinds(below), tensors.kinds(above)):
                twin = f"{layer_name(last - layer)}.{old}.{layer_name(last - layer - 1)}.{new}"
                if self.about["structure"].get("tied"):
                    tensors[f"weights.{above}.{new}.{below}.{old}"] = tensors[f"weights.{twin}"].T
            fields = tensors.fields(above, (below, code))
            code = tensors.means(above, fields)
        return layer_name(last), fields

    def log_reconstruction(self, tensors, values, fed=None):
        code = self.climb(tensors, fed or values, self.depth)
        return tensors.log_conditional(*self.decode(tensors, code), values)

    def side_by_side(self, values, layer):
        """A hidden layer's groups in the order in which transform writes them."""
        groups = self.about["structure"]["layers"]
        return np.hstack([values[group["kind"]] for group in groups if group["layer"] == layer])


def class_log_weights(tensors, values):
    rows = len(next(iter(values.values())))
    labels = [{"categorical": np.tile(one_hot, (rows, 1))} for one_hot in np.eye(len(CLASSES))]
    return np.stack([tensors.log_weight(("visible", values), ("label", y)) for y in labels], 1)


def every_state(units):
    return (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(float)


def every_row(**choices):
    """The table of all combinations."""
    columns = zip(*itertools.product(*choices.values()), strict=True)
    return {name: np.array(cells) for name, cells in zip(choices, columns, strict=True)}


def rows_of(table, chosen):
    return {name: cells[chosen] for name, cells in table.items()}


def mixed_table(rows=40, holes=0.0, seed=0):
    """Columns of six kinds, which all lean on the row's class."""
    random = np.random.default_rng(seed)
    lean = np.arange(rows) % 3
    table = {
        "bit": 1.0 * (random.random(rows) < 0.2 + 0.3 * lean),
        "size": np.round(random.normal(10 + 2 * lean, 3), 3),
        "side": np.where(random.random(rows) < 0.8 - 0.3 * lean, 1.0, -1.0),
        "tint": np.array(list("xyz"))[(lean + (random.random(rows) < 0.4)) % 3],
        "count": 1.0 * random.poisson(0.5 + 0.5 * lean),
        "score": 1.0 * random.binomial(TRIALS, 0.3 + 0.2 * lean),
        "flag": 1.0 * (random.random(rows) < 0.7 - 0.2 * lean),
        "form": random.choice(list("pqr"), rows),
    }
    for cells in table.values():
        cells[random.random(rows) < holes] = "" if cells.dtype.kind == "U" else np.nan
    return table | {"class": np.array(CLASSES)[lean]}


def without(table, *names):
    return {name: cells for name, cells in table.items() if name not in names}


def write_table(path, table):
    lines = [",".join(map(str, row)) for row in zip(*table.values(), strict=True)]
    Path(path).write_text("\n".join([",".join(table), *lines, ""]).replace("nan", ""))


def read_table(path):
    with Path(path).open(newline="") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, np.array(rows).T, strict=True))


def array_from(*words):
    run(*words, "--force -o out.npy")
    return np.load("out.npy")


def table_from(*words):
    run(*words, "--force -o out.csv")
    return read_table("out.csv")


def spread(tensors, group):
    """A group's mean variance under the independent model, or one if that is more."""
    layer, kind = group
    base = tensors.part("base.")
    if kind == "categorical":
        return 1
    bias = base[f"{layer}.{kind}.bias"][None]
    ends = [base.means(layer, {kind: bias + s}, 1e-3)[kind] for s in (1e-3, -1e-3)]
    return max(1, (ends[0] - ends[1]).mean() / 2e-3)


def gradient_between(before, after, rate, directed=True):
    """A step is in standardised units: the rate over the spread of each group that it is for.

    In a machine, the weights of a precise Gaussian unit take longer ones.
    """
    gradient = {}
    for name, tensor in before.items():
        parts = name.removeprefix("weights.").split(".")
        if parts[0].startswith(("visible", "hidden", "label")):
            groups = zip(parts[:-1:2], parts[1::2], strict=True)
            spreads = np.prod([spread(after, group) for group in groups])
            gradient[name] = (after[name] - tensor) * spreads / rate
        if name.startswith("weights.") and name.endswith("visible.gaussian") and not directed:
            gradient[name] /= np.exp(np.maximum(0, before["visible.gaussian.log_precision"]) / 2)
    return gradient


def gradient_after(updates, line, rate=0.25):
    """The model that a command reaches in some updates, and the gradient of its next one."""
    for name, epochs in [("before", updates), ("after", updates + 1)]:
        run(line, PLAIN, f"--learning-rate {rate} --epochs {epochs} -o", name)
    before, after = Model("before"), Model("after")
    directed = before.about["structure"]["model"] != "rbm"
    return before, gradient_between(before.tensors, after.tensors, rate, directed)


def assert_gradient(gradient, objective, tensors, names, tolerance=2e-5, entries=4, step=1e-3):
    """Holds some entries of each named tensor against central differences, its last among them."""
    random = np.random.default_rng(0)
    largest = 0
    for name in names:
        size = tensors[name].size
        for entry in {size - 1, *random.permutation(size)[: entries - 1]}:
            nudge = step * (np.arange(size) == entry).reshape(tensors[name].shape)
            ends = [
                objective(Tensors(tensors | {name: tensors[name] + s})) for s in (nudge, -nudge)
            ]
            slope = (ends[0] - ends[1]) / (2 * step)
            found = gradient[name].flat[entry]
            assert abs(found - slope) < tolerance, f"{name}[{entry}]: {found} for {slope}"
            largest = max(largest, abs(slope))
    assert largest > 4 * tolerance, f"slopes up to {largest} prove nothing"


def misfit(counts, chances):
    """Pearson's statistic, in deviations (Wilson and Hilferty 1931). Rare cells are pooled."""
    counts, expected = np.ravel(counts), np.ravel(chances) * np.sum(counts)
    assert math.isclose(expected.sum(), counts.sum(), rel_tol=1e-6)
    rare = expected < 5
    counts = np.append(counts[~rare], counts[rare].sum())
    expected = np.append(expected[~rare], expected[rare].sum())
    freedom = len(counts) - 1
    statistic = ((counts - expected) ** 2 / np.maximum(expected, 1)).sum()
    return ((statistic / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) / math.sqrt(2 / (9 * freedom))


def counts_among(samples, table):
    """How often each row of `table` was drawn."""
    same = [samples[name].astype(cells.dtype) == cells[:, None] for name, cells in table.items()]
    return np.all(same, axis=0).sum(axis=1)
