"""A focus numbers the residues, and a list of mutants is scored by those numbers."""

from pathlib import Path

import numpy as np
import pytest
from families import CASES, POTTS, table
from harness import USAGE, refusal, results, run

TOY = CASES / "toy.a2m"
ANSWER = "log_probability_change"
KEPT = [102, 103, 104, 105, 106, 108, 109, 110, 111, 112, 113, 114]


@pytest.fixture(params=[POTTS, "--hidden 3 --epochs 30"], ids=["potts", "rbm"])
def toy(request):
    run("train", TOY, "--focus toy -o toy", request.param)
    return "toy"


def test_every_output_has_the_residues_of_the_focus(toy):
    singles = table("mutations", toy)
    pairs = table("couplings", toy)

    assert len(singles) == 19 * len(KEPT)
    assert {row["mutation"][:-1] for row in singles} == {
        f"{a}{n}" for a, n in zip("MKVLAGWTDERS", KEPT, strict=True)
    }
    assert {(row["i"], row["letter_i"]) for row in pairs} == {
        (str(n), a) for a, n in zip("MKVLAGWTDER", KEPT, strict=False)
    }
    assert max(int(row["j"]) for row in pairs) == KEPT[-1]


def test_a_clamp_holds_a_residue(toy):
    run("sample", toy, "-n 20 --steps 5 --clamp 108=W -o new.fasta")

    assert {line[5] for line in Path("new.fasta").read_text().split()[1::2]} == {"W"}
    assert "residue" in refusal("sample", toy, "--clamp 107=W -o other.fasta", status=USAGE)


def test_a_multiple_mutant_is_scored_whole(toy):
    Path("both.fasta").write_text(">wild\nMKVLAGWTDERS\n>double\nMKILAGWTKERS\n")
    energies = [
        float(row["free_energy"])
        for row in table("score", toy, "both.fasta --quantity free-energy")
    ]
    scored = {
        row["mutant"]: row[ANSWER]
        for row in table("mutations", toy, "--mutants", CASES / "toy_mutants.csv")
    }
    singles = {row["mutation"]: row[ANSWER] for row in table("mutations", toy)}

    assert float(scored["V104I:D111K"]) == pytest.approx(energies[0] - energies[1], abs=1e-4)
    assert float(scored["V104I"]) == pytest.approx(float(singles["V104I"]), abs=1e-4)
    assert scored["V104I,D111K"] == scored["V104I:D111K"]
    assert (scored["G108G"], scored["N107A"], scored["P101A:V104I"]) == ("0", "", "")


@pytest.mark.parametrize(
    "text",
    [
        "V104I\nV104I,D111K\n",
        "mutant\r\nV104I\r\n\r\nv104i:d111k\r\n",
        "\ufeffscore;Mutant\n0,5;V104I\n1,5;V104I:D111K\n",
        'mutant\tnote\nV104I\t=1+1\n"V104I, D111K"\tx\n',
    ],
)
def test_a_list_reads_however_it_was_saved(text):
    run("import", CASES / "toy.model", "-o toy")
    Path("list.txt").write_text(text, encoding="utf-8", newline="")
    run("mutations toy --mutants list.txt -o out.tsv")

    changes = [
        line.split("\t")[-1].replace(",", ".")
        for line in Path("out.tsv").read_text("utf-8").splitlines()
    ]
    assert list(map(float, changes[1:])) == pytest.approx([-0.9807, -0.0259], abs=1e-4)


@pytest.mark.parametrize(
    ("mutant", "cause"),
    [
        ("A104I", "residue 104 is V"),
        ("A107I", "residue 107 is N"),
        ("V3I", "from 101 to 115"),
        ("V104I:V104L", "twice"),
        ("V104B", "none of the letters"),
        ("Val104Ile", "no substitution"),
    ],
)
def test_a_wrong_mutant_is_named_with_its_line(mutant, cause):
    run("train", TOY, "--focus toy -o toy", POTTS)
    Path("list.csv").write_text(f"mutant\nV104I\n{mutant}\n")
    message = refusal("mutations toy --mutants list.csv -o out.csv")

    assert "list.csv, line 3" in message
    assert cause in message


def test_the_list_is_not_written_over():
    run("import", CASES / "toy.model", "-o toy")
    Path("list.csv").write_text("mutant\nV104I\n")

    assert "list.csv" in refusal(
        "mutations toy --mutants list.csv --force -o list.csv", status=USAGE
    )


