"""Conditional machines with their defaults: sequences, ratings and topics."""

import gzip
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_files
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

import common
import recommenders
from common import Array, Bench, Row, verdict

RTRBM, RNN_NADE = -6.35, -5.56
RMSE_TARGET, NDCG_TARGET = 1.416, 0.13
UNIGRAM_MIXTURE = 828
EPOCH_SECONDS, MEGABYTES, GROWTH = 30, 1000, 12
USERS, ITEMS = 100_000, 20_000
NEIGHBOURS = 10


def splits(bench: Bench, pattern: str) -> list[Path]:
    return [bench.options.data / pattern.format(split) for split in ("train", "valid", "test")]


def sequences(bench: Bench) -> Iterator[Row]:
    train, valid, test = splits(bench, "sequences/chorales.{}.csv.gz")
    seconds = bench.train(train, "--history", 8, "--by", "piece", "--valid", valid)
    start = time.perf_counter()
    results = bench.evaluate(test)

    task = f"chorales: {seconds:.0f} s, and {time.perf_counter() - start:.0f} s to evaluate"
    targets = f"{common.against(RTRBM, results)}; {common.against(RNN_NADE, results)}"
    yield [task, "nats a frame", common.likelihood(results), targets]
    yield [task, "annealed in reverse", common.reverse_likelihood(results), ""]
    yield [task, "independent notes", f"{results['independent_log_likelihood']:.2f}", ""]


def rating_rows(bench: Bench, name: str, files: list[Path]) -> Iterator[Row]:
    """Every side chooses on the validation ratings, and knows only the training ones."""
    seconds = bench.train(files[0], "--model", "ratings", "--valid", files[1])
    results = bench.evaluate(files[2])
    ratings = recommenders.Ratings.read(files)

    task = f"{name}: {seconds:.0f} s"
    for key, baseline, peer, figure in [
        ("rmse", "biases", "alternating least squares", recommenders.least_squares_rmse(ratings)),
        ("ndcg", "popularity", "EASE", recommenders.ease_ndcg(ratings)),
    ]:
        ours = results[key]
        met = ours <= RMSE_TARGET if key == "rmse" else ours >= NDCG_TARGET
        target = verdict(str(RMSE_TARGET if key == "rmse" else NDCG_TARGET), met)
        yield [task, key, f"{ours:.4f}", target if name == "films" else ""]
        yield [task, f"{key} of {baseline}", f"{results[f'{baseline}_{key}']:.4f}", ""]
        yield [task, f"{key} of {peer}", f"{figure:.4f}", ""]


def films(bench: Bench) -> Iterator[Row]:
    return rating_rows(bench, "films", splits(bench, "ratings/movies.{}.csv.gz"))


def made_up_ratings(users: int, items: int, count: int) -> pd.DataFrame:
    """Five stars from biases, ten tastes and noise. Some items are rated far more than others."""
    random = np.random.default_rng(0)
    shares = 1 / (np.arange(items) + items / 100)
    drawn = count * 3 // 2
    cells = random.integers(0, users, drawn) * items
    cells += random.choice(items, drawn, p=shares / shares.sum())
    user, item = np.divmod(random.permutation(np.unique(cells))[:count], items)

    stars = 3.4 + random.normal(0, 0.4, users)[user] + random.normal(0, 0.4, items)[item]
    for _ in range(10):
        stars += random.normal(0, 0.45, users)[user] * random.normal(0, 0.45, items)[item]
    stars = np.clip(np.rint(stars + random.normal(0, 0.6, len(user))), 1, 5).astype(int)
    return pd.DataFrame({"user": user, "item": item, "rating": stars})


def save(bench: Bench, name: str, ratings: pd.DataFrame) -> Path:
    path = bench.gibbsite.scratch / f"{name}.csv"
    ratings.to_csv(path, index=False)
    return path


