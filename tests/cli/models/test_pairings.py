"""Every model with every method and every command does what pairings.md says."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import FAILED, PATIENCE, ROOT, USAGE, command, run
from manual_tables import table

PAGE = Path(__file__).with_name("pairings.md")
MODELS = {row["Model"]: row["Made by"] for row in table(PAGE, "Models")}
METHODS = table(PAGE, "Methods")
COMMANDS = table(PAGE, "Commands")
REASONS = {f"no ({row['N']})": row["The message has"] for row in table(PAGE, "Reasons")}
TABLES = ["bits", "numbers", "mixed", "holes"]
OWN_DATA = {
    "words": "sentences.txt",
    "topics": "sentences.txt",
    "ratings": "ratings.csv",
    "patches": "pictures.npy",
    "convolutional": "pictures.npy",
    "sparse-coding": "pictures.npy",
}
ROWS = 12

# What each command needs beside the manual's flags. Chains and runs are as short as they may be.
OPERANDS = {
    "train": "MODEL DATA --epochs 1 -o out",
    "eval": "MODEL DATA --ais-steps 4 --ais-chains 4",
    "score": "MODEL DATA --ais-steps 4 --ais-chains 4 -o out.csv",
    "transform": "MODEL DATA -o out.csv",
    "sample": "MODEL -n 3 --steps 4 --rungs 2 -o out.csv",
    "impute": "MODEL DATA --steps 4 -o out.csv",
    "denoise": "MODEL DATA --steps 4 -o out.csv",
    "finetune": "MODEL DATA --epochs 1 -o out",
    "predict": "MODEL DATA -o out.csv",
    "recommend": "MODEL -o out.csv",
    "couplings": "MODEL -o out.csv",
    "mutations": "MODEL DATA -o out.csv",
    "neighbors": "MODEL cat",
    "diagnose": "MODEL DATA --steps 4 --rungs 2",
    "report": "MODEL DATA --steps 4 --rungs 2 --ais-steps 4 --ais-chains 4 -o out.html",
    "info": "MODEL",
    "export": "MODEL",
    "import": "exported -o out",
}


def tables_of(row):
    return TABLES if row["Data"] == "any" else row["Data"].split(", ")


def write_data(name):
    """Two clusters in three columns, their labels, and a few sentences, ratings and pictures."""
    random = np.random.default_rng(0)
    labels = np.arange(ROWS) % 2
    bits = (labels[:, None] ^ (random.random((ROWS, 3)) < 0.2)).astype(str)
    numbers = (2 * labels[:, None] + random.normal(size=(ROWS, 3))).round(2).astype(str)
    cells = {
        "bits": bits,
        "numbers": numbers,
        "mixed": zip(
            bits[:, 0], numbers[:, 1], ["red", "green", "blue"] * (ROWS // 3), strict=True
        ),
        "holes": np.where(np.arange(bits.size).reshape(bits.shape) % 7 == 0, "NA", bits),
    }[name]
    Path("rows.csv").write_text("a,b,c\n" + "".join(",".join(row) + "\n" for row in cells))
    Path("sentences.txt").write_text("the cat sat\nthe dog ran\na cat ran\n")
    Path("ratings.csv").write_text("user,item,rating\n1,1,5\n1,2,3\n2,1,4\n2,3,1\n")
    np.save("labels.npy", labels)
    np.save("pictures.npy", random.random((ROWS, 3, 3)) ** 12)  # dark, so that they can be bits


def check(line, cell):
    """Runs a line, holds the outcome against a cell of the manual, and says whether it worked."""
    before = set(Path().iterdir())
    done = subprocess.run(
        command([line, "--json --threads 1"]),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
    )
    made = set(Path().iterdir()) - before
    context = f"gibbsite {line}\nThe manual says: {cell}\n{done.stderr}"

    if cell in REASONS:
        *notices, refusal = done.stderr.splitlines() or [""]
        assert done.returncode in (FAILED, USAGE), context
        assert REASONS[cell] in refusal, context
        assert "; " in refusal, f"It names no remedy. {context}"
        # Beside what was made of the data, nothing has been said, so no work has begun.
        assert all(notice.startswith(("vocabulary", "sentences.txt")) for notice in notices), (
            context
        )
        assert not made, context
        assert not done.stdout, context
        return False

    flag = re.search(r"--(estimator|prompt|method)", line)
    ignored = flag is not None and f"{flag[0]} has no effect" in done.stderr
    assert done.returncode == 0, context
    assert cell == ("ignored" if ignored else "yes"), context
    assert json.loads(done.stdout), context
    assert made == set(map(Path, re.findall(r"-o (\S+)", line))), context
    for path in made:
        assert path.is_dir() or b"nan" not in path.read_bytes().lower().split(b","), context
        if path.name != "model":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return True


def line_for(words, model, data):
    """The manual's words for a command, with all that it needs for this model."""
    name = words.split()[0]
    line = f"{words} {OPERANDS[name]}".replace("MODEL", "model").replace("DATA", data)

    if data == "pictures.npy":
        line = line.replace("a=1", "1=1")

    has_label = model in ("labelled rbm", "classifier")
    if has_label and name in ("eval", "train") and "--labels" not in line:
        line += " --labels labels.npy"
    if name == "import" and model in {"table", "conditional", *OWN_DATA} - {"words"}:
        line += f" --model {model}"
    elif name == "import":
        advice = re.search(
            r"import these with (.*)", run("export model --force -o exported").stderr
        )
        line += f" {advice[1]}" if advice else ""
    return line


