"""Files of data and of models."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._call import Call
from ._classifiers import DBNClassifier, RBMClassifier
from ._conditional import ConditionalRBM
from ._data.forms import Data, Input, is_folder, is_path, natural, with_tables
from ._estimator import Estimator
from ._library import PathName, Report, Results, encode, library
from ._machines import DBM, DBN, Autoencoder, BoltzmannMachine, ConvolutionalRBM, SparseCoding
from ._model import Model
from ._options import Auto, Marks, Settings, options_among
from ._patches import PatchModel
from ._ratings import RatingsRBM
from ._rbm import RBM
from ._topics import TopicRBM
from ._words import WordRBM

# A model gets the first of these that suits it.
CLASSES: tuple[type[Estimator], ...] = (
    RBMClassifier,
    RBM,
    BoltzmannMachine,
    DBN,
    DBM,
    Autoencoder,
    SparseCoding,
    ConvolutionalRBM,
    DBNClassifier,
    WordRBM,
    ConditionalRBM,
    RatingsRBM,
    TopicRBM,
    PatchModel,
)


def estimator_for(model: Model, data: Input | None = None, y: Data = None) -> Any:
    info = model.describe()
    for candidate in CLASSES:
        if candidate._suits(info):
            return candidate._around(model, data, y)
    if info["model"] == "energy":
        raise ValueError("the file has no function for its energy; use EnergyModel(...).load(path)")
    raise ValueError(f"no class holds a model of the kind {info['model']!r}; use the command")


def load(path: PathName) -> Any:
    """The fitted estimator for a model's file, of the class that suits its kind."""
    return estimator_for(Model.load(path))


def import_arrays(
    path: PathName,
    *,
    model: str = "auto",
    graph: Data = None,
    visible: str = "auto",
    hidden_kind: str = "binary",
    hidden_levels: int = 4,
    scale: float = 1,
    binarize: str = "sample",
    alphabet: str = "auto",
) -> Any:
    """The fitted estimator for a folder of .npy arrays, or for a file of plmc, adabmDCA or dimod,
    as `gibbsite import` makes it."""
    call, imported = Call(with_tables(options_among(locals()), {})), Model()
    call.run(library.gbs_model_import, encode(path), call, imported.out)
    return estimator_for(imported)


def read(
    path: PathName,
    *,
    format: str = "auto",
    tokenize: str = "spaces",
    header: bool | str = "auto",
    separator: str = "auto",
    decimal: str = "auto",
    skip_lines: int | Auto = "auto",
    missing: Marks = None,
    not_missing: Marks = None,
    encoding: str | None = None,
    alphabet: str = "auto",
    focus: str | None = None,
    shape: tuple[int, int] | None = None,
) -> Any:
    """The data in a file of any format that the command reads, in a folder of pictures, or in
    "builtin:digits".

    It comes as a frame if it has names or text, as a CSR array if the format is sparse, and else
    as an array of the narrowest type that holds it. A picture file's bytes are divided by 255."""
    table = Input(path, Call(options_among(locals()))).table
    cells = natural(table)
    offset = library.gbs_table_file_offset(table)
    if offset and library.gbs_table_divisor(table) == 1:  # the library's own mapping is read-only
        return np.memmap(path, cells.dtype, "c", offset, cells.shape)
    return cells


def write(
    X: Data,
    path: PathName,
    *,
    shape: tuple[int, int] | None = None,
    force: bool = False,
) -> None:
    """Writes data in the format that the extension names. Given a file's name as the data, this
    is `gibbsite convert`. A frame's index is written if it holds texts."""
    call = Call(options_among(locals()) | {"verbatim": True})
    if is_folder(X):
        call.run(library.gbs_check_output_apart, encode(path), encode(X))
    given = Input(X, call, may_be_vector=True)
    if given.index is not None and all(isinstance(name, str) for name in given.index):
        given.table.set_row_names(list(given.index))
    call.run(library.gbs_table_write, given.table, encode(path), call)


def info(
    X: Data,
    y: Data = None,
    *,
    model: str = "auto",
    label: str | int | None = None,
    visible: str = "auto",
    column: Settings = None,
    not_missing: Marks = None,
    dates: str = "auto",
    keep_totals: bool = False,
    scale: float = 1,
) -> Results:
    """How training would understand some data, or what a model's file holds."""
    call, report = Call(with_tables(options_among(locals()), {"labels": y})), Report()
    if is_path(X) and library.gbs_is_model_file(encode(X)):
        return Model.load(X).describe()
    call.run(library.gbs_table_describe, Input(X, call).table, call, report.out)
    return report.results()
