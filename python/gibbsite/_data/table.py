"""The library's tables, from and to NumPy arrays and sparse matrices."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike, NDArray

from .._library import Handle, decode, encode, library
from .._messages import check

Array = NDArray[Any]

COLOURS = 3
COMMON_TYPES = {
    np.dtype(bool): b"u1",
    np.dtype(np.uint8): b"u1",
    np.dtype(np.float32): b"f4",
    np.dtype(np.float64): b"f8",
}


def _native(array: Array) -> tuple[Array, bytes]:
    """The array in this machine's byte order, and the library's name for its type."""
    if (code := COMMON_TYPES.get(array.dtype)) is not None:
        return array, code
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported; give its real part, or its absolute value")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the data holds {array.dtype}, and not real numbers; convert it to float")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    return array, array.dtype.str[1:].encode()


def _address(array: Array) -> int:
    """The first way is three times as fast, but needs a writable array in C's order."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    except (TypeError, ValueError):
        return array.ctypes.data


def _texts(texts: Sequence[str]) -> Any:
    return (ctypes.c_char_p * len(texts))(*map(encode, texts))


class _Memory:
    """Shows a table's memory to NumPy, and keeps the table for as long as an array uses it."""

    def __init__(self, table: Table, address: int | None, count: int, dtype: DTypeLike) -> None:
        self.table = table
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": (count,),
            "typestr": np.dtype(dtype).str,
        }


