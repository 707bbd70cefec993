"""Test errors from few and from all labels, a deep code, and the speed of fine-tuning."""

import argparse
import gzip
import hashlib
import struct
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

import common
import race
import torch_net
from common import Array, Gibbsite, Row, verdict


@dataclass(frozen=True)
class Recipe:
    labels: int | None  # None is all of them
    model: str  # an rbm learns its labels in train, and the others in finetune
    hidden: str
    target: float | None  # the test error on MNIST, in percent
    train: str = ""
    finetune: str = ""  # the net from random weights takes these too


RECIPES = {
    "1000": Recipe(1000, "dbn", "500,500", 6.35, train="", finetune=""),
    "1000-plain": Recipe(1000, "dbn", "500,500", None, train="", finetune="--self-training 0"),
    "100": Recipe(100, "dbn", "500,500", 18.3, train="", finetune=""),
    "100-plain": Recipe(100, "dbn", "500,500", None, train="", finetune="--self-training 0"),
    "dbn": Recipe(None, "dbn", "500,500", 1.25, train="", finetune=""),
    "autoencoder": Recipe(None, "autoencoder", "500,500", 1.4, train="--epochs 25", finetune=""),
    "dbm": Recipe(
        None, "dbm", "500,1000", 1.25, train="--pretrain-epochs 15 --epochs 8", finetune=""
    ),
    "dbm-long": Recipe(
        None,
        "dbm",
        "500,1000",
        1.05,
        train="--pretrain-epochs 80 --epochs 50 --steps 12 --l2 4e-5 --valid-fraction 0 "
        "--monitor none",
        finetune="--epochs 100 --valid-fraction 0",
    ),
    "discriminative": Recipe(None, "rbm", "500", 2.0, train="--generative-weight 0"),
    "hybrid": Recipe(
        None, "rbm", "1500", 1.45, train="--generative-weight 0.01 --steps 1 --epochs 40"
    ),
}
CODE = Recipe(None, "dbn", "500,250,30", None, train="--epochs 10", finetune="--epochs 20")

TIMED_HIDDEN = [500, 500]
TIMED_EPOCHS, TIMED_BATCH, TIMED_RATE = 3, 100, 0.002
TIMED_DROPOUT, TIMED_CORRUPTION = 0.3, 0.25

SIDE, CLASSES = 28, 10
IDX_PICTURES_MAGIC, IDX_LABELS_HEADER_BYTES = 0x803, 8
LOGISTIC_ITERATIONS = 100

QUICK_ROWS = 300
BRIEFLY = ("--epochs", "1", "--monitor", "none")


@dataclass(frozen=True)
class Split:
    pictures: Array  # bytes, pictures x pixels
    labels: Array
    path: Path

    def floats(self) -> Array:
        return self.pictures / np.float32(255)


def read_split(gibbsite: Gibbsite, folder: Path, name: str, most: int | None) -> Split:
    """gibbsite gets IDX, which tells it the pictures' shape and scale."""
    pictures = common.idx_pictures(folder / f"{name}-images-idx3-ubyte.gz")[:most]
    content = gzip.decompress((folder / f"{name}-labels-idx1-ubyte.gz").read_bytes())
    labels = np.frombuffer(content, np.uint8, offset=IDX_LABELS_HEADER_BYTES)[:most]

    path = gibbsite.scratch / f"{name}-images-idx3-ubyte"
    header = struct.pack(">4I", IDX_PICTURES_MAGIC, len(pictures), SIDE, SIDE)
    path.write_bytes(header + pictures.tobytes())
    return Split(pictures, labels.astype(np.int64), path)