def test_a3m_counts_as_a2m_does_and_later_files_are_cut_alike():
    Path("toy.a3m").write_text(TOY.read_text().replace(".", ""))
    for name, path in {"a2m": TOY, "a3m": "toy.a3m"}.items():
        run("train", path, "--focus toy/101-115", POTTS, "-o", name)

    assert table("mutations a2m") == table("mutations a3m")
    assert table("score a2m", TOY, "--quantity free-energy") == table(
        "score a3m toy.a3m --quantity free-energy"
    )


def test_columns_where_the_focus_has_a_gap_are_dropped():
    Path("a.fasta").write_text(">x/5-7\nA-C-D\n>y\nAWCWE\n>z\nKWCYD\n")
    run("train a.fasta --focus x -o model", POTTS)

    assert {row["mutation"][:-1] for row in table("mutations model")} == {"A5", "C6", "D7"}
    assert len(table("score model a.fasta --quantity free-energy")) == 3


def test_a_focus_must_be_one_sequence_and_should_reach_its_end():
    Path("a.fasta").write_text(">x/1-3\nACD\n>x/7-9\nACE\n>y/1-9\nKCD\n")

    assert "nobody" in refusal("train a.fasta --focus nobody -o model")
    assert "line" in refusal("train a.fasta --focus x -o model")
    assert "warning" in run("train a.fasta --focus y -o model", POTTS).stderr


def test_without_a_focus_the_sequences_are_needed():
    run("train", TOY, POTTS, "-o model")

    assert "--focus" in refusal("mutations model -o out.csv", status=USAGE)
    assert results("info model")["format_version"] == 1


def test_the_fit_that_leaves_gaps_out_is_that_of_plmc():
    """plmc has 0.01 on the fields and 2.2 on the couplings, over 35 effective rows."""
    run("train", TOY, "--focus toy -o ours", POTTS, "--gaps ignore --l2", 2 * 2.2 / 35)
    run("import", CASES / "toy.model", "-o theirs")
    ours, theirs = (table("couplings", name) for name in ("ours", "theirs"))
    scores = [
        {(row["i"], row["j"]): float(row["score"]) for row in pairs} for pairs in (ours, theirs)
    ]

    np.testing.assert_allclose(
        [scores[0][pair] for pair in scores[1]], [*scores[1].values()], atol=0.03
    )


def test_a_later_focus_must_be_the_model_s():
    run("train", TOY, POTTS, "-o plain")
    run("train", TOY, POTTS, "--focus toy -o focused")

    assert "without" in refusal("mutations plain", TOY, "--focus toy -o out.csv", status=USAGE)
    assert "toy/101" in refusal("mutations focused", TOY, "--focus seq2 -o out.csv", status=USAGE)
    assert table("mutations focused", TOY, "--focus toy") == table("mutations focused", TOY)


def test_a_repeated_query_is_one_focus_and_a_falling_range_counts_from_one():
    Path("a.a3m").write_text(">q/9-7\nKCD\n>y\nACE\n>q/9-7\nKCD\n")
    run("train a.a3m --focus q -o model", POTTS)

    assert table("mutations model")[0]["mutation"] == "K1A"


def test_the_label_of_a_model_is_no_residue():
    Path("labels.txt").write_text("a\nb\n" * 20)
    Path("one.fasta").write_text(">x\nMKVLAGWTDERS\n")
    Path("list.txt").write_text("A13C\n")
    run("train", TOY, "--labels labels.txt --hidden 2 --epochs 1 -o model")

    assert "from 1 to 12" in refusal("mutations model one.fasta --mutants list.txt -o out.csv")


def test_the_order_of_the_letters_in_a_later_file_changes_nothing():
    run("import", CASES / "toy.model", "-o toy")
    Path("one.fasta").write_text(">x\nMKVLAGWTDERS\n")
    line = ("mutations toy one.fasta --mutants", CASES / "toy_mutants.csv")

    assert table(*line, "--alphabet YWVTSRQPNMLKIHGFEDCA-") == table(*line)


def test_a_bad_first_mutant_is_no_heading_and_an_imported_focus_has_limits():
    run("import", CASES / "toy.model", "-o toy")
    Path("list.txt").write_text("V104del\nV104I\n")

    assert "line 1" in refusal("mutations toy --mutants list.txt -o out.csv")
    assert "line 3" in refusal(
        "mutations toy --mutants", CASES / "toy_mutants.bad.csv", "-o out.csv"
    )
