"""What the data frames of pandas, polars and pyarrow have in common.

Each library has a module of its name here, such as `polars.py`, which only those who have such a
frame import. All three have `to_table`, `from_table`, `rewritten` and `only_column`.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .table import Array, Table


@dataclass(frozen=True)
class Column:
    """What a frame's column was, so that an answer can be the same."""

    name: Hashable
    dtype: Any = None  # in its own library's terms, or None where it is not known
    format: str | None = None  # Arrow's string for the type, or pandas' word for its objects
    values: Any = None  # the categories, or what each label stands for


def is_of(data: object, module: str, *names: str) -> bool:
    return any(isinstance(data, getattr(sys.modules.get(module), name, ())) for name in names)


def kind_of(data: object) -> str | None:
    """The class of frame that the data is, such as "polars.DataFrame", or None."""
    kinds = ("pandas.DataFrame", "polars.DataFrame", "pyarrow.Table", "pyarrow.RecordBatch")
    return next((kind for kind in kinds if is_of(data, *kind.split("."))), None)


def module_for(kind: str) -> Any:
    try:
        return importlib.import_module("." + kind.partition(".")[0], __package__)
    except ModuleNotFoundError as error:
        message = f"this answer is a frame, which needs {error.name}; pip install {error.name}"
        raise ModuleNotFoundError(message, name=error.name) from None


def is_series(data: object) -> bool:
    is_arrow = is_of(data, "pyarrow", "Array", "ChunkedArray")
    return is_arrow or is_of(data, "pandas", "Series") or is_of(data, "polars", "Series")


def as_frame(data: Any, may_be_vector: bool) -> Any:
    """A series as a frame, and any other Arrow stream as pyarrow's table. All else stays."""
    if may_be_vector and is_series(data):
        return data.to_frame() if hasattr(data, "to_frame") else _arrow_table({"": data})
    is_stream = hasattr(data, "__arrow_c_stream__") and not hasattr(data, "__array__")
    return _arrow_table(data) if is_stream and kind_of(data) is None else data


def _arrow_table(data: Any) -> Any:
    return importlib.import_module("pyarrow").table(data)


def in_order(data: Any, names: list[str]) -> Any:
    """A frame with just these columns gets them in this order. All else stays as it is."""
    kind = kind_of(data) or ""
    if kind.startswith("pyarrow"):
        return data.select(names) if set(names) == set(data.column_names) else data
    return data[names] if kind and set(names) == set(data.columns) else data


def own_columns(table: Table, first: int = 0) -> list[Column]:
    """The table's columns from `first` on, where no frame says what they were."""
    return [Column(name) for name in (table.names or range(table.shape[1]))[first:]]


def answer_columns(table: Table) -> list[Column]:
    """The same for scores and features, whose numbers are floats even where they are whole."""
    floats = "f" if table.numbers().dtype == np.float32 else "g"
    return [
        Column(column.name, format="U" if table.holds_text(place) else floats)
        for place, column in enumerate(own_columns(table))
    ]


class Changes:
    """How `after` differs from `before`, of which it is one or more copies with other cells,
    perhaps behind a column that numbers the copies."""

    def __init__(self, before: Table, after: Table) -> None:
        self._before, self._after = before, after
        self._old, self._new = before.numbers(), after.numbers()
        self.copies: int = len(self._new) // len(self._old)
        self.added: int = self._new.shape[1] - self._old.shape[1]

    def at(self, place: int) -> Array:
        """Which cells differ in column `place` of `before`."""
        old, new = np.tile(self._old[:, place], self.copies), self._new[:, self.added + place]
        if self._after.holds_text(self.added + place) and not self._before.holds_text(place):
            return np.asarray(~np.isnan(new))
        return np.asarray((old != new) & ~(np.isnan(old) & np.isnan(new)))
