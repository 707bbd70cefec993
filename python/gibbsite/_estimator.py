"""What all the estimators share: the options of training, `fit`, and a fitted model's files.

A class is a dataclass whose fields are options of the library, with the abilities that its kind of
model has. So a new option is one line, here or in a method's signature.
"""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ._call import Call
from ._data.forms import Data, Form, Input, is_folder, is_path, with_tables
from ._data.table import Array, Table
from ._library import PathName, Report, Results, encode, library
from ._model import Model
from ._options import OPTIONS, Auto, draw_seed, options_among, options_for
from ._training import train

if TYPE_CHECKING:
    from typing_extensions import Self


def is_rbm_or_table(info: Results) -> bool:
    return info["model"] in ("rbm", "table")


def label_among(columns: list[Results]) -> Results | None:
    """The column of a model's description that holds its classes."""
    return next((column for column in columns if column.get("note") == "the label"), None)


def _given_columns(info: Results) -> list[Results]:
    """The columns of the training data. Labels that came apart from it add one to the model's."""
    columns: list[Results] = info["columns"]
    is_added = label_among(columns) is columns[-1] and not info.get("options", {}).get("label")
    return columns[:-1] if is_added else columns


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """The base of every class. `_kind` is its value of the option "model"."""

    _kind: ClassVar[str]

    hidden: int | Sequence[int] | Auto = "auto"
    epochs: int | Auto = "auto"
    patience: int | Auto = "auto"
    batch_size: int = 100
    optimizer: str = "auto"
    learning_rate: float | Auto = "auto"
    decay: str = "linear"
    momentum: float = 0
    l1: float = 0
    l2: float | Auto = "auto"
    valid_fraction: float | Auto = "auto"
    monitor: str = "auto"
    checkpoint: PathName | None = None
    checkpoint_seconds: float = 60
    resume: bool = False
    encoding: str | None = None
    seed: int = 0
    random_state: int | np.random.RandomState | None = None
    threads: int | Auto = "auto"
    device: str = "cpu"
    verbose: bool = False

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

    def _fit(self, X: Data, y: Data = None, **tables: Data) -> Self:
        """`tables` are the options that take data, such as `valid`. `y` is only for `_adopt`."""
        options = self._training_options()
        shape = options.get("shape")
        data = self._take(X, self._reading(), None)

        if shape is not None and not is_path(X):
            data.table.set_picture(shape)
        self._train(data, with_tables(options, tables), y)
        return self

    def _training_options(self) -> dict[str, Any]:
        """A `random_state` that is not None takes the place of `seed`."""
        options, state = options_among(self.get_params(deep=False)), self.random_state
        if isinstance(state, int | np.integer):
            options["seed"] = state
        elif state is not None:
            options["seed"] = draw_seed(check_random_state(state))
        return options

    def _reading(self) -> Call:
        """The call that reads the training data, where that is a file."""
        options = self.get_params(deep=False)
        inherited = {name: options.get(name) for name in ("init", "checkpoint", "resume")}
        own = options_for("read", self._kind, options_among(options))
        return self._call(own | inherited | self._model_option())

    def _model_option(self) -> dict[str, str]:
        """Only fine-tuning makes a classifier, so the option has no such value."""
        return {"model": self._kind} if self._kind in OPTIONS["model"].values.split("|") else {}

    def _train(self, data: Input, options: dict[str, Any], y: Data) -> None:
        self._run(None, data, options | self._model_option(), y)

    def _run(self, origin: Model | None, data: Input, options: dict[str, Any], y: Data) -> None:
        call = self._training_call(options)
        train(origin, data.table, call, lambda model: self._adopt(model, data, y))

    def _training_call(self, options: dict[str, Any]) -> Call:
        return Call(options, self.verbose)

    def _adopt(self, model: Model, data: Input | None = None, y: Data = None) -> None:
        """Sets all that a fitted estimator has, from the model and any data that it came from."""
        info = model.describe()
        self._model = model
        self._form = Form()
        self.training_: Results = info.get("training", {})
        self.history_: Array = np.array(self.training_.pop("history", []), float).reshape(-1, 2)
        if "columns" not in info:
            self._inputs = 0
            return

        columns = _given_columns(info)
        names = [column["name"] for column in columns]
        self.n_features_in_ = len(names)
        self._inputs = sum("note" not in column for column in columns)
        if data is not None:
            self._form = data.form.of_columns([column["kind"] != "ignore" for column in columns])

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
    def _around(cls, model: Model, data: Input | None = None, y: Data = None) -> Self:
        """A fitted estimator, whose parameters are the options that the model was trained with."""
        recipe = model.describe().get("options", {})
        names = {field.name for field in dataclasses.fields(cls)} & recipe.keys() & OPTIONS.keys()
        estimator = cls(**{name: recipe[name] for name in names if recipe[name] != []})
        estimator._adopt(model, data, y)
        return estimator

    # ---- Calls on the fitted model

    @property
    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _call(self, arguments: dict[str, Any]) -> Call:
        options = with_tables(options_among(arguments), {})
        return Call(options | {"threads": self.threads, "device": self.device}, self.verbose)

    def _ask(
        self, function: Any, data: Input | None, arguments: dict[str, Any], *more: Any
    ) -> Results:
        """Runs function(model, data, *more, options, &report). The data may be None."""
        model, call, report = self._fitted, self._call(arguments), Report()
        call.run(function, model, data and data.table, *more, call, report.out)
        return report.results()

    def _derive(self, function: Any, arguments: dict[str, Any], *given: Any) -> Table:
        """Runs function(model, *given, options, &table, NULL), and writes any `output`."""
        model, call, table = self._fitted, self._call(arguments), Table()
        output = arguments.get("output")
        source: Data = arguments.get("X")
        is_rewrite = function in (library.gbs_impute, library.gbs_denoise) and not is_folder(source)

        if output is not None and is_path(source) and not is_rewrite:
            call.run(library.gbs_check_output_apart, encode(output), encode(source))
        if output is not None:
            call.run(library.gbs_check_table_output, encode(output), call)
        call.run(function, model, *given, call, table.out, None)
        if output is not None:
            call.run(library.gbs_table_write, table, encode(output), call)
        return table

    def _input(self, X: Data, **options: Any) -> Input:
        model = self._fitted  # so that a missing fit is the first error
        data = self._take(X, self._call(options), model)

        # The library has the last word on columns. This is the commonest slip, in the usual words.
        if data.form.row_shape and data.table.shape[1] < self._inputs:
            raise ValueError(
                f"X has {data.table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input; give the columns of the training data"
            )
        return data

    def _rows(self, X: Data) -> Table | None:
        return None if X is None else self._input(X).table

    def _take(self, X: Data, call: Call, model: Model | None) -> Input:
        return Input(X, call, model)

    def _draw(self, n: int, arguments: dict[str, Any], given: Table | None = None) -> Table:
        if operator.index(n) < 1:
            raise ValueError(f"n: {n} is not allowed; ask for at least one row")
        return self._derive(library.gbs_sample_with, arguments, given, operator.index(n))

    def info(self) -> Results:
        """The model's layers, columns and training options, as `gibbsite info` gives them."""
        return self._fitted.describe()

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Writes the model's file, which `gibbsite.load` and the command read."""
        call = self._call(locals())
        call.run(library.gbs_model_save, self._fitted, encode(path), call)

    def export(self, path: PathName, X: Data = None, *, force: bool = False) -> None:
        """Writes the parameters as .npy arrays in a folder, to NAME.png a picture of filters, or to
        NAME.txt a word model's vectors. NAME.model is for plmc's readers, with the frequencies of
        the alignment `X`; NAME.dat is for adabmDCA, and NAME.json for dimod."""
        call, data = self._call(locals()), self._rows(X)
        call.run(library.gbs_model_export_with, self._fitted, data, encode(path), call)

    @property
    def components_(self) -> Array:
        """A copy of the weights of the first layer, hidden x visible."""
        model = self._fitted
        try:
            weights: Array = model.filters().numbers()
        except ValueError as error:  # for hasattr, which a notebook's display goes through
            raise AttributeError(str(error)) from None
        return weights