def keep_labels(labels: Array, count: int | None) -> Array:
    """As many of each class, and -1 for the other rows. A smaller count keeps a subset."""
    if count is None:
        return labels
    order = np.random.default_rng(0).permutation(len(labels))
    kept = np.full_like(labels, -1)
    for label in range(CLASSES):
        kept[order[labels[order] == label][: count // CLASSES]] = label
    return kept


class Study:
    """A set of pictures, and the folder that keeps what was trained on it."""

    def __init__(self, gibbsite: Gibbsite, options: argparse.Namespace):
        folder = common.FASHION if options.images == "fashion" else options.data / "mnist"
        if not folder.is_dir():
            sys.exit(f"{folder} is not a folder; bench/README.md says where the pictures come from")
        most = QUICK_ROWS if options.quick else None

        self.gibbsite = gibbsite
        self.options = options
        self.train = read_split(gibbsite, folder, "train", most)
        self.test = read_split(gibbsite, folder, "t10k", most)
        self.work: Path = (options.work or gibbsite.scratch) / options.images
        if options.quick:
            self.work /= "quick"
        self.work.mkdir(parents=True, exist_ok=True)

    def label_flags(self, count: int | None) -> list[object]:
        labels = keep_labels(self.train.labels, count)
        return ["--labels", self.gibbsite.save(f"labels-{count or 'all'}", labels)]

    def fit(self, name: str, start: Path | None, *flags: object, shared: bool = False) -> Path:
        """Trains, or fine-tunes `start`, unless the folder has the result or a checkpoint of it.

        A result is known by its name, its flags and, unless it is `shared`, its start.
        """
        recipe = [flag.name if isinstance(flag, Path) else str(flag) for flag in flags]
        recipe += [start.name] if start and not shared else []
        digest = hashlib.sha256(" ".join(recipe).encode()).hexdigest()[:8]
        model = self.work / f"{name}-{digest}.safetensors"

        if not model.exists():
            command = ["finetune", start] if start else ["train"]
            quick = BRIEFLY if self.options.quick else ()
            resume = ["--resume"] if Path(f"{model}.checkpoint").exists() else []
            self.gibbsite.run(*command, self.train.path, "-o", model, *flags, *quick, *resume)
        return model

    def first_stage(self, recipe: Recipe) -> Path:
        flags: list[object] = ["--model", recipe.model, "--hidden", recipe.hidden]
        if recipe.model == "rbm":
            flags += self.label_flags(recipe.labels)
        if self.options.quick and recipe.model in ("dbm", "autoencoder"):
            flags += ["--pretrain-epochs", 1]
        return self.fit(recipe.model, None, *flags, *recipe.train.split())

    def error(self, model: Path) -> float:
        labels = self.gibbsite.save("test-labels", self.test.labels)
        results = self.gibbsite.results("eval", model, self.test.path, "--labels", labels)
        return 100 * (1 - float(results["accuracy"]))

    def logistic_error(self, count: int | None) -> float:
        kept = self.work / f"logistic-{count or 'all'}.txt"
        if not kept.exists():
            labels = keep_labels(self.train.labels, count)
            peer = LogisticRegression(max_iter=LOGISTIC_ITERATIONS)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                peer.fit(self.train.floats()[labels >= 0], labels[labels >= 0])
            kept.write_text(str(100 * (1 - peer.score(self.test.floats(), self.test.labels))))
        return float(kept.read_text())


def flags_cell(recipe: Recipe) -> str:
    train = f"--model {recipe.model} --hidden {recipe.hidden} {recipe.train}".strip()
    return f"`{train}`" + (f", then `{recipe.finetune}`" if recipe.finetune else "")


def error_row(study: Study, name: str) -> Row:
    recipe = RECIPES[name]
    flags = [*study.label_flags(recipe.labels), *recipe.finetune.split()]
    start = study.first_stage(recipe)
    error = study.error(start if recipe.model == "rbm" else study.fit("net", start, *flags))
    print(f"{name}: {error:.2f}%; its baselines follow", file=sys.stderr, flush=True)

    shape = recipe.hidden.replace(",", "x")
    scratch = study.fit(f"scratch-{shape}", start, *flags, "--from-scratch", shared=True)
    target = ""
    if recipe.target is not None and study.options.images == "mnist":
        target = verdict(f"{recipe.target}%", round(error, 2) <= recipe.target)
    return [
        *(f"{recipe.labels:,}" if recipe.labels else "all", flags_cell(recipe), f"{error:.2f}%"),
        *(target, f"{study.error(scratch):.2f}%", f"{study.logistic_error(recipe.labels):.2f}%"),
    ]


def code_rows(study: Study) -> Iterator[Row]:
    flags = ["--objective", "reconstruct", *CODE.finetune.split()]
    net = study.fit("code", study.first_stage(CODE), *flags)
    ours = study.gibbsite.results("eval", net, study.test.path)["squared_error"]

    components = int(CODE.hidden.split(",")[-1])
    peer = PCA(components, random_state=0).fit(study.train.floats())
    test = study.test.floats()
    theirs = np.square(peer.inverse_transform(peer.transform(test)) - test).sum(axis=1).mean()
    yield [flags_cell(CODE), f"{ours:.2f}", f"{theirs:.2f}", verdict("lower", ours < theirs)]


def speed_rows(study: Study) -> Iterator[Row]:
    """The time of an update does not depend on how long the stack was trained."""
    hidden = ",".join(map(str, TIMED_HIDDEN))
    stack = study.fit("timed", None, "--model", "dbn", "--hidden", hidden, *BRIEFLY)
    command = [
        *("finetune", stack, study.train.path, "-o", study.gibbsite.scratch / "timed.safetensors"),
        *(*study.label_flags(None), "--epochs", TIMED_EPOCHS, "--batch-size", TIMED_BATCH),
        *("--optimizer", "adam", "--learning-rate", TIMED_RATE, "--dropout", TIMED_DROPOUT),
        *("--corruption", TIMED_CORRUPTION, "--monitor", "none", "--valid-fraction", 0),
    ]
    pytorch = partial(
        torch_net.train,
        torch.from_numpy(study.train.floats()),
        torch.from_numpy(study.train.labels),
        TIMED_HIDDEN,
        epochs=TIMED_EPOCHS,
        batch=TIMED_BATCH,
        rate=TIMED_RATE,
        dropout=TIMED_DROPOUT,
        corruption=TIMED_CORRUPTION,
    )
    pytorch(epochs=0)  # The first optimiser imports a large part of PyTorch.

    rows = len(study.train.labels)
    work = f"{hidden} hidden, batch {TIMED_BATCH}, {TIMED_EPOCHS} x {rows:,} rows"
    contest = race.Race(work, TIMED_EPOCHS * rows, command, {"PyTorch": pytorch})
    ours, theirs = race.run(study.gibbsite, contest, study.options.repeats)
    ratio = common.speedup(ours / race.fastest(theirs), 1)
    yield [work, f"{ours:,.0f}", *race.peer_cells(theirs, ["PyTorch"]), ratio]


def main() -> None:
    parts = [*RECIPES, "code", "speed"]
    parser = common.make_parser(__doc__, parts)
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep and reuse models here")
    parser.add_argument("--images", choices=["mnist", "fashion"], default="mnist")
    common.add_repeats_flag(parser)
    common.add_quick_flag(parser)
    options = parser.parse_args()
    chosen = options.only or parts

    with common.open_gibbsite(options) as gibbsite:
        study = Study(gibbsite, options)
        notes = [race.torch_note(), f"Pictures: {options.images}", common.quick_note(options)]
        common.print_setting(gibbsite, ["scikit-learn", "torch", "numpy"], *notes)
        if names := [name for name in chosen if name in RECIPES]:
            common.print_table(
                ["Labels", "Recipe", "Test error", "Target", "From scratch", "Logistic regression"],
                (error_row(study, name) for name in names),
            )
        if "code" in chosen:
            header = ["Squared error a test row", "gibbsite", "Principal components", "Target"]
            common.print_table(header, code_rows(study))
        if "speed" in chosen:
            header = ["Rows fine-tuned a second", "gibbsite", "PyTorch (threads)", "Ratio (target)"]
            common.print_table(header, speed_rows(study))


if __name__ == "__main__":
    main()