def dense(bench: Bench) -> Iterator[Row]:
    ratings = made_up_ratings(3000, 1000, 400_000)
    parts = {"train": ratings[80_000:], "valid": ratings[:40_000], "test": ratings[40_000:80_000]}
    files = [save(bench, name, part) for name, part in parts.items()]
    return rating_rows(bench, "dense made-up ratings", files)


def scale(bench: Bench) -> Iterator[Row]:
    """Whole processes of one epoch, with reading, the biases and writing."""
    seconds = {}
    for count in (1_000_000, 10_000_000):
        ratings = save(bench, "many", made_up_ratings(USERS, ITEMS, count))
        command = ["train", ratings, "--model", "ratings", "--epochs", 1, "-o", bench.model]
        start = time.perf_counter()
        peak = bench.gibbsite.peak_megabytes(*command)
        seconds[count] = time.perf_counter() - start

        task = f"{count:,} ratings, {USERS:,} x {ITEMS:,}"
        in_time = verdict(f"{EPOCH_SECONDS} s", seconds[count] <= EPOCH_SECONDS)
        yield [task, "seconds", f"{seconds[count]:.1f}", in_time]
        yield [task, "peak MB", f"{peak:.0f}", verdict(f"{MEGABYTES} MB", peak <= MEGABYTES)]
    few, many = seconds.values()
    target = verdict(f"at most {GROWTH}x", many <= GROWTH * few)
    yield ["ten times the ratings", "time", f"{many / few:.1f}x", target]


def precision(features: list[Array], groups: list[Array]) -> float:
    """The share of a test document's nearest training ones, by cosine, that have its group."""
    known, asked = map(normalize, features)
    nearest = np.argsort(-asked @ known.T, axis=1)[:, :NEIGHBOURS]
    return float(np.mean(groups[0][nearest] == groups[1][:, None]))


def topics(bench: Bench) -> Iterator[Row]:
    train, valid, test = splits(bench, "topics/news.{}.svm.gz")
    task = f"newsgroups: {bench.train(train, '--model', 'topics', '--valid', valid):.0f} s"
    results = bench.evaluate(test)

    met = results["perplexity"] < UNIGRAM_MIXTURE and results["reliable"]
    target = verdict(f"under {UNIGRAM_MIXTURE}, and reliable", met)
    yield [task, "perplexity", f"{results['perplexity']:.0f}", target]
    yield [task, "annealed in reverse", f"{results['reverse_perplexity']:.0f}", ""]
    yield [task, "the unigram's", f"{results['unigram_perplexity']:.0f}", ""]

    features = []
    for path in (train, test):
        bench.gibbsite.run("transform", bench.model, path, "-o", bench.model.with_name("f.npy"))
        features.append(np.load(bench.model.with_name("f.npy")))
    with gzip.open(train) as first, gzip.open(test) as second:
        known, known_groups, asked, asked_groups = load_svmlight_files([first, second])
    groups = [known_groups, asked_groups]
    weighted = [TfidfTransformer().fit(known).transform(counts) for counts in (known, asked)]
    lsa = TruncatedSVD(features[0].shape[1], random_state=0).fit(weighted[0])

    ours, theirs = (
        precision(features, groups),
        precision(list(map(lsa.transform, weighted)), groups),
    )
    measure = f"precision at {NEIGHBOURS}"
    yield [task, measure, f"{ours:.3f}", verdict("LSA's", ours >= theirs)]
    centred = [each - features[0].mean(axis=0) for each in features]
    yield [task, "with the features' means taken out", f"{precision(centred, groups):.3f}", ""]
    yield [task, "of LSA on tf-idf, with as many features", f"{theirs:.3f}", ""]


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "sequences": sequences,
    "films": films,
    "dense": dense,
    "scale": scale,
    "topics": topics,
}


def main() -> None:
    with common.open_bench(__doc__, PARTS, "scikit-learn") as bench:
        common.print_table(
            ["Task", "Measure", "Figure", "Target"],
            (row for name in bench.options.only for row in PARTS[name](bench)),
        )


if __name__ == "__main__":
    main()
