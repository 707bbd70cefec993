"""Genotypes and alignments, as other programs write them."""

import gzip
from pathlib import Path

import pytest
from families import CASES
from harness import USAGE, contents, refusal, results, run

VCF = "##fileformat=VCFv4.4\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tp\tq\n"


def converted(path, *flags):
    run("convert", path, *flags, "--force -o out.fasta")
    return [line for line in Path("out.fasta").read_text().splitlines() if line[0] != ">"]


@pytest.mark.parametrize("path", sorted(CASES.glob("family_*")), ids=lambda path: path.name)
def test_each_format_has_the_rows_of_the_fasta_file(path):
    assert converted(path) == converted(CASES / "family.fasta")


def test_further_alignments_get_a_warning():
    assert "warning" in run("info", CASES / "family_two.a3m").stderr
    assert "warning" not in run("info", CASES / "family_nul.a3m").stderr


def test_a_clustal_file_that_is_cut_names_the_sequence():
    Path("cut.aln").write_text("CLUSTAL W\n\none ACDE 4\ntwo ACDF 4\n    ***\n\none KL 6\n")

    assert '"two"' in refusal("info cut.aln")


def test_a_vcf_has_a_row_for_each_sample_also_in_blocks_of_gzip():
    text = (CASES / "genotypes.vcf").read_bytes()
    Path("blocks.vcf.gz").write_bytes(b"".join(map(gzip.compress, [text[:200], text[200:], b""])))

    for path in (CASES / "genotypes.vcf", "blocks.vcf.gz"):
        run("convert", path, "--force -o out.csv")
        assert contents("out.csv") == contents(CASES / "genotypes.csv")
        assert [column["kind"] for column in results("info", path)["columns"]] == [
            "ignore",
            *4 * ["binomial"],
        ]


def test_ploidy_may_vary_and_a_call_may_lead_with_its_phase():
    Path("a.vcf").write_text(VCF + "1\t5\t.\tA\tC,G\t.\tq10\t.\tGT:DP\t|2|1/1:7\t1\n")

    assert run("convert a.vcf -o -").stdout.split() == ['sample,"1:5:A:C,G"', "p,3", "q,1"]


@pytest.mark.parametrize("ending", ["GT\t0/1", "GT\t0/1\tA/T"])
def test_a_faulty_variant_is_named_by_its_line(ending):
    Path("a.vcf").write_text(VCF + f"1\t5\t.\tA\tC\t.\t.\t.\t{ending}\n")

    assert "a.vcf, line 3" in refusal("info a.vcf")


def test_dosages_are_binomial_even_where_a_variant_is_rare():
    done = run("train", CASES / "dosages.csv", "--epochs 2 -o model")
    columns = results("info model")["columns"]

    assert "dosages" in done.stderr
    assert {column["kind"] for column in columns} <= {"binomial", "ignore"}


def test_an_own_alphabet_is_kept_by_the_model():
    run("train", CASES / "lattice.fasta", "--alphabet _*^ --epochs 5 -o model")
    run("sample model -n 50 -o new.fasta")

    assert set("".join(converted("new.fasta", "--alphabet _*^"))) == set("_*^")
    assert results("eval model new.fasta")["rows"] == 50
    assert "--alphabet" in refusal("info", CASES / "lattice.fasta")
    assert "each once" in refusal("info", CASES / "lattice.fasta", "--alphabet __*^", status=USAGE)


@pytest.mark.parametrize(
    "text", ["DEPARTMENT\nACCOUNTING\nSALES\nHR\n", "CLUSTAL_ID,x\n1,2\n3,4\n5,6\n"]
)
def test_a_table_that_starts_like_an_alignment_is_a_table(text):
    Path("table.csv").write_text(text)

    assert "alphabet" not in results("info table.csv")


def test_lines_may_be_longer_than_the_head_of_the_file():
    Path("long.aln").write_text(("ACGT" * 10_000 + "\n") * 2)

    assert results("convert long.aln -o out.npy")["columns"] == 40_000
