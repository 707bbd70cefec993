"""The command still takes the flags, and gives the keys, of every release."""

import re
from itertools import zip_longest
from pathlib import Path

import pytest
from harness import ROOT, results, run
from manual import blocks, follow, runs
from releases import UNPROMISED, entries, files, unpromised

TYPES = {bool: "truth", int: "number", float: "number", str: "text", list: "list", dict: "object"}


def usage_of(name):
    """A command's operands in their order, and its flags."""
    text = run("help", name).stdout
    operands = re.match(rf"Usage: gibbsite {name} (.*?)(\[?-o |\[FLAGS)", text)[1].split()
    flags = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    return operands, [spelling for pair in flags for spelling in pair if spelling]


def test_each_command_has_its_operands_and_flags():
    promised = set()
    for entry in (entry for path in files("flags.txt") for entry in entries(path)):
        name, *words = entry.split()
        operands, flags = usage_of(name)
        old_operands = [word for word in words if not word.startswith("-")]
        promised |= {(name, word) for word in words}

        assert len(operands) >= len(old_operands), name
        for old, new in zip_longest(old_operands, operands, fillvalue="["):
            assert new.startswith("[") or not old.startswith("["), name
        assert set(words) <= {*old_operands, *flags}, name

    names = re.findall(r"^  (\w+)  +[A-Z]", run("--help").stdout, re.MULTILINE)
    present = {(name, flag) for name in names for flag in usage_of(name)[1]}
    assert not unpromised(present, promised), UNPROMISED


def keys_in(value, path=""):
    """Such as "rows:number" and "columns.name:text". A list stands for its items."""
    if isinstance(value, dict):
        for key, item in value.items():
            if item is not None:
                yield f"{path}{key}:{TYPES[type(item)]}"
            yield from keys_in(item, f"{path}{key}.")
    elif isinstance(value, list):
        for item in value:
            yield from keys_in(item, path)


def given_by(line):
    Path("out.csv").unlink(missing_ok=True)
    found = list(dict.fromkeys(keys_in(results(line, "--force --threads 1"))))
    if line.endswith("-o out.csv"):
        found.append("heading=" + Path("out.csv").read_text().splitlines()[0])
    return found


def upgraded(line):
    """The changelog's steps from 0.1: a table's chains, which HMC is asked to run, are an RBM's,
    and only a word model that is trained by chains has their acceptance."""
    line = line.replace("--model words", "--model words --method cd")
    return line.replace("-o numbers", "--model rbm -o numbers")


@pytest.mark.parametrize("path", files("results.txt"), ids=lambda path: path.parent.name)
def test_each_command_gives_its_keys(path):
    for data in path.parent.glob("data/*"):
        Path(data.name).write_bytes(data.read_bytes())

    for entry in entries(path):
        line, keys = entry.split(" => ")
        line = upgraded(line) if path.parent.name == "0.1" else line
        assert set(keys.split()) <= set(given_by(line)), line


PAGES = {
    f"{path.parent.name}-{page.split()[0]}": page
    for path in files("manual.md")
    for page in path.read_text().split("\n## ")[1:]
    if any(map(runs, blocks(page)))
}


@pytest.mark.parametrize("name", PAGES)
def test_the_commands_of_each_manual_still_run(name):
    follow(PAGES[name])


def test_the_manual_names_every_key():
    promised = "".join(path.read_text() for path in files("results.txt"))
    named = re.findall(r"`([\w-]+)`", (ROOT / "docs" / "results.md").read_text())

    assert set(re.findall(r" (\w+):(?:truth|number|text|list|object)", promised)) <= set(named)
