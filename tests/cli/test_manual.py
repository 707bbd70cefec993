"""The manual's commands run, its flags exist, and its links lead somewhere.

A block that names gibbsite, and that `follow` does not run, must be listed in RUN_ELSEWHERE."""

import re
from functools import cache

import numpy as np
import pytest
from harness import BUILD, ROOT, run
from manual import BLOCK, blocks, follow, runs
from networks import read_table
from releases import HEADER

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

RUN_ELSEWHERE = {
    "gibbsite-mpi": "test_ranks.py runs it",
    r"^```python|^ *import gibbsite": "tests/python/test_manual.py runs it",
    "--device gpu": "gpu/test_same_results.py runs it",
    "PYTHONPATH=": "it starts an interpreter, as tests/python does",
}

# The flags of other programs: CMake, pkg-config, Slurm and bench/. `--flag` stands for any.
FOREIGN_FLAGS = {"--install", "--prefix", "--cflags", "--libs", "--static", "--flag", "--map-by"}
FOREIGN_FLAGS |= {"--nodes", "--ntasks-per-node", "--cpus-per-task", "--time", "--requeue"}


def each_page(test):
    return pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)(test)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(BLOCK, "", text_of(page), flags=re.MULTILINE)


# ---- Commands ----


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(map(runs, blocks(text_of(page))))],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_page_run_in_their_order(page):
    follow(text_of(page))


def test_the_ring_of_spins_gives_its_bonds_back():
    follow(text_of(ROOT / "docs" / "spins.md"), epochs=12)
    found = read_table("couplings.csv")
    strongest = set(zip(found["i"][:12].astype(int), found["j"][:12].astype(int), strict=True))

    assert strongest == {(i, i + 1) for i in range(1, 12)} | {(1, 12)}
    np.testing.assert_allclose(found["coupling"][:12].astype(float), 0.5, atol=0.1)


@each_page
def test_a_block_that_is_not_run_here_is_run_elsewhere(page):
    for block in blocks(text_of(page)):
        if "gibbsite" in block and not runs(block):
            assert any(re.search(sign, block, re.MULTILINE) for sign in RUN_ELSEWHERE), block
    assert not re.search(r"^ *gibbsite\S* \w+ .*-o ", prose(page), re.MULTILINE), "it is no block"


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


@cache
def flags_of_commands():
    names = re.findall(r"^  (\w+)  +[A-Z]", run("--help").stdout, re.MULTILINE)
    return {name: flags_in(run("help", name).stdout) | {"--help"} for name in names}


@each_page
def test_every_flag_exists_and_suits_its_command(page):
    known = flags_of_commands()
    text = re.sub(r"\\\n", "", text_of(page))
    benches = "".join(path.read_text() for path in ROOT.glob("bench/*.py"))
    anywhere = flags_in(run("--help").stdout + benches).union(FOREIGN_FLAGS, *known.values())

    assert flags_in(text) <= anywhere
    for name, rest in re.findall(rf"gibbsite(?:-mpi)? ({'|'.join(known)}) ([^`|\n]*)", text):
        assert flags_in(rest) <= known[name], rest


# ---- Links ----


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"""(?:\]\(|<img src=")([^)"]+)""", re.sub(r"`[^`]*`", "", prose(page)))
    return [link.partition("#")[::2] for link in found if "://" not in link]


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in links(page):
        target = page.parent / name if name else page

        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_page_of_commands_is_the_one_that_the_build_writes():
    assert text_of(ROOT / "docs" / "commands.md") == text_of(BUILD / "commands.md")


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {ROOT / name for name, _ in links(PAGES[0])}


def test_the_citation_is_of_this_version():
    version = re.search(r'GBS_VERSION "(.*)"', HEADER)[1]

    assert f"\nversion: {version}\n" in text_of(ROOT / "CITATION.cff")
