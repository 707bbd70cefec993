"""The models beyond the RBM that learn from a table without labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._abilities import (
    Drawing,
    Examining,
    Finetuning,
    Mending,
    Reporting,
    Sampling,
    Scoring,
    Transforming,
)
from ._data.forms import Data
from ._library import PathName, library
from ._options import Auto
from ._parameters import Chained, Machine, Net, OverTables, Pretrained, SingleMachine


@dataclass(kw_only=True, repr=False, eq=False)
class BoltzmannMachine(
    Transforming, Scoring, Sampling, Mending, Examining, Finetuning, SingleMachine
):
    """A general Boltzmann machine, in which the units of a layer are coupled to each other too.

    It has the parameters and the attributes of `RBM`, and these.

    Parameters
    ----------
    hidden : int, default "auto"
        With 0, it is fully visible: an Ising, Potts or Gaussian graphical model.
    graph : array or frame of two columns, or the name of a file, optional
        The only pairs of columns to couple, by name or by number from 1. If it names hidden units,
        as "h1" or "h2", they too have only the listed pairs.
    tied : bool
        Whether bits or spins without hidden units share one coupling and one field.
    scan : "systematic" or "random"
        The order in which a sweep visits units that are coupled to each other.
    synchrony : bool
        Whether bits or spins get a weight for each number of them that are on.
    gaps : "letter" or "ignore"
        What pseudo-likelihood makes of an alignment's gaps.
    """

    _kind = "bm"

    graph: Data = None
    tied: bool | str = "auto"
    synchrony: bool = False
    gaps: str = "letter"
    scan: str = "systematic"


@dataclass(kw_only=True, repr=False, eq=False)
class DBN(Transforming, Scoring, Sampling, Mending, Finetuning, Machine):
    """A deep belief network: a stack of RBMs, each trained on the one below.

    It has the parameters and the attributes of `RBM`, with a size for each layer in `hidden`. Its
    log-likelihood is a lower bound.
    """

    _kind = "dbn"


@dataclass(kw_only=True, repr=False, eq=False)
class DBM(
    Transforming, Scoring, Sampling, Mending, Examining, Finetuning, SingleMachine, Pretrained
):
    """A deep Boltzmann machine, whose layers are pre-trained and then trained together.

    It has the parameters and the attributes of `RBM`, with a size for each layer in `hidden`.

    Parameters
    ----------
    pretrain_epochs : int, default "auto"
        Passes for each layer on its own, where they are to differ from `epochs`.
    """

    _kind = "dbm"


class Reconstructing(Scoring):
    """The scores of a model that has no likelihood."""

    def score_samples(  # type: ignore[override]
        self, X: Data, *, seed: int = 0, output: PathName | None = None, force: bool = False
    ) -> Any:
        """Each row's reconstruction error."""
        options = locals() | {"quantity": "reconstruction-error"}
        data = self._input(X)
        return data.beside(self._derive(library.gbs_score, options, data.table))

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Minus the mean reconstruction error, so that more is better."""
        return -float(np.average(self.score_samples(X), weights=sample_weight))


@dataclass(kw_only=True, repr=False, eq=False)
class Autoencoder(Transforming, Reconstructing, Reporting, Mending, Finetuning, Net):
    """A net that gives its rows back through a code, which `transform` returns.

    Parameters
    ----------
    hidden : int or sequence of int, default "auto"
        The layers of the encoder, of which the last is the code.
    corruption : float, default "auto"
        The chance that an input cell is left out of a training row; 0 keeps the autoencoder plain.
    noise : float, default 0
        The noise that `denoise` is to remove.
    tied : bool or "auto"
        Whether the decoder uses the encoder's weights.

    `gibbsite help train` explains the others.
    """

    _kind = "autoencoder"

    code_noise: float = 0
    tied: bool | str = "auto"
    noise: float = 0


@dataclass(kw_only=True, repr=False, eq=False)
class SparseCoding(Transforming, Reconstructing, OverTables):
    """A dictionary of `hidden` atoms. `transform` finds each row's sparse code by optimisation.

    Parameters
    ----------
    sparsity_cost : float, default 1
        The price of each number in a code, beside half the squared error of the standardised row.

    `gibbsite help train` explains the others.
    """

    _kind = "sparse-coding"


@dataclass(kw_only=True, repr=False, eq=False)
class ConvolutionalRBM(Transforming, Scoring, Drawing, Mending, OverTables, Chained):
    """An RBM over pictures with `hidden` filters. `transform` gives the chance that each filter is
    on in each pool, by the pools' rows, their columns and then the filters.

    Parameters
    ----------
    filter, pool : int, default "auto"
        The sides of a filter and of a pool.

    `gibbsite help train` explains the others.
    """

    _kind = "convolutional"

    filter: int | Auto = "auto"
    pool: int | Auto = "auto"
