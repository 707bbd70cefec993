"""The commands, as methods. A class takes those that its kind of model can do.

Arguments that are options of the library reach it through `locals()`, under their own names.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from ._data import Data
from ._estimator import Estimator
from ._library import PathName, Results, encode, library
from ._options import Auto, Settings
from ._table import Array, Table


class Scoring(Estimator):
    """`gibbsite eval` and `gibbsite score`."""

    def evaluate(
        self,
        X: Data,
        *,
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
    ) -> Results:
        """The mean `log_likelihood` of the rows in nats, its errors, whether it is `reliable`, and
        the baseline of independent columns. The keys are those of `gibbsite eval --json`."""
        return self._ask(library.gbs_evaluate, self._input(X), locals())

    def score_samples(
        self,
        X: Data,
        *,
        quantity: str = "log-likelihood",
        percentile: bool = False,
        explain: int = 0,
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """One number a row: "log-likelihood", "free-energy", "pseudo-likelihood" or
        "reconstruction-error". `percentile` and `explain` add columns that mark odd rows."""
        data = self._input(X)
        return data.beside(self._derive(library.gbs_score, data.table, locals(), None))

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """The mean log-likelihood of the rows, in nats. Searches over options maximise it."""
        return float(np.average(self.score_samples(X), weights=sample_weight))


class Transforming(TransformerMixin, Estimator):  # type: ignore[misc]
    """`gibbsite transform`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def transform(
        self,
        X: Data,
        *,
        layer: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """The means of the hidden units for each row, as float32."""
        data = self._input(X)
        features = self._derive(library.gbs_transform, data.table, locals())
        if data.index is not None:
            features.set_names(_hidden_names(features.shape[1]))
        return data.beside(features)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`: h1, h2 and so on."""
        groups = self.info()["layers"]
        top = [group for group in groups if group["layer"] == groups[-1]["layer"]]
        width = sum(
            group["units"] * (group["levels"] if group["kind"] == "categorical" else 1)
            for group in top
        )
        return np.array(_hidden_names(width), dtype=object)


def _hidden_names(count: int) -> list[str]:
    return [f"h{number + 1}" for number in range(count)]


class Sampling(Estimator):
    """`gibbsite sample`, `gibbsite diagnose` and `gibbsite report`."""

    def sample(
        self,
        n: int = 100,
        *,
        clamp: Settings = None,
        sampler: str = "auto",
        steps: int | Auto = "auto",
        temperatures: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """Draws `n` rows, in the form of the training data. The same seed gives the same rows.

        `clamp` holds columns at values, as in {"species": "Gentoo"}. Chains that do not mix give
        a warning."""
        table = self._draw(n, locals())
        return self._form.dress(table)

    def _draw(self, n: int, arguments: dict[str, Any]) -> Table:
        if operator.index(n) < 1:
            raise ValueError(f"n: {n} is not allowed; ask for at least one row")
        return self._derive(library.gbs_sample, operator.index(n), arguments, None)

    def diagnose(
        self,
        X: Data = None,
        *,
        sampler: str = "auto",
        steps: int | Auto = "auto",
        temperatures: int | Auto = "auto",
        seed: int = 0,
    ) -> Results:
        """Whether chains mix, and whether their samples match `X` if that is given. The keys are
        those of `gibbsite diagnose --json`."""
        return self._ask(library.gbs_diagnose, None if X is None else self._input(X), locals())

    def report(
        self,
        output: PathName,
        X: Data = None,
        *,
        sampler: str = "auto",
        steps: int | Auto = "auto",
        temperatures: int | Auto = "auto",
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
        force: bool = False,
    ) -> Results:
        """Writes one self-contained HTML page of verdicts and pictures, and gives the verdicts."""
        data = None if X is None else self._input(X)
        return self._ask(library.gbs_write_report, data, locals(), encode(output))


class Mending(Estimator):
    """`gibbsite impute` and `gibbsite denoise`."""

    def impute(
        self,
        X: Data,
        *,
        draws: int = 0,
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """A copy of `X` with best guesses in its missing cells.

        With `draws`, that many copies with random draws, one below another. Where there are
        several and the columns have names, a first column "draw" numbers them."""
        data = self._input(X, verbatim=output is not None)
        filled = self._derive(library.gbs_impute, data.table, locals(), None)
        return data.rewritten(filled, self._form)

    def denoise(
        self,
        X: Data,
        *,
        noise: float = 0,
        column_noise: Settings = None,
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """A copy of `X` with each cell at its most probable clean value. `noise` is the chance
        that a bit or a label was changed, or the deviation of the noise on a number."""
        data = self._input(X, verbatim=output is not None)
        clean = self._derive(library.gbs_denoise, data.table, locals(), None)
        return data.rewritten(clean, self._form)
