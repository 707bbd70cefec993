"""The C library: where it is, its prototypes and its handles."""

from __future__ import annotations

import ctypes
import json
import os
import sys
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, ClassVar

PathName = str | os.PathLike[str]
Results = dict[str, Any]

ProgressFunction = ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p, c_char_p, c_uint64, c_uint64)
NoticeFunction = ctypes.CFUNCTYPE(None, c_void_p, c_bool, c_char_p)

STATUS, POINTER, TEXT, SIZE = c_int, c_void_p, c_char_p, c_size_t

# The result and the arguments of each function, as in gibbsite.h.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "gbs_last_error": (TEXT,),
    "gbs_version": (TEXT,),
    "gbs_default_threads": (SIZE,),
    "gbs_set_default_threads": (None, SIZE),
    "gbs_options_create": (STATUS, POINTER),
    "gbs_options_destroy": (None, POINTER),
    "gbs_options_set": (STATUS, POINTER, TEXT, TEXT),
    "gbs_options_set_table": (STATUS, POINTER, TEXT, POINTER),
    "gbs_options_set_progress": (None, POINTER, ProgressFunction, POINTER),
    "gbs_options_set_notice": (None, POINTER, NoticeFunction, POINTER),
    "gbs_option_describe": (TEXT, SIZE, c_int),
    "gbs_option_suits": (c_bool, SIZE, TEXT),
    "gbs_report_json": (TEXT, POINTER),
    "gbs_report_destroy": (None, POINTER),
    "gbs_table_from_text": (STATUS, TEXT, POINTER, POINTER),
    "gbs_table_read_for": (STATUS, POINTER, TEXT, POINTER, POINTER),
    "gbs_table_label": (TEXT, POINTER, SIZE, SIZE),
    "gbs_table_write": (STATUS, POINTER, TEXT, POINTER),
    "gbs_table_rows": (SIZE, POINTER),
    "gbs_table_add_picture": (STATUS, POINTER, POINTER, TEXT, POINTER, c_double),
    "gbs_table_columns": (SIZE, POINTER),
    "gbs_table_column_name": (TEXT, POINTER, SIZE),
    "gbs_table_describe": (STATUS, POINTER, POINTER, POINTER),
    "gbs_table_destroy": (None, POINTER),
    "gbs_table_from_array": (STATUS, POINTER, TEXT, SIZE, SIZE, c_ssize_t, c_ssize_t, POINTER),
    "gbs_table_from_csr": (STATUS, POINTER, TEXT, SIZE, SIZE, POINTER, POINTER, POINTER),
    "gbs_table_set_column_names": (STATUS, POINTER, POINTER),
    "gbs_table_set_row_names": (STATUS, POINTER, POINTER),
    "gbs_table_set_labels": (STATUS, POINTER, SIZE, POINTER, SIZE),
    "gbs_table_set_shape": (STATUS, POINTER, POINTER, SIZE),
    "gbs_table_shape": (SIZE, POINTER, POINTER),
    "gbs_table_cells": (POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_table_file_offset": (SIZE, POINTER),
    "gbs_check_output_apart": (STATUS, TEXT, TEXT),
    "gbs_table_alphabet": (TEXT, POINTER),
    "gbs_table_divisor": (c_double, POINTER),
    "gbs_table_labels": (ctypes.POINTER(TEXT), POINTER, SIZE, POINTER),
    "gbs_table_row_name": (TEXT, POINTER, SIZE),
    "gbs_table_from_arrow": (STATUS, POINTER, POINTER),
    "gbs_table_to_arrow": (STATUS, POINTER, POINTER, POINTER),
    "gbs_table_arrow_format": (TEXT, POINTER, SIZE),
    "gbs_check_table_output": (STATUS, TEXT, POINTER),
    "gbs_trainer_create_from": (STATUS, POINTER, POINTER, POINTER, POINTER),
    "gbs_trainer_run": (STATUS, POINTER),
    "gbs_trainer_save": (STATUS, POINTER, TEXT),
    "gbs_trainer_result": (STATUS, POINTER, POINTER, POINTER),
    "gbs_trainer_destroy": (None, POINTER),
    "gbs_model_load": (STATUS, TEXT, POINTER, POINTER),
    "gbs_model_save": (STATUS, POINTER, TEXT, POINTER),
    "gbs_model_to_bytes": (STATUS, POINTER, POINTER, POINTER, POINTER),
    "gbs_model_from_bytes": (STATUS, TEXT, SIZE, POINTER, POINTER),
    "gbs_bytes_destroy": (None, POINTER),
    "gbs_is_model_file": (c_bool, TEXT),
    "gbs_model_describe": (STATUS, POINTER, POINTER, POINTER),
    "gbs_model_export_with": (STATUS, POINTER, POINTER, TEXT, POINTER),
    "gbs_model_import": (STATUS, TEXT, POINTER, POINTER),
    "gbs_model_filters": (STATUS, POINTER, POINTER, POINTER),
    "gbs_model_destroy": (None, POINTER),
    "gbs_evaluate": (STATUS, POINTER, POINTER, POINTER, POINTER),
    "gbs_score": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_transform": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_sample_with": (STATUS, POINTER, POINTER, SIZE, POINTER, POINTER, POINTER),
    "gbs_recommend": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_impute": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_denoise": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_predict": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_neighbors": (STATUS, POINTER, TEXT, POINTER, POINTER, POINTER),
    "gbs_model_blank": (STATUS, SIZE, SIZE, POINTER, POINTER),
    "gbs_model_get_parameters": (STATUS, POINTER, POINTER, SIZE),
    "gbs_model_set_parameters": (STATUS, POINTER, POINTER, SIZE),
    "gbs_train_further": (STATUS, POINTER, POINTER, POINTER, POINTER, SIZE, POINTER),
    "gbs_options_set_energy": (STATUS, POINTER, POINTER),
    "gbs_model_from_energy": (STATUS, POINTER, POINTER),
    "gbs_model_get_energy_parameters": (STATUS, POINTER, POINTER, SIZE),
    "gbs_gibbs": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_couplings_with": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_coupling_map": (STATUS, POINTER, POINTER, POINTER, POINTER),
    "gbs_mutations": (STATUS, POINTER, POINTER, POINTER, POINTER, POINTER),
    "gbs_diagnose": (STATUS, POINTER, POINTER, POINTER, POINTER),
    "gbs_write_page": (STATUS, POINTER, POINTER, TEXT, POINTER, POINTER),
}

