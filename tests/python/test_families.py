"""The estimators of rows in a context, of ratings, of documents, of codes and of filters."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from harness import contents, run
from sklearn.base import clone

import gibbsite

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "piece": np.repeat(["a", "b"], 60),
        "dose": RANDOM.choice(["low", "high"], 120),
        "level": RANDOM.normal(size=120).cumsum().round(2),
    }
)
PAIRS = RANDOM.permutation(400)[:200]
RATINGS = pd.DataFrame({"user": PAIRS // 20, "item": PAIRS % 20, "rating": PAIRS % 5 + 1})
COUNTS = pd.DataFrame(RANDOM.poisson(1, (50, 8)), columns=list("abcdefgh"))
SMALL = {"hidden": 4, "epochs": 5}


@pytest.mark.parametrize(
    ("estimator", "frame", "flags"),
    [
        (gibbsite.ConditionalRBM(given=["dose"], **SMALL), ROWS, "--given dose"),
        (gibbsite.ConditionalRBM(history=2, by="piece", **SMALL), ROWS, "--history 2 --by piece"),
        (gibbsite.RatingsRBM(**SMALL), RATINGS, "--model ratings"),
        (gibbsite.TopicRBM(**SMALL), COUNTS, "--model topics"),
    ],
)
def test_an_estimator_makes_the_model_of_the_command(estimator, frame, flags):
    frame.to_csv("data.csv", index=False)
    run("train data.csv --hidden 4 --epochs 5 -o command", flags)
    clone(estimator).fit("data.csv").save("python")
    loaded, fitted = gibbsite.load("command"), pickle.loads(pickle.dumps(estimator.fit(frame)))

    assert contents("python") == contents("command")
    assert type(loaded) is type(estimator)
    np.testing.assert_array_equal(fitted.score_samples(frame), loaded.score_samples(frame))


def test_a_conditional_model_draws_and_fills_frames():
    given = gibbsite.ConditionalRBM(given="dose", **SMALL).fit(ROWS)
    onwards = gibbsite.ConditionalRBM(history=1, by="piece", **SMALL).fit(ROWS)
    holes = ROWS.assign(level=ROWS["level"].mask(ROWS.index == 9))

    assert list(given.sample(ROWS[["dose"]][:2], 3)["dose"]) == list(ROWS["dose"][:2].repeat(3))
    assert list(onwards.sample(ROWS, 2)["piece"]) == ["a", "a", "b", "b"]
    assert onwards.impute(holes)["level"][9] == pytest.approx(ROWS["level"][8:11].mean(), abs=2)


def test_columns_of_an_array_are_given_by_their_numbers():
    rows = RANDOM.normal(size=(100, 3))
    model = gibbsite.ConditionalRBM(given=[1, 3], **SMALL).fit(rows)
    drawn = model.sample(rows[:4, [0, 2]], 1)

    np.testing.assert_allclose(drawn[:, [0, 2]], rows[:4, [0, 2]])


def test_ratings_are_guessed_and_listed_under_their_own_ids():
    model = gibbsite.RatingsRBM(**SMALL).fit(RATINGS[:150], valid=RATINGS[150:])
    lists = model.recommend(top=2)

    np.testing.assert_allclose(model.predict(RATINGS[150:]), RATINGS["rating"][150:], atol=0.5)
    assert lists.dtypes.tolist() == [np.dtype(int)] * 3
    assert lists.merge(RATINGS[:150]).empty
    assert model.score(RATINGS[150:]) == model.evaluate(RATINGS[150:].to_numpy())["ndcg"]


def test_documents_come_as_strings_or_as_a_sparse_matrix():
    texts = ["a cat sat", "", "the cat ran"]
    from_text = gibbsite.TopicRBM(**SMALL).fit(texts * 20)
    dense, sparse = (
        gibbsite.TopicRBM(**SMALL).fit_transform(counts)
        for counts in (COUNTS.to_numpy(), scipy.sparse.csr_array(COUNTS))
    )

    assert list(from_text.score_samples([*texts, ""]) < 0) == [True, False, True, False]
    np.testing.assert_array_equal(dense, sparse)


@pytest.mark.parametrize(
    ("estimator", "flags"),
    [
        (gibbsite.SparseCoding(sparsity_cost=0.5, **SMALL), "sparse-coding --sparsity-cost 0.5"),
        (gibbsite.ConvolutionalRBM(filter=3, pool=2, **SMALL), "convolutional --filter 3 --pool 2"),
    ],
)
def test_codes_and_filters_give_the_features_of_the_command(estimator, flags):
    pictures = np.random.default_rng(1).random((40, 6, 6))
    np.save("pictures.npy", pictures)
    run("train pictures.npy --hidden 4 --epochs 5 -o command --model", flags)
    run("transform command pictures.npy -o features.npy")

    assert type(gibbsite.load("command")) is type(estimator)
    np.testing.assert_array_equal(estimator.fit_transform(pictures), np.load("features.npy"))
