"""`partial_fit`: a run for each chunk of rows, which starts from the model so far."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ._data.forms import Data, Input, with_tables
from ._data.table import Table
from ._model import Model
from ._parameters import WithInit
from ._training import train

if TYPE_CHECKING:
    from typing_extensions import Self

# A later chunk's passes, and the power of its share of the rows that scales its rate. They are a
# compromise: by held-out likelihood, a table model does best with shorter steps, and an RBM with
# longer ones.
PASSES = 20
RATE_POWER = 0.5

# A chunk is too small to judge a model by, and its run too short to keep.
UNWATCHED = {"monitor": "none", "valid_fraction": 0, "patience": None}
UNKEPT = {"checkpoint": None, "resume": False}


class Pace(NamedTuple):
    """The rows so far, and what the library chose for the first of them."""

    rows: int
    learning_rate: float
    prior: float  # l2 x rows, which more rows leave as it is


class Streaming(WithInit):
    """`gibbsite train --init`, for each chunk."""

    def partial_fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Learns from one more chunk of rows.

        The first call is `fit`, which settles the columns with their labels and bins. A later one
        makes a few passes, at a rate that falls with the chunk's share of all the rows so far
        unless `decay` is "none"."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        return self._fit_further(self._input(X).table, None, weights=sample_weight)

    def _adopt(self, model: Model, data: Input | None = None, y: Data = None) -> None:
        super()._adopt(model, data, y)
        self._pace: Pace | None = None  # an imported model has met no rows
        if rows := self.training_.get("train_rows"):
            recipe = model.describe()["options"]
            self._pace = Pace(rows, recipe["learning_rate"], recipe["l2"] * rows)

    def _fit_further(self, table: Table, y: Data, **tables: Data) -> Self:
        form, pace, rows = self._form, self._pace, table.shape[0]
        options = self._training_options() | UNWATCHED | UNKEPT
        options |= {"model": self.info()["model"], "column": None, "epochs": PASSES}
        if pace is not None:
            pace = pace._replace(rows=pace.rows + rows)
            options |= _paced(options, pace, rows)

        def keep(model: Model) -> None:
            self._adopt(model, None, y)
            self._form, self._pace = form, pace or self._pace

        with self._model_file() as init:
            options = with_tables(options | {"init": init}, tables)
            train(None, table, self._training_call(options), keep)
        return self

    @contextlib.contextmanager
    def _model_file(self) -> Iterator[Path]:
        """The option "init" takes only a file."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.safetensors")
            self.save(path)
            yield path


def _paced(options: dict[str, Any], pace: Pace, rows: int) -> dict[str, Any]:
    """The options for the last `rows` of the pace's. Each run has random numbers of its own."""
    rate, l2 = options["learning_rate"], options["l2"]
    share = 1 if options["decay"] == "none" else (rows / pace.rows) ** RATE_POWER
    return {
        "learning_rate": (pace.learning_rate if rate == "auto" else rate) * share,
        "l2": pace.prior / pace.rows if l2 == "auto" else l2,
        "seed": int(options["seed"]) ^ pace.rows,
    }
