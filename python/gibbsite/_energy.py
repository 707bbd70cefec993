"""Any energy, on the library's samplers, annealing, checks and trainer."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ._abilities import Scoring
from ._call import Call
from ._data.forms import Data, Input, natural
from ._data.table import Array
from ._library import POINTER, SIZE, TEXT, PathName, Results, encode, library
from ._messages import check, warn
from ._model import Model
from ._options import Auto, Settings, options_among

if TYPE_CHECKING:
    from typing_extensions import Self

Function = Callable[[Array, Any], Any]
EnergyFunction = ctypes.CFUNCTYPE(POINTER, POINTER, POINTER, SIZE, POINTER, POINTER)
FUNCTIONS = ("energy", "parameter_gradient", "row_gradient")
RAISED = ctypes.create_string_buffer(b"it raised an exception")


class _Energy(ctypes.Structure):
    """A gbs_energy."""

    _fields_ = (
        ("columns", SIZE),
        ("visible", TEXT),
        ("levels", SIZE),
        ("parameter_count", SIZE),
        ("parameters", POINTER),
        *((name, EnergyFunction) for name in FUNCTIONS),
        ("user", POINTER),
    )


class _EnergyCall(Call):
    """Options with an energy. What a function raises ends the call, and is raised after it."""

    def __init__(self, options: Mapping[str, Any], verbose: bool, of: EnergyModel, levels: int):
        super().__init__(options, verbose)
        start = np.array([] if of.parameters is None else of.parameters, float, order="C")
        self._columns, self._shape = of.columns, start.shape
        self._cells = float if of.visible in ("real", "spin") else int
        answers = zip(FUNCTIONS, [(), start.shape, (of.columns,)], strict=True)
        self._functions = [self._wrap(name, getattr(of, name), shape) for name, shape in answers]
        energy = _Energy(
            max(0, of.columns),
            encode(of.visible),
            levels,
            start.size,
            start.ctypes.data,
            *self._functions,
        )
        check(library.gbs_options_set_energy(self, ctypes.byref(energy)))

    def _wrap(self, name: str, function: Function | None, shape: tuple[int, ...]) -> Any:
        if function is None:
            return EnergyFunction()

        def call(_: object, rows: int, count: int, parameters: int, answers: int) -> int | None:
            try:
                given = view(rows, (count, self._columns)).astype(self._cells)
                now = view(parameters, self._shape).copy() if parameters else None
                answer = np.asarray(function(given, now), float)
                if answer.shape != (count, *shape):
                    raise ValueError(
                        f"{name} gave the shape {answer.shape} for {count} rows; "
                        f"give {(count, *shape)}"
                    )
                view(answers, answer.shape)[...] = answer
            except BaseException as error:
                self._listener.pending = error
                return ctypes.addressof(RAISED)
            return None

        view = functools.lru_cache(_view)
        return EnergyFunction(call)

    def run(self, function: Any, *arguments: Any) -> None:
        with np.errstate(all="ignore"):  # probes go far out, and the library checks the answers
            super().run(function, *arguments)


def _view(address: int, shape: tuple[int, ...]) -> Array:
    cells = (ctypes.c_double * math.prod(shape)).from_address(address)
    return np.ndarray(shape, float, memoryview(cells))


@dataclass(kw_only=True, repr=False, eq=False)
class EnergyModel(Scoring):
    """P(x) = exp(-energy(x)) / Z, for your own energy. It needs `fit` only to learn parameters.

    Parameters
    ----------
    energy : function of (rows, parameters)
        One energy for each of a batch of rows, and infinity where a row is impossible.
    columns : int
    visible : "binary", "spin", "categorical" or "real"
        Bits and categories come as integers from 0, and spins and reals as floats.
    levels : int, optional
        The values of a categorical column. By default, as many as the given rows show.
    parameters : array, optional
        Those to use, or for `fit` to start from. It leaves its own in `parameters_`.
    parameter_gradient : function of (rows, parameters), optional
        Rows x parameters: the energy's derivatives. Only `fit` needs it.
    row_gradient : function of (rows, parameters), optional
        Rows x columns. With it, real rows move by hybrid Monte Carlo.

    `gibbsite help train` explains the others.
    """

    _kind = "energy"

    energy: Function = field(kw_only=False)
    columns: int
    visible: str = "binary"
    levels: int | None = None
    parameters: Any = None
    parameter_gradient: Function | None = None
    row_gradient: Function | None = None
    method: str = "auto"
    steps: int | Auto = "auto"
    chains: int | Auto = "auto"
    rungs: int | Auto = "auto"

    def _see(self, X: Data) -> None:
        """Notes the levels that `X` shows, for the call that it is given to."""
        if self.visible == "categorical" and self.levels is None:
            cells = np.asarray(natural(Input(X, Call({})).table), float)
            self._shown_levels: int = max(2, int(np.nanmax(cells)) + 1)

    def _levels(self) -> int:
        """0 leaves them to a fitted model."""
        shown = 0 if self.__sklearn_is_fitted__() else vars(self).get("_shown_levels", 0)
        return max(0, int(self.levels or shown))

    def _call(self, arguments: dict[str, Any]) -> Call:
        options = options_among(arguments) | {"device": self.device}
        options.pop("visible", None)
        return _EnergyCall(options, self.verbose, self, self._levels())

    @property
    def _fitted(self) -> Model:
        if self.__sklearn_is_fitted__():
            return self._model
        call, model = self._call({}), Model()
        call.run(library.gbs_model_from_energy, call, model.out)
        return model

    def _input(self, X: Data, **options: Any) -> Input:
        if self.visible == "categorical" and not (self.levels or self.__sklearn_is_fitted__()):
            self._see(X)
            warn(f"these rows show {self._shown_levels} levels; give levels if there are more")
        return Input(X, Call(options))

    def _fit(self, X: Data, y: Data = None, **tables: Data) -> Self:
        self.__dict__.pop("_model", None)
        self._see(X)
        return super()._fit(X, y, **tables)

    def _training_call(self, options: dict[str, Any]) -> Call:
        return self._call(options)

    def _adopt(self, model: Model, data: Input | None = None, y: Data = None) -> None:
        super()._adopt(model, data, y)
        found = np.empty(np.shape([] if self.parameters is None else self.parameters))
        check(library.gbs_model_get_energy_parameters(model, found.ctypes.data, found.size))
        self.parameters_: Array = found

    def load(self, path: PathName) -> Self:
        """Takes the fitted parameters from a file of `save`, which holds no functions."""
        self._adopt(Model.load(path))
        return self

    def sample(
        self,
        n: int = 100,
        *,
        clamp: Settings = None,
        sampler: str = "auto",
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        rungs: int | Auto = "auto",
        temperature: float | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Array:
        """Draws `n` rows. Chains that do not mix give a warning."""
        cells = float if self.visible in ("real", "spin") else int
        return np.array(self._draw(n, locals()).numbers(), cells)

    def diagnose(
        self,
        *,
        sampler: str = "auto",
        steps: int | Auto = "auto",
        rungs: int | Auto = "auto",
        seed: int = 0,
    ) -> Results:
        """Whether a sampler's chains have `mixed`, with the keys of `gibbsite sample --json`."""
        return self._ask(library.gbs_diagnose, None, locals())
