"""The peers of `gibbsite impute`. Each takes a table with holes and returns it filled."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

from common import Array

Imputer = Callable[[pd.DataFrame], pd.DataFrame]

# missForest's size (Stekhoven and Buehlmann 2012), and as many rounds as a minute allows.
FOREST_TREES = 100
FOREST_ROUNDS = 3
EM_ROUNDS = 30
# Indicators sum to one, so their covariance is singular without a ridge.
EM_RIDGE = 1e-3


def label_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes("category"))


def to_matrix(holed: pd.DataFrame) -> Array:
    """Standardised numbers, and an indicator for each label. Holes are NaN."""
    blocks = []
    for name, column in holed.items():
        if name in label_columns(holed):
            block = pd.get_dummies(column).to_numpy(float, copy=True)
            block[column.isna()] = np.nan
        else:
            block = (column - column.mean()) / column.std()
        blocks.append(block)
    return np.column_stack(blocks)


def from_matrix(matrix: Array, holed: pd.DataFrame) -> pd.DataFrame:
    """Undoes to_matrix. The largest indicator names the label."""
    filled = {}
    start = 0
    for name, column in holed.items():
        if name in label_columns(holed):
            labels = column.cat.categories
            filled[name] = labels[matrix[:, start : start + len(labels)].argmax(axis=1)]
            start += len(labels)
        else:
            filled[name] = matrix[:, start] * column.std() + column.mean()
            start += 1
    return pd.DataFrame(filled)


def mean_or_mode(holed: pd.DataFrame) -> pd.DataFrame:
    means = holed.mean(numeric_only=True).to_dict()
    modes = {name: holed[name].mode()[0] for name in label_columns(holed)}
    return holed.fillna(means | modes)


def iterative(holed: pd.DataFrame) -> pd.DataFrame:
    """Labels go in as rounded codes: an indicator would be regressed on its own siblings."""
    labels = label_columns(holed)
    coded = holed.assign(**{name: holed[name].cat.codes.replace(-1, np.nan) for name in labels})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        filled = pd.DataFrame(IterativeImputer().fit_transform(coded), columns=holed.columns)

    for name in labels:
        categories = holed[name].cat.categories
        filled[name] = categories[filled[name].round().clip(0, len(categories) - 1).astype(int)]
    return filled


def neighbours(holed: pd.DataFrame) -> pd.DataFrame:
    return from_matrix(KNNImputer().fit_transform(to_matrix(holed)), holed)


def forest(holed: pd.DataFrame) -> pd.DataFrame:
    """Predicts each column from the current guesses at all the others, round after round."""
    filled = mean_or_mode(holed)
    for _ in range(FOREST_ROUNDS):
        for name, column in holed.items():
            hole = column.isna().to_numpy()
            others = pd.get_dummies(filled.drop(columns=name)).to_numpy(np.float32)
            kind = RandomForestClassifier if name in label_columns(holed) else RandomForestRegressor
            trees = kind(FOREST_TREES, max_features="sqrt", random_state=0)
            filled.loc[hole, name] = trees.fit(others[~hole], column[~hole]).predict(others[hole])
    return filled


def gaussian(holed: pd.DataFrame) -> pd.DataFrame:
    """The conditional mean under a full-covariance Gaussian, fitted by EM."""
    matrix = to_matrix(holed)
    holes = [np.flatnonzero(row) for row in np.isnan(matrix)]
    matrix = np.where(np.isnan(matrix), np.nanmean(matrix, axis=0), matrix)
    ridge = EM_RIDGE * np.eye(matrix.shape[1])
    uncertainty = np.zeros_like(ridge)  # the holes' conditional covariance, averaged over rows

    for _ in range(EM_ROUNDS):
        precision = np.linalg.inv(np.cov(matrix.T, bias=True) + uncertainty + ridge)
        slopes = (matrix - matrix.mean(axis=0)) @ precision
        uncertainty = np.zeros_like(ridge)
        for row, slope, hole in zip(matrix, slopes, holes, strict=True):
            block = np.ix_(hole, hole)
            covariance = np.linalg.inv(precision[block])
            row[hole] -= covariance @ slope[hole]  # one Newton step is exact on a quadratic
            uncertainty[block] += covariance / len(matrix)
    return from_matrix(matrix, holed)


PEERS: dict[str, Imputer] = {
    "mean or mode": mean_or_mode,
    "IterativeImputer": iterative,
    "KNNImputer": neighbours,
    "iterated forest": forest,
    "Gaussian": gaussian,
}