OK, CANCELLED = 0, 6


def _find_library() -> str:
    chosen = os.environ.get("GIBBSITE_LIBRARY")
    if chosen:
        return chosen
    # An editable install spreads the package over two folders.
    for folder in sys.modules[__name__.rpartition(".")[0]].__path__:
        for path in Path(folder).glob("libgibbsite.*"):
            return str(path)
    raise ImportError(
        "gibbsite's C library is not in the package; install it with pip, or set "
        "GIBBSITE_LIBRARY to the libgibbsite.so of a CMake build"
    )


def _open_library() -> ctypes.CDLL:
    opened = ctypes.CDLL(_find_library())  # whose calls release the GIL
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(opened, name)
        function.restype, function.argtypes = result, arguments
    return opened


library = _open_library()

# The library reads and writes Parquet through the pyarrow of this interpreter.
os.environ.setdefault("GIBBSITE_PYTHON", sys.executable or "")


def encode(text: PathName) -> bytes:
    """Text or a file's name, as C takes it."""
    encoded = os.fspath(text).encode(errors="surrogateescape")
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a zero byte; remove it")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


class Handle:
    """Owns one of the library's objects, and passes for it in a call."""

    _destroy: ClassVar[Any]

    def __init__(self) -> None:
        self._as_parameter_ = c_void_p()

    @property
    def out(self) -> Any:
        """The argument through which a call hands the object over."""
        return ctypes.byref(self._as_parameter_)

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def __del__(self) -> None:
        self._destroy(self._as_parameter_)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} cannot be copied")


class Report(Handle):
    _destroy = library.gbs_report_destroy

    def results(self) -> Results:
        results: Results = json.loads(library.gbs_report_json(self))
        return results
