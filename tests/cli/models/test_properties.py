"""Facts that hold for any table and any model, tried on seeded random ones."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from harness import contents, results, run
from networks import mixed_table, write_table

SEEDS = range(5)
WORDS = ["tit", "Owl", "émeu", "a b", "a,b", 'say "x"', "a;b", "=1+1", "'=", "-high", "#1", "x\ny"]
TRAINING = "--epochs 3 --batch-size 10 --monitor none --threads 1"
MACHINE = ["score", "score --quantity free-energy", "score --quantity pseudo-likelihood"]
REBUILD = "score --quantity reconstruction-error"

# How each type of model is made, and the commands that answer for each row.
MODELS = {
    "rbm": ("train rows.csv --hidden 70 --method pcd --steps 2", [*MACHINE[1:], "transform"]),
    "small": ("train rows.csv --hidden 4", [MACHINE[0], REBUILD]),
    "labelled": ("train rows.csv --hidden 5 --label class", ["predict --probabilities"]),
    "bm": ("train rows.csv --model bm --hidden 2 --steps 2", [MACHINE[1], "transform"]),
    "dbn": (
        "train rows.csv --model dbn --hidden 5,3 --column class=ignore",
        ["score", "transform"],
    ),
    "dbm": ("train rows.csv --model dbm --hidden 5,3 --steps 2", ["score", "transform"]),
    "autoencoder": ("train rows.csv --model autoencoder --hidden 5,3", [REBUILD, "transform"]),
    "classifier": ("finetune dbn rows.csv --label class", ["predict --probabilities"]),
    "words": ("train rows.txt --model words --hidden 5 --embedding 3", ["score", "transform"]),
}
ANSWERS = [(name, job) for name, (_, jobs) in MODELS.items() for job in jobs]
ANNEALING = "--ais-steps 10 --ais-chains 8"


# ---- Write, then read ----


def random_numbers(random):
    """Of any small shape, at any scale, and at times with holes."""
    shape = random.integers(1, 9, 2)
    numbers = [
        random.integers(0, 256, shape).astype(np.uint8),
        random.integers(-(2**53), 2**53, shape).astype(float),
        random.normal(size=shape).astype(np.float32),
        random.normal(size=shape) * 10.0 ** random.integers(-300, 300, shape),
    ][random.integers(4)]
    if numbers.dtype.kind == "f":
        numbers[random.random(shape) < random.choice([0, 0.3])] = np.nan
    return numbers


@pytest.mark.parametrize("extension", ["csv", "tsv", "txt", "npy"])
def test_numbers_come_back_from_a_file_as_they_were(extension):
    for seed in range(3 * len(SEEDS)):
        numbers = random_numbers(np.random.default_rng(seed))
        np.save("given.npy", numbers)
        run(f"convert given.npy --force -o written.{extension}")
        run(f"convert written.{extension} --force -o back.npy")

        back = np.load("back.npy").astype(numbers.dtype).reshape(numbers.shape)
        np.testing.assert_array_equal(back, numbers, err_msg=f"seed {seed}")


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def write_rows(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def plain_rows(path):
    """Without the apostrophes that keep text from being a formula, and with one mark for a hole."""
    return [[cell.lstrip("'").replace("NA", "") for cell in row] for row in read_rows(path)]


def columns_of(path):
    return results("info", path, "--separator comma")["columns"]


@pytest.mark.parametrize("extension", ["csv", "tsv", "txt"])
def test_names_labels_and_holes_come_back_from_a_file_as_they_were(extension):
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        names = [f"{word}{at}" for at, word in enumerate(random.choice(WORDS[:-1], 4))]
        rows = [[row + 0.25, *random.choice([*WORDS, ""], 3)] for row in range(12)]
        write_rows("given.csv", [names, *rows])
        run(f"convert given.csv --separator comma --force -o written.{extension}")
        run(f"convert written.{extension} --force -o back.csv")

        assert plain_rows("back.csv") == plain_rows("given.csv"), seed
        assert columns_of("back.csv") == columns_of("given.csv"), seed


@pytest.mark.parametrize("channels", [(), (3,)])
def test_pictures_come_back_from_a_png_as_they_were(channels):
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        pictures = random.integers(0, 256, (*random.integers(2, 9, 3), *channels), np.uint8)
        np.save("given.npy", pictures)
        run("convert given.npy --force -o written.png")
        run("convert written.png --force -o back.npy")

        np.testing.assert_array_equal(np.load("back.npy").ravel(), pictures.ravel(), f"seed {seed}")


@pytest.mark.parametrize("letters", ["ACDEFGHIKLMNPQRSTVWY-", "ACGT-", "ACGU-"])
def test_sequences_come_back_from_fasta_as_they_were(letters):
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        rows = random.choice(list(letters), (random.integers(3, 9), random.integers(10, 200)))
        Path("given.fasta").write_text(
            "".join(f">s{n}\n{''.join(r)}\n" for n, r in enumerate(rows))
        )
        run("convert given.fasta --force -o written.fasta")
        run("convert written.fasta --force -o back.csv")

        assert [row[-rows.shape[1] :] for row in read_rows("back.csv")][
            -len(rows) :
        ] == rows.tolist()


def random_sentences(random, count):
    words = ["a", "b", "émeu", "x,y", '"', "=1", "#", "7"]
    return "".join(
        " ".join(random.choice(words, random.integers(1, 7))) + "\n" for _ in range(count)
    )


def test_sentences_come_back_from_text_as_they_were():
    for seed in SEEDS:
        Path("given.txt").write_text(random_sentences(np.random.default_rng(seed), 10), "utf-8")
        run("convert given.txt --format text --force -o written.txt")

        assert contents("written.txt") == contents("given.txt")


# ---- Models ----


def train_all(folder, **how):
    write_table(folder / "rows.csv", mixed_table(rows=70, holes=0.03))
    (folder / "rows.txt").write_text(random_sentences(np.random.default_rng(0), 70), "utf-8")
    for name, (line, _) in MODELS.items():
        run(line, TRAINING, f"-o {name}", cwd=folder, **how)
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_all(tmp_path_factory.mktemp("trained"))


def data_for(folder, name):
    return folder / ("rows.txt" if name == "words" else "rows.csv")


def answer(model, job, data, **how):
    """The lines that it prints, with any header."""
    verb, *flags = job.split()
    flags += [ANNEALING] if verb == "score" else []
    return run(verb, model, data, *flags, "--threads 1 -o -", **how).stdout.splitlines()


@pytest.mark.parametrize(("name", "job"), ANSWERS)
def test_the_answer_for_a_row_does_not_depend_on_its_neighbours(trained, name, job):
    data = data_for(trained, name)
    lines = data.read_text("utf-8").splitlines()
    header, rows = lines[:-70], np.array(lines[-70:])
    together = np.array(answer(trained / name, job, data)[-70:])
    random = np.random.default_rng(0)

    for count in [1, 7, 150]:
        chosen = random.integers(0, 70, count)
        Path("some").write_text("\n".join([*header, *rows[chosen], ""]), "utf-8")
        assert answer(trained / name, job, "some")[-count:] == together[chosen].tolist()


@pytest.mark.parametrize(("name", "job"), [pair for pair in ANSWERS if pair[0] != "words"])
def test_the_order_of_named_columns_does_not_matter(trained, name, job):
    cells = np.array(read_rows(trained / "rows.csv"))
    write_rows("shuffled.csv", np.random.default_rng(0).permutation(cells, axis=1))

    assert answer(trained / name, job, "shuffled.csv") == answer(
        trained / name, job, trained / "rows.csv"
    )


@pytest.mark.parametrize("kernels", ["portable", "avx2", "avx512", "neon"])
def test_every_instruction_set_gives_the_same_models_and_answers(trained, kernels):
    how = {"env": os.environ | {"GIBBSITE_KERNELS": kernels}}
    named = f"({kernels} kernels)"
    if named not in run("--version", **how).stdout or named in run("--version").stdout:
        pytest.skip(f"the {kernels} kernels are not a second set on this processor")
    train_all(Path.cwd(), **how)

    for name, job in ANSWERS:
        data = data_for(trained, name)
        assert contents(name) == contents(trained / name), name
        assert answer(name, job, data, **how) == answer(name, job, data), (name, job)
