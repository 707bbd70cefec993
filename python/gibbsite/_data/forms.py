"""The caller's data as a table, and the library's answers in the form that the caller gave."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from .._call import Call
from .._library import encode, library
from .._model import Model
from .._options import OPTIONS
from .frames import Changes, Column, answer_columns, as_frame, kind_of, module_for, own_columns
from .table import Array, Table, restore_type

#: An array or anything like one, a SciPy sparse matrix, a frame of pandas, polars or pyarrow, or
#: a path.
Data = Any

# An array of objects goes by way of such a frame.
PANDAS = "pandas.DataFrame"


def is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def is_folder(data: Data) -> bool:
    return is_path(data) and Path(data).is_dir()


def _as_array(data: Data) -> Array:
    """Text stays text, and other objects become numbers, with None as a missing cell."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, np.asarray(data))
    array = np.asarray(data)
    if array.dtype.kind == "U":
        return np.asarray(data, dtype=object)  # which leaves the numbers in a list as they are
    if array.dtype == object and not any(isinstance(cell, str | date) for cell in array.flat):
        return array.astype(np.float64)
    return array


def natural(table: Table) -> Any:
    """A frame where the table has names or text, and otherwise its numbers."""
    numbers = table.numbers()
    if scipy.sparse.issparse(numbers):
        return numbers
    if table.names is None and not table.has_text:
        return numbers[:, 0] if table.row_shape == () else numbers
    return module_for(PANDAS).from_table(table)


@dataclass(frozen=True)
class Form:
    """What some data looked like. A model keeps that of its training data, for its samples."""

    dtype: Any = np.float64
    row_shape: tuple[int, ...] = ()
    columns: tuple[Column, ...] = ()  # of a frame, or of an array of objects
    frame: str | None = None  # the class of a frame, such as "polars.DataFrame"

    @property
    def library(self) -> str:
        return (self.frame or PANDAS).partition(".")[0]

    def of_columns(self, used: list[bool]) -> Form:
        columns = tuple(column for column, kept in zip(self.columns, used, strict=False) if kept)
        return replace(self, columns=columns)

    def own(self, table: Table) -> Any:
        """A frame of this form's library, with the table's own columns."""
        return module_for(self.library).from_table(table, own_columns(table, 0), self.frame)

    def dress(self, table: Table) -> Any:
        """The table, which has this form's columns and then perhaps a label, in this form."""
        if self.columns:
            columns = [*self.columns, *own_columns(table, len(self.columns))]
            frame = module_for(self.library).from_table(table, columns, self.frame)
            return frame if self.frame else frame.to_numpy()

        cells = table.numbers() if self.row_shape else natural(table)
        if not isinstance(cells, np.ndarray):
            return cells
        if self.row_shape and math.prod(self.row_shape) == table.shape[1]:
            cells = cells.reshape(-1, *self.row_shape)
        return restore_type(cells, self.dtype)


class Input:
    """Data on its way to the library. `call` and `model` say how to read a file."""

    def __init__(
        self, data: Data, call: Call, model: Model | None = None, *, may_be_vector: bool = False
    ) -> None:
        self._given = data = as_frame(data, may_be_vector)
        self._frame: Any = None
        self.form = Form()

        if isinstance(data, Table):
            self.table = data
        elif is_path(data):
            self.table = Table()
            call.run(library.gbs_table_read_for, model, encode(data), call, self.table.out)
        elif kind := kind_of(data):
            self._take_frame(data, kind)
        elif scipy.sparse.issparse(data):
            _check_shape(data.shape, may_be_vector=False)
            self.table = Table.from_sparse(data)
            self.form = Form(data.dtype, data.shape[1:])
        else:
            self._take_array(_as_array(data), may_be_vector)

    def _take_array(self, array: Array, may_be_vector: bool) -> None:
        _check_shape(array.shape, may_be_vector)
        if array.dtype == object:
            import pandas as pd

            self._take_frame(pd.DataFrame(array.reshape(len(array), -1)), None)
        else:
            self.table = Table.from_array(array)
            self.form = Form(array.dtype, array.shape[1:])

    def _take_frame(self, frame: Any, kind: str | None) -> None:
        self.table, columns = module_for(kind or PANDAS).to_table(frame)
        self._frame = frame
        self.form = Form(columns=tuple(columns), frame=kind)

    @property
    def index(self) -> Any:
        """The index of a frame of pandas, or None for other data."""
        return self._frame.index if self.form.frame == PANDAS else None

    def rewritten(self, table: Table, trained: Form) -> Any:
        """An answer that is this data with some cells changed."""
        if self._frame is not None:
            module, changes = module_for(self.form.library), Changes(self.table, table)
            known = trained.columns if trained.library == self.form.library else ()
            frame = module.rewritten(self._frame, table, changes, self.form.columns, known)
            return frame if self.form.frame else frame.to_numpy()

        cells = self.form.dress(table)
        return type(self._given)(cells) if scipy.sparse.issparse(self._given) else cells

    def beside(self, table: Table) -> Any:
        """An answer with a row for each row of this data, and columns of its own."""
        if self.form.frame is None and not (table.names and table.has_text):
            numbers = table.numbers()
            return numbers[:, 0] if table.row_shape == () else numbers

        module, like = module_for(self.form.library), self._frame if self.form.frame else None
        frame = module.from_table(table, answer_columns(table), self.form.frame, like)
        return module.only_column(frame) if table.row_shape == () else frame


def _check_shape(shape: tuple[int, ...], may_be_vector: bool) -> None:
    if len(shape) < (1 if may_be_vector else 2):
        raise ValueError(
            f"the data has the shape {shape}, and not rows x columns. Reshape your data with "
            "reshape(1, -1) if it is one row, or with reshape(-1, 1) if it is one column"
        )
    if len(shape) == 2 and shape[1] == 0:
        raise ValueError(
            f"the data is empty: it has 0 feature(s) (shape={shape}) while a minimum of 1 is "
            "required; give it a column"
        )


def table_option(value: Data) -> Any:
    """The value of an option that takes a table, or else the name of a file or a column."""
    if value is None or is_path(value):
        return value
    return Input(value, Call({}), may_be_vector=True).table


def with_tables(options: dict[str, Any], tables: dict[str, Data]) -> dict[str, Any]:
    """The options and the `tables` among a method's arguments, with all their data as tables."""
    given = {name: value for name, value in tables.items() if value is not None}
    for name in given:
        if options.get(name) is not None:
            raise ValueError(f"{name} is given twice; drop one of the two")
    return {
        name: table_option(value) if OPTIONS[name].type == "table" else value
        for name, value in (options | given).items()
    }
