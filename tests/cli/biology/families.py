"""Small alignments, and the files of `cases`. plmc made toy.model from toy.a2m."""

import csv
from pathlib import Path

import numpy as np
from harness import run

CASES = Path(__file__).parent / "cases"
PROTEIN, RNA = "ACDEFGHIKLMNPQRSTVWY-", "ACGU-"
POTTS = "--model bm --hidden 0 --method pseudo-likelihood"


def table(*words):
    return list(csv.DictReader(run(*words, "-o -").stdout.splitlines()))


def scores(model, data, *flags):
    run("score", model, data, *flags, "--force -o scores.npy")
    return np.load("scores.npy").ravel()


def write_family(rows, letters=RNA, path="family.fasta"):
    lines = (f">s{n}\n{''.join(letters[k] for k in row)}\n" for n, row in enumerate(rows))
    Path(path).write_text("".join(lines))
    return path


def read_family(path, letters=RNA):
    records = Path(path).read_text().split(">")[1:]
    return np.array([[letters.index(x) for x in "".join(one.splitlines()[1:])] for one in records])


def chained_rows(count, length, letters=5):
    """Each letter mostly follows from the one before."""
    random = np.random.default_rng(0)
    steps = np.where(
        random.random((count, length)) < 0.5, 1, random.integers(0, letters, (count, length))
    )
    steps[:, 0] = random.integers(0, letters, count)
    return steps.cumsum(1) % letters


def identities(rows, others):
    return (rows[:, None] == others).mean(2)


def weights_of(rows):
    return 1 / (identities(rows, rows) >= 0.8).sum(1)


def arrays_of(model):
    run("export", model, "--force -o arrays")
    return np.load("arrays/visible_bias.npy").astype(float), np.load("arrays/visible_couplings.npy")
