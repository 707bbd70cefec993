"""P(K), the K-pairwise model, entropy and the errors of couplings, against enumeration."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from families import arrays_of, scores, table
from harness import USAGE, contents, refusal, results, run
from scipy.special import log_softmax, softmax

UNITS = 7
BITS = np.array(list(itertools.product([0, 1], repeat=UNITS)))
COUNTS = BITS.sum(1)
PAIRS = np.triu_indices(UNITS, 1)
PAIRWISE = "--model bm --hidden 0"
each_coding = pytest.mark.parametrize("low", [0, -1], ids=["bits", "spins"])


def states_of(low):
    return np.where(BITS, 1, low)


def planted(low, synchrony):
    """Imports a machine, and gives each state's log-probability."""
    random, states = np.random.default_rng(1), states_of(low)
    bias = random.normal(-0.3, 0.3, UNITS).astype("f4")
    upper = np.triu(random.normal(0, 0.4 / (1 - low), (UNITS, UNITS)), 1).astype("f4")
    by_count = synchrony * random.normal(size=UNITS + 1).astype("f4")
    Path("planted").mkdir()
    np.save("planted/visible_bias.npy", bias)
    np.save("planted/visible_couplings.npy", upper + upper.T)
    if synchrony:
        np.save("planted/synchrony_bias.npy", by_count)
    run("import planted -o truth --visible", "spin" if low else "binary")
    np.save("all.npy", states)
    return log_softmax(states @ bias + ((states @ upper) * states).sum(1) + by_count[COUNTS])


def drawn(low, logs, count, seed=0):
    return np.random.default_rng(seed).choice(states_of(low), count, p=np.exp(logs))


def shares(rows):
    return np.bincount((rows > 0).sum(1), minlength=UNITS + 1) / len(rows)


@each_coding
def test_a_k_pairwise_model_has_its_probabilities_conditionals_and_samples(low):
    logs = planted(low, synchrony=True)
    flipped = np.arange(2**UNITS)[:, None] ^ 1 << np.arange(UNITS)
    conditionals = (logs[:, None] - np.logaddexp(logs[:, None], logs[flipped])).sum(1)

    np.testing.assert_allclose(scores("truth", "all.npy"), logs, atol=1e-5)
    np.testing.assert_allclose(scores("truth", "all.npy", "--estimator ais"), logs, atol=0.03)
    np.testing.assert_allclose(
        scores("truth", "all.npy", "--quantity pseudo-likelihood"), conditionals, atol=1e-4
    )
    for sampler in ("gibbs", "gibbs --scan random", "tempering"):
        run("sample truth -n 10000 --steps 60 --force -o rows.npy --sampler", sampler)
        np.testing.assert_allclose(
            shares(np.load("rows.npy")), np.bincount(COUNTS, np.exp(logs)), atol=0.02
        )


@each_coding
@pytest.mark.parametrize("method", ["exact", "pcd"])
def test_synchrony_gives_the_p_of_k_that_pairs_cannot(low, method):
    rows = drawn(low, planted(low, synchrony=True), 5000)
    np.save("rows.npy", rows)
    line = f"train rows.npy {PAIRWISE} --method {method} --epochs 150 --learning-rate 0.02"
    run(line, "-o pairs")
    run(line, "--synchrony -o both")
    gaps = [
        abs(np.bincount(COUNTS, np.exp(scores(name, "all.npy"))) - shares(rows)).max()
        for name in ("pairs", "both")
    ]

    assert gaps[0] > 0.05
    assert gaps[1] < 0.01


def test_the_weights_of_synchrony_are_exported_and_inherited():
    np.save("rows.npy", drawn(0, planted(0, synchrony=True), 50))
    run("train rows.npy --init truth --epochs 1 --learning-rate 0 -o again")
    run("export again -o arrays")

    np.testing.assert_array_equal(
        np.load("arrays/synchrony_bias.npy"), np.load("planted/synchrony_bias.npy")
    )
    assert "--synchrony" in refusal("export again -o bqm.json", status=USAGE)


@pytest.mark.parametrize(
    "flags",
    [
        "--model bm --hidden 2",
        f"{PAIRWISE} --method pseudo-likelihood",
        f"{PAIRWISE} --visible gaussian",
        "--model rbm",
    ],
)
def test_synchrony_is_refused_where_it_has_no_place(flags):
    np.save("rows.npy", BITS)

    assert "--synchrony" in refusal("train rows.npy --synchrony -o model", flags, status=USAGE)


