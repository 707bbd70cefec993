"""The manual's commands run, its flags exist, and its links lead somewhere.

A block of code runs if one of its lines calls `gibbsite`. A page's blocks run in their order, in
one empty folder. Two things differ from a reader's run: SHORTER cuts the long work short, and
OUTSIDE makes a small stand-in for each file that the reader would bring. Any other block that
names gibbsite must be listed in NOT_RUN."""

import gzip
import re
import struct
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, PATIENCE, PROGRAM, ROOT, run
from networks import read_table, write_table
from photos import scene, write_picture
from releases import HEADER

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = r"^```\w*\n(?s:.*?)^```$|(?<=\n\n)(?:    .*\n|\n(?=    ))+"
CALL = r"(?:^ *|\| )gibbsite [a-z]"

# These flags go last, where they override the page's own.
SHORTER = """
gibbsite() {
    case $1 in
    train | finetune) set -- "$@" --epochs "$EPOCHS" ;;
    eval | score) set -- "$@" --ais-steps 20 ;;
    sample | diagnose | impute | denoise) set -- "$@" --steps 20 ;;
    report) set -- "$@" --steps 20 --ais-steps 20 ;;
    esac
    "$PROGRAM" "$@" --threads 1
}
"""

NOT_RUN = {
    "gibbsite-mpi": "needs MPI or Slurm; its flags are checked here, and test_ranks.py runs it",
    r"^```python|^ *import gibbsite": "is Python; tests/python/test_manual.py runs python.md",
    "--device gpu": "needs a GPU; its flags are checked here, and gpu/ runs the like on stand-ins",
    "PYTHONPATH=": "starts an interpreter",
}

# The flags of other programs: CMake, pkg-config, Slurm and bench/. `--flag` stands for any.
FOREIGN_FLAGS = {"--install", "--prefix", "--cflags", "--libs", "--static", "--flag", "--map-by"}
FOREIGN_FLAGS |= {"--nodes", "--ntasks-per-node", "--cpus-per-task", "--time", "--requeue"}


def each_page(test):
    return pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)(test)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return re.findall(BLOCK, text_of(page), re.MULTILINE)


def prose(page):
    return re.sub(BLOCK, "", text_of(page), flags=re.MULTILINE)


def runs(block):
    return re.search(CALL, block, re.MULTILINE) is not None and "--device gpu" not in block


# ---- Stand-ins ----


def digit_bits():
    return np.random.default_rng(0).integers(0, 2, (20, 28 * 28), dtype=np.uint8)


def idx_images(name):
    content = struct.pack(">4I", 0x803, 20, 28, 28) + (255 * digit_bits()).tobytes()
    Path(name).write_bytes(gzip.compress(content))


def text_images(name):
    np.savetxt(name, digit_bits(), fmt="%d")


def penguins(name):
    random = np.random.default_rng(0)
    species = np.arange(60) % 3
    table = {
        "species": np.array(["Adelie", "Chinstrap", "Gentoo"])[species],
        "body_mass_g": np.round(random.normal(3700 + 600 * species, 400)),
        "sex": random.choice(["female", "male", "NA"], 60, p=[0.45, 0.45, 0.1]),
    }
    write_table(name, table)


def alignment(name):
    letters = np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY-"), (30, 14))
    content = "".join(f">{number}\n{''.join(row)}\n" for number, row in enumerate(letters)).encode()
    Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)


def beta_lactamase(name):
    alignment(name)
    Path(name).write_text(">BLAT_ECOLX/100-113\nNDLVEYSPVTEKHL\n" + Path(name).read_text())


def sentences(name):
    Path(name).write_text("my good lord\ni will see the king\nthe king is my lord\n" * 20)


def tunes(name):
    step = np.arange(40)
    write_table(name, {"piece": step // 20, "low": step % 2, "high": step // 2 % 2})


def ratings(name):
    user, item = np.divmod(np.arange(name.startswith("later"), 70, 2), 7)
    write_table(name, {"user": user, "item": item, "rating": 1 + (user + item) % 5})


def photograph(name):
    write_picture(name, scene(0, 24, 32) if name != "mask.png" else np.eye(24, 32, dtype=np.uint8))


def pets(name):
    for number in range(8):
        write_picture(
            Path(name, ("cat", "dog")[number % 2], f"{number}.jpg"), scene(number, 24, 32)
        )


OUTSIDE = {
    "train-images-idx3-ubyte.gz": idx_images,
    "binarized_mnist_test.amat.gz": text_images,
    "penguins.csv": penguins,
    "data.csv": penguins,
    "kunitz.fasta.gz": alignment,
    "bpti.fasta": alignment,
    "tem1.a2m": beta_lactamase,
    "measured.csv": lambda name: Path(name).write_text("mutant,fitness\nV103I,0.5\n"),
    "clean-pictures/": pets,
    "pets/": pets,
    "other-pets/": pets,
    "noisy.png": photograph,
    "damaged.png": photograph,
    "mask.png": photograph,
    "tunes.csv": tunes,
    "ratings.csv": ratings,
    "later-ratings.csv": ratings,
    "corpus.txt": sentences,
    "held-out.txt": sentences,
}


# ---- Commands ----


def follow(page, epochs=2):
    script = re.sub(r"^```.*", "", "\n".join(filter(runs, blocks(page))), flags=re.MULTILINE)
    for name in OUTSIDE.keys() & set(script.split()):
        OUTSIDE[name](name)

    done = subprocess.run(
        [
            "bash",
            "-euxo",
            "pipefail",
            "-c",
            f"PROGRAM=$0 EPOCHS={epochs}{SHORTER}{script}",
            PROGRAM,
        ],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=10 * PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count(f"+ {PROGRAM} ") == len(re.findall(CALL, script, re.MULTILINE))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(runs, blocks(page)))], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run_in_their_order(page):
    follow(page)


def test_the_ring_of_spins_gives_its_bonds_back():
    follow(ROOT / "docs" / "spins.md", epochs=12)
    found = read_table("couplings.csv")
    strongest = set(zip(found["i"][:12].astype(int), found["j"][:12].astype(int), strict=True))

    assert strongest == {(i, i + 1) for i in range(1, 12)} | {(1, 12)}
    np.testing.assert_allclose(found["coupling"][:12].astype(float), 0.5, atol=0.1)


@each_page
def test_a_block_that_is_not_run_has_a_reason(page):
    for block in blocks(page):
        if "gibbsite" in block and not runs(block):
            assert any(re.search(sign, block, re.MULTILINE) for sign in NOT_RUN), block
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
