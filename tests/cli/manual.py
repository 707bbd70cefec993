"""Follows the commands of a page of a manual.

A block of code runs if one of its lines calls `gibbsite`. A page's blocks run in their order, in
one empty folder. Two things differ from a reader's run: SHORTER cuts the long work short, and
OUTSIDE makes a small stand-in for each file that the reader would bring."""

import gzip
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
from harness import PATIENCE, PROGRAM
from networks import write_table
from photos import scene, write_picture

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
    "images.npy": lambda name: np.save(name, digit_bits()[:, :16]),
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


def blocks(text):
    return re.findall(BLOCK, text, re.MULTILINE)


def runs(block):
    return re.search(CALL, block, re.MULTILINE) is not None and "--device gpu" not in block


def shell(script, environment=None):
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script, PROGRAM],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=10 * PATIENCE,
        env=environment,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


def follow(text, epochs=2, wanted=runs, environment=None):
    script = re.sub(r"^```.*", "", "\n".join(filter(wanted, blocks(text))), flags=re.MULTILINE)
    for name in OUTSIDE.keys() & set(script.split()):
        OUTSIDE[name](name)

    trace = shell(f"PROGRAM=$0 EPOCHS={epochs}{SHORTER}{script}", environment)
    assert trace.count(f"+ {PROGRAM} ") == len(re.findall(CALL, script, re.MULTILINE)) > 0