def test_a_diagnosis_lists_p_of_k():
    logs = planted(0, synchrony=True)
    rows = drawn(0, logs, 9000)
    np.save("rows.npy", rows)
    listed = results("diagnose truth rows.npy")["fit"]["synchrony"]
    run("report truth rows.npy -o page.html")

    assert {one["k"]: one["data"] for one in listed} == pytest.approx(dict(enumerate(shares(rows))))
    assert all(abs(one["model"] - one["data"]) < 4 * one["noise"] < 0.06 for one in listed)
    assert [one["model"] for one in listed] == pytest.approx(
        np.bincount(COUNTS, np.exp(logs)), abs=1e-6
    )
    assert b"Synchrony" in contents("page.html")


@pytest.mark.parametrize("estimator", ["exact", "ais"])
def test_the_entropy_is_that_of_the_enumerated_states(estimator):
    logs = planted(-1, synchrony=True)
    rows = drawn(-1, logs, 500)
    np.save("rows.npy", rows)
    found = results("eval truth rows.npy --estimator", estimator)
    on = (rows > 0).mean(0)

    assert found["entropy"] == pytest.approx(
        -np.exp(logs) @ logs, abs=1e-5 + 4 * found["entropy_error"]
    )
    assert (found["entropy_error"] == 0) == (estimator == "exact")
    assert found["entropy_error"] < 0.05
    assert found["independent_entropy"] == pytest.approx(
        -(on @ np.log(on) + (1 - on) @ np.log(1 - on))
    )


def errors_of(rows, method):
    np.save("rows.npy", rows)
    run("train rows.npy --l2 0 --force -o model", PAIRWISE, "--method", method)
    pairs = sorted(table("couplings model rows.npy"), key=lambda row: (row["i"], row["j"]))
    return np.array([float(row["coupling_error"]) for row in pairs])


def features_of(states):
    return np.c_[states, states[:, PAIRS[0]] * states[:, PAIRS[1]]]


@each_coding
def test_errors_after_likelihood_are_from_the_fisher_information(low):
    rows = drawn(low, planted(low, synchrony=False), 1000)
    errors = errors_of(rows, "exact --epochs 200")
    bias, couplings = arrays_of("model")
    features = features_of(states_of(low))
    fisher = np.cov(
        features.T, aweights=softmax(features @ np.r_[bias, couplings[PAIRS]]), bias=True
    )

    np.testing.assert_allclose(
        errors, np.sqrt(np.linalg.inv(fisher).diagonal()[UNITS:] / len(rows)), rtol=1e-4
    )


@each_coding
def test_errors_after_pseudo_likelihood_are_from_the_sandwich(low):
    rows = drawn(low, planted(low, synchrony=False), 1000)
    errors = errors_of(rows, "pseudo-likelihood")
    bias, couplings = arrays_of("model")
    curvature, slopes = 0, 0
    for unit in np.eye(UNITS, dtype=bool):
        change = features_of(np.where(unit, 1, rows)) - features_of(np.where(unit, low, rows))
        high = 1 / (1 + np.exp(-change @ np.r_[bias, couplings[PAIRS]]))
        curvature += (change.T * high * (1 - high)) @ change
        slopes += change * ((rows[:, unit] > 0) - high[:, None])
    inverse = np.linalg.inv(curvature)

    np.testing.assert_allclose(
        errors, np.sqrt((inverse @ slopes.T @ slopes @ inverse).diagonal()[UNITS:]), rtol=1e-4
    )


def test_errors_from_samples_are_those_of_independent_spins():
    np.save("rows.npy", np.random.default_rng(0).choice([-1, 1], (4000, 18)))
    run("train rows.npy --epochs 5 --monitor none -o model", PAIRWISE)
    errors = [float(row["coupling_error"]) for row in table("couplings model rows.npy")]

    np.testing.assert_allclose(errors, 4000**-0.5, rtol=0.06)


def test_errors_are_refused_for_hidden_units(model, data):
    assert "--hidden 0" in refusal("couplings", model, data, "-o out.csv", status=USAGE)
