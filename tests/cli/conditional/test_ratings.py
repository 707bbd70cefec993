"""Ratings and clicks."""

from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run
from networks import read_table, write_table

USERS, ITEMS, NOISE = 500, 60, 0.3
QUICK = "--hidden 16 --epochs 80"


def made_up():
    """Users mostly pick the items of their own third, and rate by two factors."""
    random = np.random.default_rng(0)
    is_own = np.arange(USERS)[:, None] % 3 == np.arange(ITEMS) % 3
    user, item = np.nonzero(random.random((USERS, ITEMS)) < np.where(is_own, 0.7, 0.1))
    tastes, traits = random.normal(0, 0.8, (USERS, 2)), random.normal(0, 0.8, (ITEMS, 2))
    rating = 5 + (tastes[user] * traits[item]).sum(1) + random.normal(0, NOISE, len(user))
    table = {"user": user, "item": np.char.add("i", item.astype(str)), "rating": rating.round(2)}
    is_new = random.random(len(user)) < 0.15
    return [{name: cells[rows] for name, cells in table.items()} for rows in (~is_new, is_new)]


TRAIN, TEST = made_up()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ratings")
    write_table(folder / "train.csv", TRAIN)
    write_table(folder / "test.csv", TEST)
    run("train", folder / "train.csv", "--model ratings", QUICK, "-o", folder / "model")
    return folder


@pytest.fixture(autouse=True)
def _files(folder, _empty_folder):
    for name in ("train.csv", "test.csv", "model"):
        Path(name).symlink_to(folder / name)


def guesses(model, pairs, *flags):
    run("predict", model, pairs, "--force -o guesses.csv", *flags)
    return read_table("guesses.csv")["rating"].astype(float)


def lists(*words):
    run("recommend", *words, "--force -o lists.csv")
    found = read_table("lists.csv")
    return {user: list(found["item"][found["user"] == user]) for user in np.unique(found["user"])}


