"""The models that learn from labels."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_consistent_length

from ._abilities import Examining, Finetuning, Mending, Reporting, Sampling, Scoring, Transforming
from ._data.forms import Data, Input
from ._data.labels import UNLABELLED, as_vector, classes_of, keys_of, values_of
from ._data.table import Array, Table
from ._estimator import Estimator, is_rbm_or_table, label_among
from ._library import PathName, Results, library
from ._model import Model
from ._options import Auto, options_for
from ._parameters import Machine, Net, SingleMachine
from ._streaming import Streaming

if TYPE_CHECKING:
    from typing_extensions import Self


class Classifying(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Training with labels, `gibbsite predict`, and `gibbsite eval` with labels."""

    def fit(
        self,
        X: Data,
        y: Data = None,
        sample_weight: Data = None,
        *,
        valid: Data = None,
        valid_labels: Data = None,
    ) -> Self:
        """Trains a new classifier. After Ctrl-C, it holds the model as far as it had come.

        Parameters
        ----------
        X : array, sparse matrix, frame, or the name of a file
        y : one label a row, or the name of a file
            A missing label marks an unlabelled row, and so does -1 unless another class is
            negative, the labels are just -1 and +1, or `not_missing` has it. Leave it out if
            the parameter `label` names a column of `X`.
        sample_weight : array of one number a row, optional
        valid, valid_labels : like X and y, optional
            Held-out rows, to monitor and to keep the best model.
        """
        y = self._labels(y)
        held_out = {"valid": valid, "valid_labels": as_vector(valid_labels)}
        return self._fit(X, y, labels=y, weights=sample_weight, **held_out)

    def _labels(self, y: Data) -> Data:
        if y is None and self.get_params(deep=False)["label"] is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; give "
                "labels, or name their column with label="
            )
        return as_vector(y)

    def _adopt(self, model: Model, data: Input | None = None, y: Data = None) -> None:
        super()._adopt(model, data, y)
        label = label_among(model.describe()["columns"])
        if label is None:  # Ctrl-C came before the labels were reached
            self.__dict__.pop("classes_", None)
            return

        classes = classes_of(label["labels"], y)
        self._order: Array = np.argsort(classes.astype(str) if _is_mixed(classes) else classes)
        self.classes_: Array = classes[self._order]

    def _chances(self, X: Data, options: dict[str, Any]) -> Table:
        return self._derive(library.gbs_predict, options, self._input(X).table)

    def predict_proba(self, X: Data, *, seed: int = 0) -> Array:
        """Rows x classes, in the order of `classes_`."""
        table = self._chances(X, {"seed": seed, "probabilities": True})
        chances: Array = table.numbers()[:, self._order].astype(np.float64)
        return chances

    def predict(
        self,
        X: Data,
        *,
        probabilities: bool = False,
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """Each row's most probable class. With `probabilities`, the command's table of a column
        for each class instead."""
        options = locals()
        if probabilities:
            data = self._input(X)
            return data.beside(self._derive(library.gbs_predict, options, data.table))

        table = self._chances(X, options)
        numbers, texts = table.numbers()[:, 0], table.labels(0)
        answers = np.array(texts)[numbers.astype(np.intp)] if texts else numbers
        place_of = {key: place for place, key in enumerate(keys_of(self.classes_))}
        return self.classes_[[place_of[key] for key in keys_of(answers)]]

    def evaluate(
        self,
        X: Data,
        y: Data = None,
        *,
        label: str | int | None = None,
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
    ) -> Results:
        """The `accuracy` on the labelled rows with its error and its `confusion` matrix, and any
        log-likelihood. The keys are those of `gibbsite eval --json`."""
        options = locals() | {"labels": as_vector(y)}
        return self._ask(library.gbs_evaluate, self._input(X), options)

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """The share of the labelled rows that are predicted right."""
        if y is None and sample_weight is None:
            return float(self.evaluate(X)["accuracy"])
        if y is None:
            raise ValueError("sample_weight: give the labels as y too")

        answers, given = keys_of(self.predict(X)), keys_of(values_of(y))
        weights = np.ones(len(given)) if sample_weight is None else np.asarray(sample_weight, float)
        unlabelled = {None, UNLABELLED} - set(keys_of(self.classes_))
        counts = np.array([key not in unlabelled for key in given])

        check_consistent_length(answers, given, weights)
        if not counts.any():
            raise ValueError("y: no row has a label to be judged by; label at least one")
        return float(np.average((answers == given)[counts], weights=weights[counts]))


def _same_labels(some: Data, others: Data) -> bool:
    return set(keys_of(values_of(some))) == set(keys_of(values_of(others)))


def _is_mixed(classes: Array) -> bool:
    return len({isinstance(each, str) for each in classes.tolist()}) > 1


@dataclass(kw_only=True, repr=False, eq=False)
class RBMClassifier(
    Classifying,
    Transforming,
    Scoring,
    Sampling,
    Mending,
    Examining,
    Finetuning,
    Streaming,
    SingleMachine,
):
    """An RBM with the label among its visible units, which also learns from unlabelled rows.

    It has the parameters of `RBM` but for `model`, its attributes, and these.

    Parameters
    ----------
    label : str or int, optional
        The column of `X` that holds the labels, in place of `y`.
    generative_weight : float, default "auto"
        The weight of the rows' own likelihood; 0 is purely discriminative.
    label_loss : "log", "margin" or "none"
        How the labels are learnt.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    """

    _kind = "rbm"

    label_loss: str = "log"
    generative_weight: float | Auto = "auto"

    @classmethod
    def _suits(cls, info: Results) -> bool:
        return is_rbm_or_table(info) and label_among(info["columns"]) is not None

    def partial_fit(
        self, X: Data, y: Data = None, sample_weight: Data = None, *, classes: Data = None
    ) -> Self:
        """Learns from one more chunk of rows, as `RBM.partial_fit` does.

        The first call settles the classes: those of `classes`, or else those of its own rows. Any
        other label later leaves its row unlabelled, with a warning."""
        y, is_first = self._labels(y), not self.__sklearn_is_fitted__()
        if is_first and (classes is None or y is None or _same_labels(classes, y)):
            self.fit(X, y, sample_weight)
        elif is_first:
            self._fit_with_classes(X, y, sample_weight, values_of(classes))

        if classes is not None and not _same_labels(classes, self.classes_):
            raise ValueError(
                f"classes: the model has {self.classes_.tolist()}; give those, or start a new "
                "estimator with all the classes, and with its labels as y"
            )
        if is_first:
            return self
        rows = self._input(X).table
        return self._fit_further(rows, self.classes_, labels=y, weights=sample_weight)

    def _fit_with_classes(self, X: Data, y: Data, weights: Data, classes: Array) -> None:
        """The library finds the classes among the rows. So the rows are lent them in turn for a run
        that learns nothing, and the real run starts from its model."""
        lent = np.resize(classes, len(values_of(y)))
        if len(lent) < len(classes):
            raise ValueError("X: the first chunk has fewer rows than there are classes; give more")

        idle = {"epochs": 1, "learning_rate": 0, "monitor": "none", "checkpoint": None}
        start = clone(self).set_params(**idle, resume=False).fit(X, lent)
        with start._model_file() as init:
            real = clone(self).set_params(init=init)._fit(X, classes, labels=y, weights=weights)
        self._adopt(real._model, None, classes)
        self._form = real._form


@dataclass(kw_only=True, repr=False, eq=False)
class DBNClassifier(Classifying, Transforming, Reporting, Finetuning, Machine, Net):
    """A deep belief network that is pre-trained on all rows, and fine-tuned on the labelled.

    This is `gibbsite train --model dbn` and then `gibbsite finetune`. Each gets the parameters that
    it has a use for. For another `learning_rate` in each, fit a `DBN` and call its `finetune`.

    Parameters
    ----------
    hidden : sequence of int, default "auto"
        The size of each layer.
    pretrain_epochs : int, default "auto"
        Passes for each layer on its own, where they are to differ from `epochs`.
    dropout, corruption : float, default "auto"
        The chance that a hidden unit, or an input cell, is left out of a row in fine-tuning.
    self_training : float, default 1
        The weight of unlabelled rows in fine-tuning; 0 leaves them out.
    see_input : bool, default False
        The labels see the row itself as well as the top layer.
    from_scratch : bool, default False
        Fine-tune from random weights, to see what pre-training gave.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    """

    _kind = "classifier"

    from_scratch: bool = False
    see_input: bool = False
    self_training: float = 1

    def _train(self, data: Input, options: dict[str, Any], y: Data) -> None:
        first = options_for("train", "dbn", options) | {"model": "dbn"}
        if self.pretrain_epochs != "auto":
            first["epochs"] = self.pretrain_epochs
        if self.checkpoint is not None:
            first["checkpoint"] = os.fspath(self.checkpoint) + ".pretraining"

        self._run(None, data, first, y)
        self._run(self._model, data, options_for("finetune", self._kind, options), y)
