"""Tied couplings, and graphs over hidden units."""

import math
from pathlib import Path

import numpy as np
import pytest
from harness import FAILED, USAGE, contents, refusal, run
from networks import Model, every_state, log_sum

RING = [(i, (i + 1) % 8) for i in range(8)]


def write_edges(pairs):
    Path("edges.csv").write_text("".join(f"{one},{other}\n" for one, other in pairs))


def arrays(model, *names):
    run("export", model, "--force -o arrays")
    return [np.load(f"arrays/{name}.npy") for name in names]


@pytest.mark.parametrize("flags", ["", "--method pcd", "--method pseudo-likelihood"])
@pytest.mark.parametrize("has_graph", [True, False])
def test_a_tied_machine_has_the_likeliest_coupling_and_field(flags, has_graph):
    spins = 2 * every_state(8) - 1
    pairs = RING if has_graph else [(i, j) for i in range(8) for j in range(i)]
    sums = np.column_stack([sum(spins[:, i] * spins[:, j] for i, j in pairs), spins.sum(1)])
    chances = np.exp(sums @ [0.5 if has_graph else 0.1, 0.1])
    drawn = np.random.default_rng(0).choice(256, 2000, p=chances / chances.sum())
    np.save("rows.npy", spins[drawn])
    write_edges(np.array(RING) + 1)
    run(
        "train rows.npy --model bm --hidden 0 --tied on -o model",
        flags,
        "--graph edges.csv" * has_graph,
    )
    couplings, fields = arrays("model", "visible_couplings", "visible_bias")
    found = {couplings[i, j] for i, j in pairs}

    best = np.zeros(2)
    for _ in range(50):  # Newton's method, damped
        weights = np.exp(sums @ best - log_sum(sums @ best))
        curvature = np.cov(sums.T, aweights=weights, ddof=0)
        best += np.linalg.solve(curvature, sums[drawn].mean(0) - weights @ sums) / 2
    assert len(found) == len(set(fields)) == 1
    np.testing.assert_allclose([*found, fields[0]], best, atol=0.03 if "pseudo" in flags else 0.005)


def test_tied_bits_have_the_likeliest_coupling_though_it_is_nearly_their_field():
    """All pairs of 40 bits, whose likelihood depends only on how many are on."""
    random = np.random.default_rng(0)
    on = np.arange(41)
    ways = np.log([float(math.comb(40, count)) for count in on])
    sums = np.column_stack([on * (on - 1) / 2, on])

    def chances(parameters):
        logs = ways + sums @ parameters
        return np.exp(logs - log_sum(logs))

    drawn = random.choice(41, 2000, p=chances([0.05, -1]))
    np.save("rows.npy", random.permuted(on[:40] < drawn[:, None], axis=1))
    run("train rows.npy --model bm --hidden 0 --tied on -o model")
    couplings, fields = arrays("model", "visible_couplings", "visible_bias")

    best = np.zeros(2)
    for _ in range(100):
        curvature = np.cov(sums.T, aweights=chances(best), ddof=0)
        best += np.linalg.solve(curvature, sums[drawn].mean(0) - chances(best) @ sums) / 4
    np.testing.assert_allclose([couplings[0, 1], fields[0]], best, rtol=0.05)


def test_only_bits_or_spins_alone_can_be_tied():
    line = "train builtin:bars-and-stripes --model bm --hidden 2 --tied on -o model"

    assert "--hidden 0" in refusal(line, status=USAGE)


@pytest.mark.parametrize("more", [[], [("h1", "h2"), (4, 1)]])
def test_hidden_units_have_only_their_listed_pairs_also_after_more_training(more):
    random = np.random.default_rng(0)
    causes = random.random((500, 2)) < 0.5
    np.save("rows.npy", np.repeat(causes, 2, 1) ^ (random.random((500, 4)) < 0.05))
    write_edges([(1, "h1"), (2, "h1"), ("H2", 3), (4, "h2"), *more])
    run("train rows.npy --model bm --graph edges.csv --epochs 600 --learning-rate 0.05 -o model")
    run("train rows.npy --init model --epochs 5 -o again")

    for name in ("model", "again"):
        (weights,) = arrays(name, "weights")
        np.testing.assert_array_equal(weights != 0, [[1, 1, 0, 0], [0, 0, 1, 1]])
        assert np.abs(weights[weights != 0]).min() > 2
        assert Model(name).about["structure"].get("within_hidden", False) == bool(more)
    assert "none can be added" in refusal(
        "train rows.npy --init model --hidden 3 -o more", status=USAGE
    )
    assert "h2" in refusal(
        "train rows.npy --model bm --graph edges.csv --hidden 1 -o few", status=USAGE
    )


def test_threads_change_no_byte():
    for threads in (1, 2):
        run(
            "train builtin:digits --model bm --hidden 0 --tied on --epochs 1 -o",
            threads,
            "--threads",
            threads,
        )

    assert contents("1") == contents("2")


def test_a_checkpoint_is_refused_under_other_edges_to_hidden_units():
    line = (
        "train builtin:bars-and-stripes --model bm --graph edges.csv --learning-rate 1e6 -o model"
    )
    write_edges([(1, "h1"), (2, "h2")])
    run(line, status=FAILED)  # it diverges, which leaves a checkpoint
    write_edges([(1, "h2"), (2, "h1")])

    assert "other data" in refusal(line, "--resume")
