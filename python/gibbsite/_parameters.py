"""The options of training that only some kinds of model have, in groups that a class combines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._data.forms import Data, Input
from ._estimator import Estimator
from ._library import PathName, library
from ._model import Model
from ._options import Auto, Marks, Settings


@dataclass(kw_only=True, repr=False, eq=False)
class OverTables(Estimator):
    """Every model but that of words."""

    visible: str = "auto"
    column: Settings = None
    missing: Marks = None
    not_missing: Marks = None
    dates: str = "auto"
    keep_totals: bool = False
    label: str | int | None = None
    scale: float = 1
    binarize: str = "sample"
    shape: tuple[int, int] | None = None
    alphabet: str = "auto"
    focus: str | None = None
    sparsity: float = 0
    sparsity_cost: float = 1
    weights: PathName | None = None
    identity: float = 0.8

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.input_tags.string = tags.input_tags.three_d_array = True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class WithHiddenKinds(Estimator):
    """Every model but the table model."""

    hidden_kind: str | Sequence[str] = "binary"
    hidden_levels: int = 4


@dataclass(kw_only=True, repr=False, eq=False)
class WithMethod(Estimator):
    """Those that have an energy."""

    method: str = "auto"
    steps: int | Auto = "auto"


@dataclass(kw_only=True, repr=False, eq=False)
class Chained(WithMethod):
    """Those whose chains run free."""

    chains: int | Auto = "auto"
    rungs: int | Auto = "auto"
    centering: bool | str = "on"
    rounding: bool | str = "on"
    jumps: bool | str = "on"
    positive_phase: str = "means"
    target_pearson: float = 0


@dataclass(kw_only=True, repr=False, eq=False)
class Machine(OverTables, Chained, WithHiddenKinds):
    """Those that have an energy over a table."""


@dataclass(kw_only=True, repr=False, eq=False)
class WithInit(Estimator):
    """Those that can start from a trained model."""

    init: PathName | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class SingleMachine(Machine, WithInit):
    """Those that are one machine, and not a stack."""


@dataclass(kw_only=True, repr=False, eq=False)
class RBMOrTable(SingleMachine):
    """Those whose data may choose between an RBM and a table model."""

    _kind = "rbm"

    model: str = "auto"

    def _model_option(self) -> dict[str, str]:
        if self.model not in ("auto", "rbm", "table"):
            raise ValueError(
                f"model: {self.model!r} is not allowed; give 'auto', 'rbm' or 'table', or use the "
                "class of that model"
            )
        return {"model": self.model}

    def _run(self, origin: Model | None, data: Input, options: dict[str, Any], y: Data) -> None:
        if options.get("model") == "auto" and library.gbs_table_alphabet(data.table):
            options = options | {"model": "rbm"}  # where the command would fit a Potts model
        super()._run(origin, data, options, y)


@dataclass(kw_only=True, repr=False, eq=False)
class Pretrained(Estimator):
    """Those whose layers learn one at a time, and then together."""

    pretrain_epochs: int | Auto = "auto"


@dataclass(kw_only=True, repr=False, eq=False)
class Net(OverTables, WithHiddenKinds, Pretrained):
    """Those that end with back-propagation."""

    dropout: float | Auto = "auto"
    corruption: float | Auto = "auto"
