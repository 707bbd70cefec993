"""Alignments, mutants and other programs' files, from Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gibbsite

CASES = Path(__file__).parents[1] / "cli" / "biology" / "cases"
ANSWER = "log_probability_change"


def test_mutants_come_as_a_list_a_frame_or_a_file():
    model = gibbsite.import_arrays(CASES / "toy.model")
    frame = pd.read_csv(CASES / "toy_mutants.csv")

    for mutants in (frame, list(frame["mutant"]), CASES / "toy_mutants.csv"):
        np.testing.assert_allclose(
            model.mutations(mutants=mutants)[ANSWER], frame["expected"], atol=1e-4
        )


def test_the_scores_never_replace_the_list_of_mutants(tmp_path):
    model, path = gibbsite.import_arrays(CASES / "toy.model"), tmp_path / "mutants.csv"
    path.write_text(listed := (CASES / "toy_mutants.csv").read_text())

    with pytest.raises(ValueError, match="mutants"):
        model.mutations(mutants=path, output=path, force=True)
    assert path.read_text() == listed


def test_a_focus_numbers_the_residues_and_survives_plmc_s_format(tmp_path):
    model = gibbsite.BoltzmannMachine(hidden=0, method="pseudo-likelihood", focus="toy")
    model.fit(CASES / "toy.a2m").export(tmp_path / "toy.model", CASES / "toy.a2m")
    ours, again = model.mutations(), gibbsite.import_arrays(tmp_path / "toy.model").mutations()

    assert model.couplings().iloc[0][["i", "j", "letter_i"]].tolist() == [104, 111, "V"]
    assert ours["mutation"].tolist() == again["mutation"].tolist()
    np.testing.assert_allclose(ours[ANSWER], again[ANSWER], atol=1e-4)


def test_a_focus_needs_a_file():
    with pytest.raises(ValueError, match="focus"):
        gibbsite.BoltzmannMachine(hidden=0, focus="toy").fit(gibbsite.read(CASES / "toy.a2m"))


def test_an_rbm_of_an_alignment_stays_one():
    assert gibbsite.RBM(epochs=1).fit(CASES / "toy.a2m").info()["model"] == "rbm"


def test_rows_give_the_couplings_their_errors():
    spins = np.random.default_rng(0).choice([-1, 1], (2500, 4))
    model = gibbsite.BoltzmannMachine(hidden=0, method="pseudo-likelihood").fit(spins)

    np.testing.assert_allclose(model.couplings(spins)["coupling_error"], 0.02, rtol=0.02)
