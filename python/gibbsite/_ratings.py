"""The RBM for ratings and clicks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._data.forms import Data, natural
from ._data.table import Array, Table
from ._estimator import Estimator
from ._library import PathName, Results, encode, library


@dataclass(kw_only=True, repr=False, eq=False)
class RatingsRBM(Estimator):
    """Guesses ratings, and recommends items.

    Its data has a row of user, item and rating for each rating: a frame, an array or the name of a
    file. Without ratings, each row is a click. `rated` takes such data too, with ratings that the
    model does not keep.

    Parameters
    ----------
    forget_users : bool, default False
        Keep no user's id or ratings. By default the model has them all, also when it is saved.

    `gibbsite help train` explains the others.
    """

    _kind = "ratings"

    forget_users: bool = False

    def fit(self, X: Data, y: Data = None, *, valid: Data = None) -> RatingsRBM:  # type: ignore[override]
        """Trains a new model, and perhaps monitors it on further ratings of the same users."""
        if y is not None:
            raise ValueError("y: the ratings go in X, as a third column")
        return self._fit(X, valid=valid)

    def _answer(self, function: Any, X: Data, arguments: dict[str, Any]) -> Table:
        return self._derive(function, arguments, self._rows(X))

    def predict(
        self,
        X: Data,
        *,
        rated: Data = None,
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Array:
        """The likely rating of each row's user and item."""
        return np.array(self._answer(library.gbs_predict, X, locals()).numbers()[:, 2])

    def recommend(
        self, X: Data = None, *, top: int = 10, output: PathName | None = None, force: bool = False
    ) -> Any:
        """A frame of `user`, `rank` and `item`, with no item that the user has rated. The users are
        the model's own, or those of `X`, whose ratings need no training."""
        lists = natural(self._answer(library.gbs_recommend, X, locals()))
        whole = [name for name in lists if lists[name].dtype.kind == "f"]
        return lists.astype({name: int for name in whole if (lists[name] % 1 == 0).all()})

    def score_samples(
        self,
        X: Data,
        *,
        rated: Data = None,
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Array:
        """The log-probability that each row's item is its user's next, or NaN for an item that is
        unknown or rated already."""
        return np.array(self._answer(library.gbs_score, X, locals()).numbers()[:, 0])

    def evaluate(self, X: Data, *, rated: Data = None, seed: int = 0) -> Results:
        """`rmse` and `ndcg` on new ratings, each beside its baseline."""
        return self._ask(library.gbs_evaluate, self._input(X), locals())

    def score(self, X: Data, y: Data = None) -> float:
        """nDCG@10 on new ratings. Searches over options maximise it."""
        return float(self.evaluate(X)["ndcg"])

    def report(
        self,
        X: Data = None,
        *,
        output: PathName,
        rated: Data = None,
        seed: int = 0,
        force: bool = False,
    ) -> Results:
        """Writes one self-contained HTML page, and gives its figures."""
        data = None if X is None else self._input(X)
        return self._ask(library.gbs_write_page, data, locals(), encode(output))
