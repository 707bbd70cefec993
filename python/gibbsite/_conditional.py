"""The conditional RBM: rows given some of their columns, or given the rows before them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._abilities import Filling, Reporting, Scoring, Transforming
from ._data.forms import Data, natural
from ._library import PathName
from ._options import Auto
from ._parameters import OverTables, Pretrained, WithHiddenKinds, WithMethod


@dataclass(kw_only=True, repr=False, eq=False)
class ConditionalRBM(
    Transforming, Scoring, Reporting, Filling, OverTables, WithMethod, WithHiddenKinds, Pretrained
):
    """A model of P(a row | its context). `score_samples` gives the logarithm of that.

    Parameters
    ----------
    given : column or list of columns, optional
        Those that the others are modelled given, by name or by number from 1.
    history : int, default 0
        How many earlier rows each row is given.
    by : column, optional
        The one that names each row's sequence. Without it, all rows are one sequence.

    `gibbsite help train` explains the others.
    """

    _kind = "conditional"

    given: str | int | Sequence[str | int] | None = None
    history: int = 0
    by: str | int | None = None

    def sample(
        self,
        X: Data = None,
        n: int = 100,
        *,
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """Draws `n` rows for each row of `X`, which needs only the given columns. With a history,
        it gives the next `n` rows of each sequence of `X`, or without `X` a new sequence."""
        if isinstance(X, int):
            raise TypeError("sample takes the given rows first; write n= before the count")
        call = self._call({})
        data = None if X is None else self._take(X, call, self._fitted)
        table = self._draw(n, locals(), None if data is None else data.table)
        return natural(table) if data is None or data.form.frame is None else data.form.own(table)
