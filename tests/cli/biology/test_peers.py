"""The model files of plmc, adabmDCA and dimod, read here with NumPy from their layouts."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from families import (
    CASES,
    POTTS,
    RNA,
    arrays_of,
    chained_rows,
    scores,
    table,
    weights_of,
    write_family,
)
from harness import USAGE, contents, refusal, results, run
from scipy.special import logsumexp

LENGTH = 4
PAIRS = list(itertools.combinations(range(LENGTH), 2))


def read_plmc(path):
    with Path(path).open("rb") as file:

        def take(kind, *shape):
            return np.fromfile(file, kind, np.prod(shape)).reshape(shape)

        length, q, used, skipped, _ = take("i4", 5)
        pairs = length * (length - 1) // 2
        parts = {
            "settings": take("f4", 5),
            "letters": take("S1", q),
            "neighbours": take("f4", used + skipped),
        }
        parts |= {"focus": take("S1", length), "numbers": take("i4", length)}
        parts |= {"fi": take("f4", length, q), "h": take("f4", length, q)}
        parts |= {"fij": take("f4", pairs, q, q), "J": take("f4", pairs, q, q)}
        assert file.read() == b""
    return parts


def test_a_model_of_plmc_gives_its_effects_and_is_written_as_plmc_wrote_it():
    run("import", CASES / "toy.model", "-o toy")
    run("export toy", CASES / "toy.a2m", "-o again.model")
    rows = [
        row
        for row in table("mutations toy --mutants", CASES / "toy_mutants.csv")
        if row["expected"]
    ]
    ours, theirs = read_plmc("again.model"), read_plmc(CASES / "toy.model")

    assert [float(row["log_probability_change"]) for row in rows] == pytest.approx(
        [float(row["expected"]) for row in rows], abs=1e-4
    )
    for part in ("letters", "focus", "numbers", "h", "J", "neighbours"):
        np.testing.assert_array_equal(ours[part], theirs[part], part)
    for part in ("fi", "fij"):
        np.testing.assert_allclose(ours[part], theirs[part], atol=1e-6, err_msg=part)


@pytest.mark.parametrize("gaps", ["letter", "ignore"])
def test_plmc_s_sums_are_our_energies(gaps):
    rows = chained_rows(200, LENGTH)
    run("train", write_family(rows), POTTS, "--gaps", gaps, "-o model")
    assert "zeros" in run("export model -o bare.model").stderr
    run("export model family.fasta -o ours.model")
    parts = read_plmc("ours.model")
    letters = b"".join(parts["letters"]).decode()
    hot = np.array([[[RNA[k] == x for x in letters] for k in row] for row in rows], float)
    sums = np.einsum("nia,ia->n", hot, parts["h"])
    sums += sum(
        np.einsum("na,ab,nb->n", hot[:, i], block, hot[:, j])
        for (i, j), block in zip(PAIRS, parts["J"], strict=True)
    )
    counts = np.einsum("n,nia->ia", weights_of(rows), hot)

    assert letters == ("-ACGU" if gaps == "letter" else "ACGU")
    assert np.ptp(sums + scores("model", "family.fasta", "--quantity free-energy")) < 1e-4
    np.testing.assert_allclose(parts["fi"], counts / counts.sum(1, keepdims=True), atol=1e-6)
    assert not read_plmc("bare.model")["fij"].any()


def test_the_other_byte_order_reads_alike():
    parts, whole = read_plmc(CASES / "toy.model"), contents(CASES / "toy.model")
    swapped = [np.frombuffer(whole[:20], "i4"), *parts.values()]
    Path("big.model").write_bytes(b"".join(part.byteswap().tobytes() for part in swapped))
    run("import big.model -o big")
    run("import", CASES / "toy.model", "-o little")

    assert contents("big") == contents("little")


def test_adabmdca_s_parameters_read_with_letters_or_numbers_and_come_back():
    text = (CASES / "rna_params.dat").read_text()
    Path("old.dat").write_text(
        " ".join(str("-ACGU".index(w)) if w in set("-ACGU") else w for w in text.split(" "))
    )
    run("import", CASES / "rna_params.dat", "-o new")
    run("import old.dat -o old")
    run("export new -o again.dat")
    Path("a.fasta").write_text(">a\nAAA\n")

    assert {
        row["mutation"]: row["log_probability_change"] for row in table("mutations new a.fasta")
    }["A2U"] == "2.1"
    assert contents("old") == contents("new")
    assert Path("again.dat").read_text() == text.replace(".0\n", "\n")


def bqm_log_probabilities(bqm, visible):
    low = -1 if bqm["variable_type"] == "SPIN" else 0
    states = np.array(list(itertools.product([low, 1], repeat=bqm["num_variables"])))
    logs = -states @ bqm["linear_biases"]
    logs -= (
        states[:, bqm["quadratic_head"]]
        * states[:, bqm["quadratic_tail"]]
        @ bqm["quadratic_biases"]
    )
    return logsumexp(logs.reshape(2**visible, -1), 1) - logsumexp(logs)


def test_dimod_s_signs_are_the_opposite_of_ours():
    run("import", CASES / "three_spins.json", "-o model")
    Path("row.csv").write_text("c,a,b\n1,-1,1\n")
    run("export model -o again.json")

    assert results("eval model row.csv")["log_likelihood"] == pytest.approx(-0.5314, abs=1e-4)
    assert json.loads(contents("again.json")) == json.loads(
        contents(CASES / "three_spins.json")
    ) | {"offset": 0}


@pytest.mark.parametrize(
    ("low", "flags"),
    [(-1, "--model bm --hidden 0"), (0, "--model bm --hidden 2"), (0, "--hidden 3")],
)
def test_an_exported_machine_has_our_probabilities(low, flags):
    states = np.array(list(itertools.product([low, 1], repeat=LENGTH)))
    np.save("all.npy", states)
    np.save("rows.npy", np.where(chained_rows(100, LENGTH, 2), 1, low))
    run("train rows.npy --epochs 200 --learning-rate 0.05 --l2 0 -o model", flags)
    run("export model -o bqm.json")
    ours = scores("model", "all.npy")

    np.testing.assert_allclose(
        bqm_log_probabilities(json.loads(contents("bqm.json")), LENGTH), ours, atol=1e-5
    )


def test_labels_that_are_numbers_or_lists_come_back():
    bqm = json.loads(contents(CASES / "three_spins.json")) | {"variable_labels": [7, [0, "x"], "q"]}
    Path("in.json").write_text(json.dumps(bqm))
    run("import in.json -o model")
    run("export model -o out.json")

    assert json.loads(contents("out.json"))["variable_labels"] == bqm["variable_labels"]
    assert arrays_of("model")[1][0, 1] == -2


@pytest.mark.parametrize(
    ("name", "change", "place"),
    [
        ("toy.model", lambda whole: whole[:-5], "ends at byte 213395"),
        ("toy.model", lambda whole: whole[:30], "first 40 bytes"),
        ("toy.model", lambda whole: whole + b"x", "goes on past"),
        ("toy.model", lambda whole: whole[:-4] + b"\xff" * 4, "byte 213396"),
        ("rna_params.dat", lambda whole: whole[:-10], "line 18"),
        ("rna_params.dat", lambda whole: whole.replace(b"G C", b"G"), "line 3"),
        ("rna_params.dat", lambda whole: whole + b"J 1 0 U A 9\n", "line 20"),
        ("three_spins.json", lambda whole: whole[:100], "line 1"),
        (
            "three_spins.json",
            lambda whole: whole.replace(b"[1, 2]", b"[1, 3]"),
            "quadratic_tail[1]",
        ),
        ("three_spins.json", lambda whole: whole.replace(b"SPIN", b"INTEGER"), "variable_type"),
        ("rna_params.dat", lambda _: b"h 0 D 1\nh 0 N 1\nh 0 A 1\n", "another order"),
        (
            "three_spins.json",
            lambda whole: whole.replace(b'"a", "b"', b'"1", 1'),
            "variable_labels[1]",
        ),
        ("family.fasta", lambda whole: whole, "starts like none"),
    ],
)
def test_a_cut_or_foreign_file_is_refused_with_its_place(name, change, place):
    Path("file").write_bytes(change(contents(CASES / name)))

    assert place in refusal("import file -o model")


@pytest.mark.parametrize("name", ["out.model", "out.dat", "out.json"])
def test_a_model_that_a_format_cannot_hold_is_refused(name):
    run("train", CASES / "family.fasta", "--hidden 2 --epochs 1 -o model")

    assert "folder" in refusal("export model -o", name, status=USAGE)
