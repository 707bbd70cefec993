"""Potts models: gaps that are left out, the default of an alignment, and its checks."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from families import (
    POTTS,
    PROTEIN,
    arrays_of,
    chained_rows,
    identities,
    read_family,
    weights_of,
    write_family,
)
from harness import USAGE, contents, refusal, results, run
from scipy.special import softmax

LENGTH = 12


def pearson(rows, weights, samples):
    def connected(some, shares):
        hot = np.eye(5)[some].reshape(len(some), -1)
        columns = np.repeat(np.arange(some.shape[1]), 5)
        return np.cov(hot.T, aweights=shares, bias=True)[columns[:, None] < columns]

    return np.corrcoef(connected(rows, weights), connected(samples, None))[0, 1]


def test_no_term_with_a_gap_counts():
    rows, l2 = chained_rows(300, 5), 0.02
    run("train", write_family(rows), POTTS, "--gaps ignore --identity 0 --l2", l2, "-o model")
    bias, couplings = arrays_of("model")
    hot = np.eye(5)[rows][..., :4]
    couplings = couplings.reshape(5, 5, 5, 5)
    inputs = bias.reshape(5, 5)[:, :4] + np.einsum("nia,iajb->njb", hot, couplings[:, :4, :, :4])
    residuals = (hot - softmax(inputs, 2)) * hot.sum(2, keepdims=True)
    half = np.einsum("nia,njb->iajb", hot, residuals) / len(rows)

    assert not couplings[:, 4].any()
    for i, j in itertools.combinations(range(5), 2):
        np.testing.assert_allclose(
            half[i, :, j] + half[j, :, i].T, l2 * couplings[i, :4, j, :4], atol=3e-4
        )


def test_a_long_family_has_the_gradient_of_its_objective_at_any_thread_count():
    rows, l2 = chained_rows(300, 420), 0.2
    line = f"train {write_family(rows)} {POTTS} --identity 0 --l2 {l2} --monitor none"
    run(line, "--threads 1 -o model")
    run(line, "--threads 3 -o again")
    bias, couplings = arrays_of("model")
    hot = np.eye(5)[rows].reshape(len(rows), -1)
    half = hot.T @ (hot - softmax((bias + hot @ couplings).reshape(-1, 5), 1).reshape(hot.shape))
    slope = (half + half.T) / len(rows) - l2 * couplings

    assert abs(slope[couplings != 0]).max() < 1e-3 < abs(l2 * couplings).max() / 10
    assert contents("again") == contents("model")


def test_chains_cannot_leave_gaps_out():
    write_family(chained_rows(20, 5))

    assert "pseudo-likelihood" in refusal("train family.fasta --gaps ignore -o model", status=USAGE)


@pytest.mark.parametrize(
    ("flags", "kind"),
    [("", "bm"), ("--hidden 3", "rbm"), ("--hidden-kind relu", "rbm"), ("--model rbm", "rbm")],
)
def test_an_alignment_gets_a_potts_model_unless_a_flag_needs_an_rbm(flags, kind):
    run("train", write_family(chained_rows(20, 5)), flags, "--epochs 1 -o model")

    assert results("info model")["model"] == kind


def test_the_default_generates_new_sequences_and_the_diagnosis_measures_that():
    rows = chained_rows(1500, LENGTH)
    run("train", write_family(rows), "--epochs 100 -o model")
    run("sample model -n 5000 -o new.fasta")
    samples, weights = read_family("new.fasta"), weights_of(rows)
    fit = results("diagnose model family.fasta")["fit"]
    among = identities(rows, rows) - np.eye(len(rows))
    run("report model family.fasta -o page.html")

    assert pearson(rows, weights, samples) > 0.9
    assert fit["pair_pearson"] == pytest.approx(pearson(rows, weights, samples), abs=0.01)
    assert fit["nearest_identity"] == pytest.approx(
        identities(samples, rows).max(1).mean(), abs=0.01
    )
    assert fit["data_nearest_identity"] == pytest.approx(np.average(among.max(1), weights=weights))
    assert f"Pearson {fit['pair_pearson']:.2f}"[:-1] in Path("page.html").read_text(
        encoding="utf-8"
    )


def test_a_shallow_family_of_clades_is_not_learnt_by_heart():
    random = np.random.default_rng(0)
    founders = random.integers(0, 20, (30, 40)).repeat(8, 0)
    rows = np.where(
        random.random(founders.shape) < 0.2, random.integers(0, 20, founders.shape), founders
    )
    run("train", write_family(rows, PROTEIN), "--epochs 150 --monitor none -o model")
    run("sample model -n 100 --steps 200 -o new.fasta")
    among = identities(rows, rows) - np.eye(len(rows))

    assert identities(read_family("new.fasta", PROTEIN), rows).max(1).mean() < among.max(1).mean()


def test_a_target_ends_the_run_with_a_model_whose_fresh_samples_reach_it():
    rows = chained_rows(1500, LENGTH)
    found = results("train", write_family(rows), "--target-pearson 0.95 -o model")
    run("sample model -n 10000 -o new.fasta")

    assert found["pair_pearson"] >= 0.95
    assert found["epochs"] < results("info model")["options"]["epochs"]
    assert pearson(rows, weights_of(rows), read_family("new.fasta")) > 0.94


def test_a_target_that_is_missed_or_cannot_be_measured_is_told():
    line = f"train {write_family(chained_rows(100, 6))} --target-pearson 0.9999 --epochs 3"

    assert "short of --target-pearson" in run(line, "-o model").stderr
    assert "pcd" in refusal(line, "--method pt -o other", status=USAGE)
