"""Results as people read them."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import results, run


def classify(data, names):
    Path("labels.csv").write_text("\n".join(["class", *np.resize(names, 200)]), encoding="utf-8")
    run("train", data, "--labels labels.csv --hidden 3 --epochs 2 -o m")
    return ["eval m", data, "--labels labels.csv"]


def has_controls(text):
    return re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text) is not None


@pytest.mark.parametrize(("length", "heading"), [(1, "a"), (30, "#1")])
def test_the_confusion_matrix_is_aligned_under_names_or_numbers(data, length, heading):
    line = classify(data, [letter * length for letter in "abé"])
    text, judged = run(*line).stdout, results(*line)
    header, *rows = text.split("across:\n")[1].splitlines()

    assert header.split()[0] == heading
    assert [list(map(int, row.split()[-3:])) for row in rows] == judged["confusion"]
    assert {len(row) for row in rows} == {len(header)}
    assert f"{100 * judged['accuracy']:.1f} ± {100 * judged['accuracy_error']:.1f} %" in text


def test_too_many_classes_get_a_line_each(data):
    line = classify(data, [f"k{i:02}" for i in range(25)])
    rows = run(*line).stdout.split("gives:\n")[1].splitlines()[1:]

    assert [int(row.split()[2]) for row in rows] == list(np.diag(results(*line)["confusion"]))


def test_a_bound_is_called_one(data):
    trained = run("train", data, "--model dbn --hidden 4,3 --epochs 2 -o m").stdout

    for text in [trained, run("eval m", data).stdout]:
        assert re.search(r"log-likelihood +at least -\d", text)
        assert re.search(r"^estimator .* lower bound$", text, re.MULTILINE)


def test_a_word_model_counts_in_sentences_and_its_words_cannot_steer_the_terminal():
    Path("t.txt").write_text("one two\n" * 300 + "\x1b[2Jthree \x9bfour\n", encoding="utf-8")
    run("train t.txt --model words --hidden 2 --epochs 1 -o m")
    nearest = run("neighbors m one").stdout

    assert re.search(r"^log-likelihood .* nats a sentence$", run("eval m t.txt").stdout, re.M)
    assert "[2Jthree" in nearest
    assert not has_controls(nearest)


def test_class_names_cannot_steer_the_terminal(data):
    line = classify(data, ["\x1b[2Jred", *["\x9bblue"] * 199])

    for words in [line, ["info m"], ["diagnose", "m", *line[1:]]]:
        done = run(*words)
        assert not has_controls(done.stdout + done.stderr)
    assert "[2Jred" in run(*line).stdout
