"""What all the estimators share: the options of training, `fit`, and a fitted model's files.

A class is a dataclass whose fields are options of the library, with the abilities that its kind of
model has. So a new option is one line, here or in a method's signature.
"""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ._call import Call
from ._data import Data, Form, Input, is_path, table_option
from ._library import PathName, Report, Results, encode, library
from ._model import Model
from ._options import OPTIONS, Auto, Settings, from_recipe, options_among
from ._table import Array, Table

if TYPE_CHECKING:
    from typing_extensions import Self

NEVER = 1e30  # seconds


def _stamp(path: Path) -> tuple[int, int] | None:
    """Differs after the library has replaced the file."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """The base of every class. `_kind` is its value of the option "model"."""

    _kind: ClassVar[str]

    hidden: int | Sequence[int] | Auto = "auto"
    visible: str = "auto"
    column: Settings = None
    hidden_kind: str | Sequence[str] = "binary"
    hidden_levels: int = 4
    scale: float = 1
    binarize: str = "sample"
    shape: tuple[int, int] | None = None
    method: str = "auto"
    init: PathName | None = None
    steps: int | Auto = "auto"
    chains: int | Auto = "auto"
    temperatures: int | Auto = "auto"
    epochs: int | Auto = "auto"
    batch_size: int = 100
    optimizer: str = "auto"
    learning_rate: float | Auto = "auto"
    decay: str = "linear"
    momentum: float = 0
    l1: float = 0
    l2: float | Auto = "auto"
    sparsity: float = 0
    sparsity_cost: float = 1
    centering: bool | str = "on"
    weights: PathName | None = None
    identity: float = 0.8
    valid_fraction: float | Auto = "auto"
    monitor: str = "auto"
    checkpoint: PathName | None = None
    checkpoint_seconds: float = 60
    resume: bool = False
    seed: int = 0
    threads: int | Auto = "auto"
    verbose: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.input_tags.string = tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    # ---- Training

    def fit(
        self, X: Data, y: Data = None, sample_weight: Data = None, *, valid: Data = None
    ) -> Self:
        """Trains a new model, as `gibbsite train` does.

        After Ctrl-C, the estimator holds the model as far as it had come.

        Parameters
        ----------
        X : array, sparse matrix, frame, or the name of a file
            The rows. NaN is a missing cell, and further axes are a picture in each row.
        y : ignored
        sample_weight : array of one number a row, optional
        valid : like X, optional
            Held-out rows, to monitor and to keep the best model.
        """
        return self._fit(X, weights=sample_weight, valid=valid)

    def _fit(self, X: Data, **tables: Data) -> Self:
        """`tables` are the options that take data, such as `valid`."""
        options = options_among(self.get_params(deep=False)) | {"model": self._kind}
        reading = self._call({"shape": self.shape})
        data = Input(X, reading)
        if self.shape is not None and not is_path(X):
            data.table.set_picture(self.shape)
        for name, value in tables.items():
            if value is not None and options.get(name) is not None:
                raise ValueError(f"{name} is given twice, to the estimator and to fit; drop one")
            if value is not None:
                options[name] = table_option(value, reading)

        if self.checkpoint is not None:
            self._train_with_checkpoint(data, options, Path(self.checkpoint))
        elif self.resume:
            raise ValueError("resume: there is nothing to resume from; give a checkpoint too")
        else:
            self._train_with_scratch(data, options)
        return self

    def _train_with_checkpoint(self, data: Input, options: dict[str, Any], path: Path) -> None:
        if path.exists() and not self.resume:
            raise FileExistsError(
                f"{path}: already exists; give resume=True to continue it, or remove it"
            )
        self._train(data, options, path)
        path.unlink(missing_ok=True)

    def _train_with_scratch(self, data: Input, options: dict[str, Any]) -> None:
        """The library leaves an interrupted run in a checkpoint, so it always gets one."""
        with tempfile.TemporaryDirectory(prefix="gibbsite-") as folder:
            try:
                self._train(data, options | {"checkpoint_seconds": NEVER}, Path(folder, "run"))
            except FloatingPointError as error:
                raise FloatingPointError(str(error).partition("; the last good")[0]) from None

    def _train(self, data: Input, options: dict[str, Any], checkpoint: Path) -> None:
        call = Call(options | {"checkpoint": checkpoint}, self.verbose)
        model, before = Model(), _stamp(checkpoint)
        try:
            call.run(library.gbs_train, data.table, call, model.out, None)
        except KeyboardInterrupt:
            if not model and _stamp(checkpoint) != before:
                model = Model.load(checkpoint)
            raise
        finally:
            if model:
                self._adopt(model, data.form)

    def _adopt(self, model: Model, form: Form) -> None:
        """Sets all that a fitted estimator has."""
        info = model.describe()
        names = [column["name"] for column in info["columns"]]
        self._model = model
        self._form = form.of_columns([column["kind"] != "ignore" for column in info["columns"]])
        self.training_: Results = info.get("training", {})
        self.history_: Array = np.array(self.training_.pop("history", []), float).reshape(-1, 2)
        self.n_features_in_ = len(names)

        # The library describes columns without names by their numbers.
        if names != [str(number + 1) for number in range(len(names))]:
            self.feature_names_in_: Array = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    @classmethod
    def _suits(cls, info: Results) -> bool:
        """Whether `load` should give this class for a model that is described so."""
        return bool(info["model"] == cls._kind)

    @classmethod
    def _around(cls, model: Model) -> Self:
        """A fitted estimator, whose parameters are the options that the model was trained with."""
        recipe = model.describe().get("options", {})
        names = {field.name for field in dataclasses.fields(cls)} & recipe.keys() & OPTIONS.keys()
        estimator = cls(**{name: from_recipe(name, recipe[name]) for name in names})
        estimator._adopt(model, Form())
        return estimator

    # ---- Calls on the fitted model

    @property
    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _call(self, arguments: dict[str, Any]) -> Call:
        return Call(options_among(arguments) | {"threads": self.threads}, self.verbose)

    def _ask(
        self, function: Any, data: Input | None, arguments: dict[str, Any], *more: Any
    ) -> Results:
        """Runs function(model, data, *more, options, &report). The data may be None."""
        model, call, report = self._fitted, self._call(arguments), Report()
        call.run(function, model, data and data.table, *more, call, report.out)
        return report.results()

    def _derive(self, function: Any, given: Any, arguments: dict[str, Any], *last: Any) -> Table:
        """Runs function(model, given, options, &table, *last), and writes any `output`."""
        model, call, table = self._fitted, self._call(arguments), Table()
        output = arguments.get("output")

        if output is not None:
            call.run(library.gbs_check_table_output, encode(output), call)
        call.run(function, model, given, call, table.out, *last)
        if output is not None:
            call.run(library.gbs_table_write, table, encode(output), call)
        return table

    def _input(self, X: Data, **options: Any) -> Input:
        _ = self._fitted  # so that a missing fit is the first error
        return Input(X, self._call(options))

    def info(self) -> Results:
        """The model's layers, columns and training options, as `gibbsite info` gives them."""
        return self._fitted.describe()

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Writes the model's file, which `gibbsite.load` and the command read."""
        call = self._call(locals())
        call.run(library.gbs_model_save, self._fitted, encode(path), call)

    def export(self, path: PathName, *, force: bool = False) -> None:
        """Writes the parameters as .npy arrays in a folder, or to NAME.png a picture of filters."""
        call = self._call(locals())
        if Path(path).suffix.lower() == ".png":
            call.run(library.gbs_table_write, self._fitted.filters(), encode(path), call)
        else:
            call.run(library.gbs_model_export, self._fitted, encode(path), call)

    @property
    def components_(self) -> Array:
        """A copy of the weights, hidden x visible."""
        weights: Array = self._fitted.filters().numbers()
        return weights