def first_of_each(rows):
    return {row["Command"].split()[0]: row for row in reversed(rows)}.values()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (model, name)
        for model in MODELS
        for name in TABLES
        if model not in OWN_DATA or name == "bits"
    ],
)
def test_each_pairing_works_or_is_refused_as_the_manual_says(model, name):
    """The default method meets every row of the commands. Each other one meets every command, on
    the first table that it takes."""
    write_data(name)
    data = OWN_DATA.get(model, "rows.csv")
    verb, flags = MODELS[model].split(maxsplit=1)
    if verb == "finetune":
        run("train rows.csv --model rbm --hidden 3 --epochs 1 -o origin")
        verb += " origin"
    commands = [row for row in COMMANDS if name in tables_of(row)]

    for row in (row for row in METHODS if name in tables_of(row)):
        method = "" if row["--method"] == "auto" else f"--method {row['--method']}"
        if not check(f"{verb} {data} {flags} {method} --epochs 1 -o model", row[model]):
            continue
        if not method or name == tables_of(row)[0]:
            for job in first_of_each(commands) if method else commands:
                check(line_for(job["Command"], model, data), job[model])
        Path("model").unlink()


def choices(job, flag):
    text = " ".join(run(job, "--help").stdout.split())
    return set(re.search(rf"{flag} ([a-z|-]+\|[a-z-]+)", text)[1].split("|"))


def test_the_tables_leave_nothing_out():
    listed = set(re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE))
    words = {word for row in COMMANDS for word in row["Command"].split()}
    defaults = {"auto", "log-likelihood", "classify"}

    assert {row["Command"].split()[0] for row in COMMANDS} == listed - {"demo", "convert"}
    assert {row["--method"] for row in METHODS} == choices("train", "--method")
    assert set(MODELS) >= choices("train", "--model") - defaults
    for job, flag in [
        ("eval", "--estimator"),
        ("score", "--quantity"),
        ("sample", "--sampler"),
        ("finetune", "--objective"),
    ]:
        assert words >= choices(job, flag) - defaults

    for rows, key in [(METHODS, "--method"), (COMMANDS, "Command")]:
        for value in {row[key] for row in rows}:
            covered = [name for row in rows if row[key] == value for name in tables_of(row)]
            assert sorted(covered) == sorted(TABLES), value
    assert set(REASONS) <= {cell for row in METHODS + COMMANDS for cell in row.values()}


def test_the_manual_says_what_each_model_can_do():
    for row in table(ROOT / "docs" / "models.md", "What each model can do"):
        model = row.pop("Model")
        for name, cell in row.items():
            plainest = next(each for each in COMMANDS if each["Command"].split()[0] == name)

            assert (cell == "yes") == (plainest[model] == "yes"), (model, name)
