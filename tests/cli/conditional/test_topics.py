"""The replicated softmax."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from harness import contents, refusal, results, run
from networks import write_table

WORDS, THEMES = 60, 4


def documents(count, seed):
    """Each has one theme, whose words are six times as likely."""
    random = np.random.default_rng(seed)
    themes = random.integers(0, THEMES, count)
    odds = np.where(np.arange(WORDS) % THEMES == themes[:, None], 6.0, 1.0)
    lengths = np.exp(random.uniform(1, 6, count)).astype(int)
    return random.multinomial(lengths, odds / odds.sum(1, keepdims=True)), themes


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    np.save(folder / "counts.npy", documents(600, 0)[0])
    flags = "--model topics --hidden 12 --epochs 150 --learning-rate 0.01 -o"
    run("train", folder / "counts.npy", flags, folder / "model")
    return folder / "model"


def scores(model, counts, *flags):
    np.save("asked.npy", counts)
    run("score", model, "asked.npy --force -o scores.npy", *flags)
    return np.load("scores.npy")


def arrays(model):
    run("export", model, "-o arrays")
    names = ("weights", "visible_bias", "hidden_bias")
    return [np.load(f"arrays/{name}.npy").astype(float) for name in names]


def test_all_the_texts_of_one_length_have_a_probability_of_one(fitted):
    pairs = np.array(list(itertools.product(range(WORDS), repeat=2)))

    assert np.exp(scores(fitted, np.eye(WORDS)[pairs].sum(1))).sum() == pytest.approx(1, abs=1e-4)


def test_scores_and_features_are_those_of_the_exported_arrays(fitted):
    weights, visible, hidden = arrays(fitted)
    counts = documents(50, 1)[0]
    lengths = counts.sum(1, keepdims=True)
    inputs = counts @ weights.T + lengths * hidden
    states = np.array(list(itertools.product([0, 1], repeat=len(hidden))))
    merits = states @ hidden + np.logaddexp.reduce(visible + states @ weights, 1)
    log_z = np.logaddexp.reduce(lengths * merits, 1)
    expected = counts @ visible + np.logaddexp(0, inputs).sum(1) - log_z

    np.testing.assert_allclose(scores(fitted, counts), expected, atol=0.01)
    np.testing.assert_allclose(scores(fitted, counts, "--estimator ais"), expected, atol=0.3)
    run("transform", fitted, "asked.npy -o features.npy")
    np.testing.assert_allclose(np.load("features.npy"), (1 + np.tanh(inputs / 2)) / 2, atol=1e-3)


def test_the_perplexity_comes_near_that_of_the_true_themes(fitted):
    counts, themes = documents(300, 2)
    np.save("new.npy", counts)
    found = results("eval", fitted, "new.npy --estimator ais")
    odds = np.where(np.arange(WORDS) % THEMES == themes[:, None], 6.0, 1.0)
    nats = (counts * np.log(odds / odds.sum(1, keepdims=True))).sum() - 300 * np.log(THEMES)

    assert found["reliable"]
    assert found["tokens"] == counts.sum()
    assert found["perplexity"] == pytest.approx(np.exp(-nats / counts.sum()), rel=0.04)
    assert found["unigram_perplexity"] == pytest.approx(WORDS, rel=0.02)


def test_a_hasty_annealing_stays_above_the_mean_field_bound(fitted):
    weights, visible, hidden = arrays(fitted)
    counts = 40 * documents(20, 3)[0]
    hasty = scores(fitted, counts, "--estimator ais --ais-steps 2 --ais-chains 8")
    lengths, words = counts.sum(1, keepdims=True), counts / counts.sum(1, keepdims=True)
    for _ in range(20):
        means = (1 + np.tanh(lengths * (words @ weights.T + hidden) / 2)) / 2
        words = np.exp(visible + means @ weights)
        words /= words.sum(1, keepdims=True)
    entropy = (words * (visible - np.log(words))).sum(1)
    bounds = lengths[:, 0] * entropy + np.logaddexp(0, lengths * (words @ weights.T + hidden)).sum(
        1
    )
    weight = counts @ visible + np.logaddexp(0, counts @ weights.T + lengths * hidden).sum(1)

    assert (hasty <= weight - bounds + 0.5).all()


def test_every_format_of_counts_gives_the_same_weights():
    counts = documents(40, 4)[0]
    np.save("counts.npy", counts)
    columns = {f"w{word}": counts[:, word] for word in range(WORDS)}
    write_table("counts.csv", {"id": np.arange(40), "title": ["a title"] * 40} | columns)
    lines = [" ".join(f"{word + 1}:{row[word]}" for word in row.nonzero()[0]) for row in counts]
    Path("counts.svm").write_text("".join(f"7 {line}\n" for line in lines))
    for name in ("counts.npy", "counts.csv", "counts.svm"):
        run("train", name, "--model topics --hidden 4 --epochs 3 -o model --force")
        run("export model -o", name[-3:])

    assert contents("npy/weights.npy") == contents("csv/weights.npy") == contents("svm/weights.npy")


def test_a_text_has_a_document_on_each_line():
    lines = ["The cat, and the dog.", "Stocks fell; bonds <b> rose!", "", "the DOG", "unheard of"]
    Path("text.txt").write_text("\n".join(lines[:3] * 50))
    Path("new.txt").write_text("\n".join(lines))
    run("train text.txt --model topics --hidden 2 --epochs 100 -o model")
    found = results("score model new.txt -o scores.npy")
    run("report model -o page.html")

    assert (found["tokens"], found["unknown_tokens"], found["empty_documents"]) == (12, 2, 2)
    assert list(np.load("scores.npy") < 0) == [True, True, False, True, False]
    assert b"bonds" in contents("page.html")


@pytest.mark.parametrize("count", ["-2", "0.5"])
def test_what_is_no_count_is_refused_by_its_line(count):
    Path("counts.svm").write_text(f"1 1:2 2:1\n1\n2 1:1 3:{count}\n")
    message = refusal("train counts.svm --model topics -o model")

    assert "counts.svm, line 3" in message
    assert f"{count} is no count" in message


def test_a_year_and_a_total_are_no_words():
    counts = np.random.default_rng(0).poisson(2, (30, 12))
    words = {f"w{word}": column for word, column in enumerate(counts.T)}
    write_table("plain.csv", words)
    write_table("more.csv", {"year": 2000 + counts[:, 0], **words, "total": counts.sum(1)})
    for name in ("plain", "more"):
        run(f"train {name}.csv --model topics --hidden 2 --epochs 2 -o {name}")

    assert results("eval more more.csv") == results("eval plain plain.csv")