class Table(Handle):
    """A gbs_table."""

    _destroy = library.gbs_table_destroy
    _lender: Array  # whose memory the table may have borrowed

    @classmethod
    def from_array(cls, array: Array) -> Table:
        """The first axis gives the rows, and the others the shape of each."""
        rows, *sizes = array.shape
        table = cls.from_matrix(array.reshape(rows, math.prod(sizes)))
        table._set_row_shape(sizes)
        return table

    @classmethod
    def from_matrix(cls, matrix: Array) -> Table:
        table = cls()
        items, code = _native(matrix)
        table._lender = items
        check(
            library.gbs_table_from_array(
                _address(items), code, *items.shape, *items.strides, table.out
            )
        )
        return table

    @classmethod
    def from_sparse(cls, matrix: Any) -> Table:
        matrix = matrix.tocsr()
        if not matrix.has_canonical_format or not matrix.data.all():
            matrix = matrix.copy()
            matrix.sum_duplicates()
            matrix.eliminate_zeros()

        table = cls()
        items, code = _native(np.ascontiguousarray(matrix.data))
        starts, columns = matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uint32)
        addresses = (starts.ctypes.data, columns.ctypes.data)
        table._lender = items
        check(
            library.gbs_table_from_csr(
                items.ctypes.data, code, *matrix.shape, *addresses, table.out
            )
        )
        return table

    def add_picture(self, picture: Array, white: float) -> None:
        """Adds a copy of height x width x channels to a new table, or to one of such pictures."""
        items, code = _native(np.require(picture, requirements=("C", "A")))
        sizes = (ctypes.c_size_t * 3)(*picture.shape)
        check(library.gbs_table_add_picture(self.out, _address(items), code, sizes, white))

    def with_columns(self, cells: Array, names: Sequence[str]) -> Table:
        """A dense copy with more columns of numbers, which have names if the others do."""
        own = self.numbers()
        dense = own.toarray() if scipy.sparse.issparse(own) else own
        table = Table.from_array(np.column_stack([dense, cells]))

        if (own_names := self.names) is not None:
            table.set_names([*own_names, *names])
        for column in filter(self.holds_text, range(self.shape[1])):
            table.set_labels(column, self.labels(column))
        return table

    def _set_row_shape(self, sizes: Sequence[int]) -> None:
        check(library.gbs_table_set_shape(self, (ctypes.c_size_t * len(sizes))(*sizes), len(sizes)))

    def set_picture(self, sides: tuple[int, int]) -> None:
        """Makes each row a picture of this height and width, grey or in colour."""
        is_colour = self.shape[1] == COLOURS * math.prod(sides)
        self._set_row_shape((*sides, COLOURS if is_colour else 1))

    def set_names(self, names: Sequence[str]) -> None:
        check(library.gbs_table_set_column_names(self, _texts(names)))

    def set_row_names(self, names: Sequence[str]) -> None:
        check(library.gbs_table_set_row_names(self, _texts(names)))

    def set_labels(self, column: int, labels: Sequence[str]) -> None:
        check(library.gbs_table_set_labels(self, column, _texts(labels), len(labels)))

    @property
    def shape(self) -> tuple[int, int]:
        return library.gbs_table_rows(self), library.gbs_table_columns(self)

    @property
    def row_shape(self) -> tuple[int, ...]:
        """Empty for a single number, and of two or three sizes for a picture."""
        sizes = (ctypes.c_size_t * 3)()
        rank = library.gbs_table_shape(self, sizes)
        return tuple(sizes[:rank])

    @property
    def names(self) -> list[str] | None:
        if library.gbs_table_column_name(self, 0) is None:
            return None
        return [
            decode(library.gbs_table_column_name(self, column)) for column in range(self.shape[1])
        ]

    @property
    def row_names(self) -> list[str] | None:
        if library.gbs_table_row_name(self, 0) is None:
            return None
        return [
            decode(library.gbs_table_row_name(self, row) or b"") for row in range(self.shape[0])
        ]

    @property
    def has_text(self) -> bool:
        return any(map(self.holds_text, range(self.shape[1])))

    def holds_text(self, column: int) -> bool:
        return bool(library.gbs_table_labels(self, column, ctypes.byref(ctypes.c_size_t())))

    def sentence(self, row: int) -> str:
        text = library.gbs_table_label(self, row, 0)
        if text is None:
            raise MemoryError("out of memory while joining a sentence; ask for fewer sentences")
        return decode(text)

    def labels(self, column: int) -> list[str]:
        """The texts that the column's numbers stand for. A column of numbers has none."""
        count = ctypes.c_size_t()
        texts = library.gbs_table_labels(self, column, ctypes.byref(count))
        return [decode(texts[number]) for number in range(count.value)]

    def numbers(self) -> Any:
        """Rows x columns, as an array that shares the table's memory, or as a CSR array. A picture
        file's bytes are divided by 255, as they are for a model."""
        rows, columns = self.shape
        code, starts, places = ctypes.c_char_p(), ctypes.c_void_p(), ctypes.c_void_p()
        address = library.gbs_table_cells(self, *map(ctypes.byref, (code, starts, places)))
        dtype = decode(code.value or b"")

        if not starts:
            cells = self._view(address, rows * columns, dtype).reshape(rows, columns)
            divisor = library.gbs_table_divisor(self)
            return cells if divisor == 1 else cells / np.float32(divisor)
        row_starts = self._view(starts.value, rows + 1, np.uintp)
        count = int(row_starts[-1])
        entries = self._view(address, count, dtype), self._view(places.value, count, np.uint32)
        index_type = np.int32 if max(count, rows) <= np.iinfo(np.int32).max else np.int64
        indices = entries[1].astype(index_type), row_starts.astype(index_type)
        return scipy.sparse.csr_array((entries[0], *indices), shape=(rows, columns))

    def bits(self, shape: tuple[int, int]) -> Array:
        """A copy of a table of this shape, whose cells are bytes of 0 and 1, as bools."""
        code, starts = ctypes.c_char_p(), ctypes.c_void_p()
        address = library.gbs_table_cells(self, *map(ctypes.byref, (code, starts, starts)))
        bits = np.empty(shape, bool)
        ctypes.memmove(_address(bits), address, bits.size)
        return bits

    def _view(self, address: int | None, count: int, dtype: DTypeLike) -> Array:
        return np.asarray(_Memory(self, address, count, dtype)) if count else np.empty(0, dtype)


def restore_type(numbers: Array, dtype: DTypeLike) -> Array:
    """The numbers as `dtype`, or as float64 where that is a whole type which cannot hold them."""
    with np.errstate(invalid="ignore"):
        cast = numbers.astype(dtype, copy=False)
    if cast.dtype.kind == "f" or np.array_equal(cast, numbers):
        return cast
    return numbers.astype(np.float64)
