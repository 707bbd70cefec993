"""Two peers of the ratings model. Each chooses its penalty on the validation ratings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from common import Array

RANK, ROUNDS, BIAS_PENALTY = 16, 12, 3
TOP = 10


@dataclass(frozen=True)
class Ratings:
    """Users x items, with NaN where there is no rating."""

    train: Array
    valid: Array
    test: Array

    @staticmethod
    def read(files: list[Path]) -> "Ratings":
        frames = [pd.read_csv(path) for path in files]
        users, items = (pd.Index(pd.concat(frames)[name].unique()) for name in ("user", "item"))
        matrices = [np.full((len(users), len(items)), np.nan) for _ in frames]
        for matrix, frame in zip(matrices, frames, strict=True):
            matrix[users.get_indexer(frame.user), items.get_indexer(frame.item)] = frame.rating
        return Ratings(*matrices)


def solve_side(ratings: Array, other: Array, penalty: float) -> Array:
    """Each row's bias and then its vector, given those of the columns."""
    penalties = np.diag([BIAS_PENALTY] + [penalty] * RANK)
    solved = np.zeros((len(ratings), 1 + RANK))
    for row, cells in enumerate(ratings):
        seen = ~np.isnan(cells)
        inputs = np.column_stack([np.ones(seen.sum()), other[seen, 1:]])
        targets = cells[seen] - other[seen, 0]
        solved[row] = np.linalg.solve(inputs.T @ inputs + penalties, inputs.T @ targets)
    return solved


def least_squares_rmse(ratings: Ratings) -> float:
    mean = np.nanmean(ratings.train)
    errors = []
    for penalty in (3, 6, 12, 25, 50):
        items = np.random.default_rng(0).normal(0, 0.1, (ratings.train.shape[1], 1 + RANK))
        for _ in range(ROUNDS):
            users = solve_side(ratings.train - mean, items, penalty)
            items = solve_side(ratings.train.T - mean, users, penalty)
        guess = mean + users[:, :1] + items[:, 0] + users[:, 1:] @ items[:, 1:].T
        guess = guess.clip(np.nanmin(ratings.train), np.nanmax(ratings.train))
        errors.append([np.nanmean((guess - held) ** 2) for held in (ratings.valid, ratings.test)])
    return float(np.sqrt(min(errors)[1]))


def ndcg(scores: Array, train: Array, held: Array) -> float:
    hits = held >= np.nanmedian(train)
    lists = np.argsort(-np.where(np.isnan(train), scores, -np.inf), axis=1)[:, :TOP]
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    gains = np.take_along_axis(hits, lists, axis=1) @ discounts
    counts = hits.sum(axis=1).clip(max=TOP)
    return float(np.mean(gains[counts > 0] / np.cumsum(discounts)[counts[counts > 0] - 1]))


def ease_ndcg(ratings: Ratings) -> float:
    """Steck (2019): a ridge regression of each item on the others, over who rated what."""
    rated = 1.0 - np.isnan(ratings.train)
    gram = rated.T @ rated
    figures = []
    for penalty in (100, 300, 1000, 3000):
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
        scores = rated @ (np.eye(len(gram)) - inverse / np.diag(inverse))
        figures.append(
            [ndcg(scores, ratings.train, held) for held in (ratings.valid, ratings.test)]
        )
    return max(figures)[1]
