"""Help, and command lines that are wrong."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run

COMMANDS = [
    *("demo", "train", "eval", "score", "transform"),
    *("sample", "impute", "denoise", "diagnose", "report"),
    *("info", "convert", "export", "import", "couplings"),
    *("finetune", "predict", "mutations", "neighbors"),
]


def example_of(name):
    return re.search(rf"Example:\n  gibbsite ({name} .*)", run(name, "--help").stdout)[1]


def test_the_overview_lists_every_command():
    overview = run("--help").stdout

    assert all(f"\n  {name} " in overview for name in COMMANDS)
    assert run("help").stdout == overview


def test_no_arguments_is_wrong_usage_and_shows_the_overview():
    assert run(status=USAGE).stderr == run("--help").stdout


def test_the_version_names_the_kernels():
    assert re.fullmatch(r"gibbsite \d+\.\d+\.\d+ \(\w+ kernels\)\n", run("--version").stdout)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_the_common_flags(name):
    text = run(name, "--help").stdout

    assert text == run("help", name).stdout == run(name, "-h").stdout
    assert all(flag in text for flag in ["--seed", "--threads", "--json", "--quiet", "--force"])


def test_help_shows_only_the_flags_that_a_command_takes():
    train, sample = run("help train").stdout, run("help sample").stdout

    assert all(flag in train and flag not in sample for flag in ["--batch-size", "--epochs"])
    assert all(flag in sample and flag not in train for flag in ["--sampler", "--count"])


def test_the_help_of_train_starts_with_ten_flags_and_gives_each_flag_once():
    _, _, _, first, *topics = run("help train").stdout.split("\n\n")
    main, others = (
        re.findall(r"^  (?:-\w, )?(--\S+)", text, re.MULTILINE)
        for text in (first, "\n".join(topics))
    )
    titles = [topic.splitlines()[0] for topic in topics]

    assert len(main) == 10
    assert len(set(main + others)) == len(main + others)
    assert len(set(titles)) == len(titles) > 5


def test_the_examples_in_the_help_work_one_after_another():
    shorter = {"train": "--epochs 2", "eval": "--ais-steps 20", "sample": "--steps 5"}
    shorter |= {"finetune": "--epochs 2"}

    # Some examples speak of files that a user would bring.
    Path("penguins.csv").write_text("species,mass\nAdelie,3750\nGentoo,\nGentoo,5000\n")
    run("train penguins.csv --hidden 2 --epochs 2 -o penguins.safetensors")
    np.save("noisy.npy", np.eye(3, 64))
    Path("bpti.fasta").write_text(">one\nRPDFW\n>two\nKPEYW\n")
    run("train bpti.fasta --hidden 2 --epochs 2 -o kunitz.safetensors")
    Path("play.txt").write_text("the king is here\nlong live the queen\n")
    run("train play.txt --model words --hidden 2 --epochs 2 -o words.safetensors")

    for name in COMMANDS[1:]:
        run(example_of(name), shorter.get(name, ""))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("trian x.csv", "did you mean train?"),
        ("help smaple", "did you mean sample?"),
        ("frobnicate", "--help lists them"),
        ("--seed 1 train", "a command must come before --seed"),
        ("train x.csv -o m --hiden 5", "did you mean --hidden?"),
        ("train x.csv -o m --batch_size=5", "did you mean --batch-size?"),
        ("train x.csv -o m -epochs 5", "did you mean --epochs?"),
        ("train x.csv -o m --zzz", "gibbsite train --help"),
        ("train x.csv -o m --estimator ais", "it is for: eval, score"),
        ("train x.csv -o m --hidden many", '--hidden: "many"'),
        ("train x.csv -o m --learning-rate -1", '--learning-rate: "-1"'),
        ("train x.csv -o m --optimizer newton", "sgd, adam"),
        ("train x.csv -o --force", "-o needs a value"),
        ("train x.csv -o m --json=yes", "--json takes no value"),
        ("train x.csv -o m --checkpoint m", "a file of its own"),
        ("train x.csv -o -", "standard output"),
        ("train x.csv", "the output is missing"),
        ("train -o m", "DATA is missing"),
        ("eval m x.csv y.csv", "y.csv is one argument too many"),
        ("sample m -n 0 -o s.csv", '-n: "0"'),
        ("sample m -n -3 -o s.csv", '-n: "-3"'),
        ("sample m -n 1.5 -o s.csv", '-n: "1.5"'),
        ("sample m -o - --json", "both need standard output"),
        ("sample m -o s.xyz", ".csv"),
    ],
)
def test_wrong_usage_gets_one_line_with_a_remedy(line, expected):
    assert expected in refusal(line, status=USAGE)


def test_a_model_never_replaces_its_training_data():
    Path("rows.csv").write_text("a,b\n0,1\n1,0\n")

    assert "is an input" in refusal("train rows.csv -o ./rows.csv --force", status=USAGE)
    assert Path("rows.csv").read_text() == "a,b\n0,1\n1,0\n"


def test_a_value_may_follow_its_flag_or_be_joined_to_it(model):
    run("sample", model, "-n 7 --seed 3 -o apart.csv")
    run("sample -n7 --seed=3 --output=joined.csv", model)

    assert contents("apart.csv") == contents("joined.csv")


def test_a_value_may_be_negative():
    Path("holes.csv").write_text("a,b\n0,1\n-9,0\n1,1\n")

    assert results("info holes.csv --missing -9")["columns"][0]["missing"] == 1


def test_two_dashes_end_the_flags():
    Path("-odd.csv").write_text("0,1\n1,0\n")

    run("info -- -odd.csv")
