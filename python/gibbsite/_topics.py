"""The replicated softmax."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._abilities import Reporting, Scoring, Transforming
from ._call import Call
from ._data.forms import Data, Input, is_path
from ._model import Model
from ._options import Auto, Settings
from ._words import as_corpus


def _as_documents(X: Data, call: Call) -> Data:
    """A lone mark is no word, so it keeps the place of an empty document."""
    is_list = isinstance(X, list | tuple) or getattr(X, "ndim", 2) == 1
    if is_path(X) or not is_list:
        return X
    return as_corpus(X, call, ".") if all(isinstance(each, str) for each in X) else X


@dataclass(kw_only=True, repr=False, eq=False)
class TopicRBM(Transforming, Scoring, Reporting):
    """A topic model, whose hidden units are features of documents.

    Its data is a matrix of counts with a row for each document, dense or sparse; a list of strings;
    or the name of a file of either.

    Parameters
    ----------
    vocabulary : int, default "auto"
        The most words of a text to keep, which is 5,000 by default.

    `gibbsite help train` explains the others.
    """

    _kind = "topics"

    vocabulary: int | Auto = "auto"
    min_count: int = 1
    column: Settings = None
    method: str = "auto"
    steps: int | Auto = "auto"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _take(self, X: Data, call: Call, model: Model | None) -> Input:
        return Input(_as_documents(X, call), call, model)

    def fit(self, X: Data, y: Data = None, *, valid: Data = None) -> TopicRBM:  # type: ignore[override]
        """Trains a new model, and perhaps monitors it on the documents of `valid`."""
        return self._fit(X, valid=_as_documents(valid, self._call({})))