def test_eval_measures_what_predict_and_recommend_write():
    found, best = results("eval model test.csv"), lists("model")
    is_hit = TEST["rating"] >= np.median(TRAIN["rating"])
    discounts = 1 / np.log2(np.arange(2, 12))
    gains = [
        discounts[np.isin(best[str(user)], hits)].sum() / discounts[: len(hits)].sum()
        for user in np.unique(TEST["user"][is_hit])
        for hits in [TEST["item"][is_hit & (TEST["user"] == user)]]
    ]
    errors = guesses("model", "test.csv") - TEST["rating"]

    assert found["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)
    assert found["ndcg"] == pytest.approx(np.mean(gains), rel=0.02)
    assert found["rmse"] < 0.7 * found["biases_rmse"]
    assert found["ndcg"] > 2 * found["popularity_ndcg"]


def test_a_users_next_item_has_a_probability_of_one():
    items = [f"i{item}" for item in range(ITEMS)]
    write_table("pairs.csv", {"user": [7] * ITEMS, "item": items})
    run("score model pairs.csv -o scores.npy")
    scores = np.load("scores.npy")

    assert np.nansum(np.exp(scores)) == pytest.approx(1, abs=1e-5)
    assert set(np.array(items)[np.isnan(scores)]) == set(TRAIN["item"][TRAIN["user"] == 7])


def test_no_list_has_an_item_that_its_user_rated():
    best = lists("model --top 100")

    for user in range(0, USERS, 50):
        rated = list(TRAIN["item"][TRAIN["user"] == user])
        assert sorted(best[str(user)] + rated) == sorted(set(TRAIN["item"]))
    assert list(read_table("lists.csv")) == ["user", "rank", "item"]
    assert read_table("lists.csv")["rank"][0] == "1"


def test_a_new_user_gets_the_list_of_an_old_one_with_the_same_ratings():
    own = {name: cells[TRAIN["user"] == 7] for name, cells in TRAIN.items()}
    write_table("new.csv", own | {"user": ["newcomer"] * len(own["item"])})

    assert lists("model new.csv") == {"newcomer": lists("model")["7"]}


def test_a_model_that_forgets_its_users_answers_alike_once_it_is_told():
    said = run("train train.csv --model ratings --forget-users -o bare", QUICK).stderr

    assert "will keep" not in said
    assert "will keep" in run("train train.csv --model ratings --epochs 1 -o full").stderr
    assert b'users\\":[]' in contents("bare")
    assert b"kept." not in contents("bare")
    assert "forgotten" in refusal("recommend bare -o lists.csv", status=USAGE)
    np.testing.assert_array_equal(
        guesses("bare", "test.csv", "--rated train.csv"), guesses("model", "test.csv")
    )


def test_an_unknown_user_or_item_gets_the_guess_that_is_left():
    Path("pairs.csv").write_text("user,item\nnobody,i3\n7,nothing\nnobody,nothing\n,\n7,i3\n")
    found = guesses("model", "pairs.csv")
    means = [TRAIN["rating"][rows].mean() for rows in (TRAIN["item"] == "i3", TRAIN["user"] == 7)]

    np.testing.assert_allclose(found[:3], [*means, TRAIN["rating"].mean()], atol=0.3)
    assert found[3] == found[2]


def test_the_columns_are_found_by_their_names_or_their_order():
    rows = list(zip(*TRAIN.values(), strict=True))
    Path("named.csv").write_text(
        "Timestamp;Book-Rating;ISBN;User-ID\n"
        + "".join(f"{1e9 + at:.0f};{r};{i};{u}\n" for at, (u, i, r) in enumerate(rows))
    )
    Path("bare.tsv").write_text("".join(f"{u}\t{i}\t{r}\t978300760\n" for u, i, r in rows))
    for name in ("train.csv", "named.csv", "bare.tsv"):
        run("train", name, "--model ratings --epochs 1 -o", name + ".m")

    assert contents("train.csv.m") == contents("named.csv.m") == contents("bare.tsv.m")


def test_of_a_pair_that_is_rated_twice_the_latest_counts():
    head = "user,item,rating,time\na,x,1,20\na,y,2,20\nb,x,5,20\n"
    Path("once.csv").write_text(head)
    Path("twice.csv").write_text(head + "a,x,4,10\n")
    run("train once.csv --model ratings --epochs 3 -o once")

    assert "line 5" in run("train twice.csv --model ratings --epochs 3 -o twice").stderr
    run("predict once once.csv -o 1.csv")
    run("predict twice once.csv -o 2.csv")
    assert contents("1.csv") == contents("2.csv")


def test_clicks_are_ranked():
    write_table("clicks.csv", {name: TRAIN[name] for name in ("user", "item")})
    run("train clicks.csv --model ratings -o clicks", QUICK)
    found = results("eval clicks test.csv")

    assert "rmse" not in found
    assert found["ndcg"] > 2 * found["popularity_ndcg"]
    assert "clicks" in refusal("predict clicks test.csv -o out.csv", status=USAGE)


def test_more_items_than_a_shortlist_holds_are_learnt_too():
    random = np.random.default_rng(1)
    user = np.repeat(np.arange(1500), 30)
    table = {"user": user, "item": (600 * random.random(len(user)) ** 3).astype(int) * 5 + user % 5}
    write_table("clicks.csv", table)
    found = results("train clicks.csv --model ratings --hidden 8 --epochs 20 -o clicks")

    assert len(set(table["item"])) > 2048
    assert found["valid_log_likelihood"] > found["independent_log_likelihood"] + 1


def test_ratings_that_the_model_knows_are_no_test_of_it():
    assert results("eval model train.csv")["reliable"] is False
    assert results("report model test.csv -o page.html")["reliable"] is True
    assert b"nDCG@10" in contents("page.html")


@pytest.mark.parametrize(("row", "cause"), [("b,y,good", "is no rating"), (",y,3", "has no user")])
def test_a_bad_row_is_refused_by_its_line(row, cause):
    Path("bad.csv").write_text(f"user,item,rating\na,x,1\nb,x,2\n{row}\n")
    message = run("train bad.csv --model ratings -o out", status=1).stderr

    assert "bad.csv, line 4" in message
    assert cause in message


def test_ids_that_a_double_would_round_stay_apart():
    ids = [str(76561197960265728 + user) for user in range(6)]
    write_table("long.csv", {"user": ids * 2, "item": [*"abcdef", *"bcdefa"], "rating": range(12)})
    run("train long.csv --model ratings --epochs 2 -o long")
    run("recommend long --top 1 -o lists.csv")

    assert list(read_table("lists.csv")["user"]) == ids


@pytest.mark.parametrize(
    ("header", "used"),
    [
        ("id,user,item", "user, item"),
        ("user,item,user_rating_count,rating", "user, item, rating"),
        ("user_id,startup_id,rating", "user_id, startup_id, rating"),
        ("CANDIDATE_ID,JOB_ID,RATING", "CANDIDATE_ID, JOB_ID, RATING"),
        ("Book-Rating,ISBN,User-ID", "User-ID, ISBN, Book-Rating"),
        ("timestamp,movieId,userId,stars", "userId, movieId, stars"),
    ],
)
def test_columns_are_known_by_their_names(header, used):
    rows = np.arange(24).reshape(6, 4)[:, : header.count(",") + 1]
    np.savetxt("named.csv", rows, "%d", ",", header=header, comments="")

    assert f"columns {used}\n" in run("train named.csv --model ratings --epochs 1 -o named").stderr


def test_the_latest_rating_is_found_by_a_date_in_any_order():
    head = "user,item,rating,date\nb,x,2,13/01/2020\nb,y,3,13/01/2020\na,x,5,31/12/2021\n"
    Path("once.csv").write_text(head)
    Path("twice.csv").write_text(head + "a,x,1,15/01/2020\n")
    for name in ("once", "twice"):
        run(f"train {name}.csv --model ratings --epochs 3 -o {name}")
        run(f"predict {name} once.csv -o {name}.out.csv")

    assert contents("once.out.csv") == contents("twice.out.csv")


@pytest.mark.parametrize(
    "header", ["userId,movieId,avg_rating,my_rating", "s,d,studage,y", "userId,Alien,Brazil,Casino"]
)
def test_two_columns_that_could_be_the_ratings_are_both_named(header):
    lines = "".join(f"{row % 5},{row // 5},{row % 3},{row % 4}\n" for row in range(30))
    *first, third, last = header.split(",")
    Path("both.csv").write_text(f"{header}\n{lines}")
    Path("one.csv").write_text(",".join([*first, third, "rating\n"]) + lines)

    assert f'"{third}" or "{last}"' in refusal("train both.csv --model ratings -o both")
    assert ", rating\n" in run("train one.csv --model ratings --epochs 1 -o one").stderr
