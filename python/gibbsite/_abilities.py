"""The commands, as methods. A class takes those that its kind of model can do.

Arguments that are options of the library reach it through `locals()`, under their own names.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from ._data.forms import Data, natural, with_tables
from ._data.labels import as_vector
from ._data.table import Array
from ._estimator import Estimator
from ._library import PathName, Results, encode, library
from ._model import Model
from ._options import Auto, Marks, Settings, options_among
from ._training import train


class Scoring(Estimator):
    """`gibbsite eval` and `gibbsite score`."""

    def evaluate(
        self,
        X: Data,
        *,
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
    ) -> Results:
        """The mean `log_likelihood` of the rows in nats, its errors, whether it is `reliable`, and
        the baseline of independent columns. The keys are those of `gibbsite eval --json`."""
        return self._ask(library.gbs_evaluate, self._input(X), locals())

    def score_samples(
        self,
        X: Data,
        *,
        quantity: str = "log-likelihood",
        percentile: bool = False,
        explain: int = 0,
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """One number a row: "log-likelihood", "free-energy", "pseudo-likelihood" or
        "reconstruction-error". `percentile` and `explain` add columns that mark odd rows."""
        data = self._input(X)
        return data.beside(self._derive(library.gbs_score, locals(), data.table))

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """The mean log-likelihood of the rows, in nats. Searches over options maximise it."""
        return float(np.average(self.score_samples(X), weights=sample_weight))


class Transforming(TransformerMixin, Estimator):  # type: ignore[misc]
    """`gibbsite transform`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def transform(
        self,
        X: Data,
        *,
        layer: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """The means of the hidden units for each row, as float32."""
        data = self._input(X)
        features = self._derive(library.gbs_transform, locals(), data.table)
        if data.form.frame is not None:
            features.set_names(_hidden_names(features.shape[1]))
        return data.beside(features)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`: h1, h2 and so on."""
        groups = self.info()["layers"]
        if input_features is not None:  # which this checks against those of training
            OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if self._kind == "convolutional":  # a pool has one feature
            return np.array(_hidden_names(groups[-1]["units"]), dtype=object)
        top = [group for group in groups if group["layer"] == groups[-1]["layer"]]
        width = sum(
            group["units"] * (group["levels"] if group["kind"] == "categorical" else 1)
            for group in top
        )
        return np.array(_hidden_names(width), dtype=object)


def _hidden_names(count: int) -> list[str]:
    return [f"h{number + 1}" for number in range(count)]


class Reporting(Estimator):
    """`gibbsite report`."""

    def report(
        self,
        X: Data = None,
        y: Data = None,
        *,
        output: PathName,
        label: str | int | None = None,
        valid: Data = None,
        show_rows: bool = False,
        sampler: str = "auto",
        scan: str = "systematic",
        steps: int | Auto = "auto",
        rungs: int | Auto = "auto",
        estimator: str = "auto",
        ais_steps: int | Auto = "auto",
        ais_chains: int | Auto = "auto",
        seed: int = 0,
        force: bool = False,
    ) -> Results:
        """Writes one self-contained HTML page of verdicts and pictures, and gives the verdicts."""
        return self._look(library.gbs_write_page, X, y, locals(), encode(output))

    def _look(
        self, function: Any, X: Data, y: Data, arguments: dict[str, Any], *more: Any
    ) -> Results:
        """`_ask`, for a job whose rows and labels may be None."""
        options = with_tables(options_among(arguments), {"labels": as_vector(y)})
        return self._ask(function, None if X is None else self._input(X), options, *more)


class Drawing(Estimator):
    """`gibbsite sample`."""

    def sample(
        self,
        n: int = 100,
        *,
        clamp: Settings = None,
        keep_blanks: bool = False,
        sampler: str = "auto",
        scan: str = "systematic",
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        rungs: int | Auto = "auto",
        temperature: float | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """Draws `n` rows, in the form of the training data. The same seed gives the same rows.

        `clamp` holds columns at values, as in {"species": "Gentoo"}. With `keep_blanks`, a table
        model draws missing cells as its training rows had them. Chains that do not mix give a
        warning."""
        table = self._draw(n, locals())
        return self._form.dress(table)


class Sampling(Drawing, Reporting):
    """That, and `gibbsite diagnose`."""

    def diagnose(
        self,
        X: Data = None,
        y: Data = None,
        *,
        label: str | int | None = None,
        valid: Data = None,
        sampler: str = "auto",
        scan: str = "systematic",
        steps: int | Auto = "auto",
        rungs: int | Auto = "auto",
        seed: int = 0,
    ) -> Results:
        """Whether chains mix, and whether their samples match `X` if that is given. The keys are
        those of `gibbsite diagnose --json`.

        `valid` holds rows that training never saw, to show how near to `X` a new row comes."""
        return self._look(library.gbs_diagnose, X, y, locals())


class Filling(Estimator):
    """`gibbsite impute`."""

    def impute(
        self,
        X: Data,
        *,
        draws: int = 0,
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """A copy of `X` with best guesses in its missing cells.

        With `draws`, that many copies with random draws, one below another. Where there are
        several and the columns have names, a first column "draw" numbers them."""
        data = self._input(X, verbatim=output is not None)
        filled = self._derive(library.gbs_impute, locals(), data.table)
        return data.rewritten(filled, self._form)


class Mending(Filling):
    """That, and `gibbsite denoise`."""

    def denoise(
        self,
        X: Data,
        *,
        noise: float = 0,
        column_noise: Settings = None,
        steps: int | Auto = "auto",
        chains: int | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """A copy of `X` with each cell at its most probable clean value. `noise` is the chance
        that a bit or a label was changed, or the deviation of the noise on a number."""
        data = self._input(X, verbatim=output is not None)
        clean = self._derive(library.gbs_denoise, locals(), data.table)
        return data.rewritten(clean, self._form)


class Examining(Estimator):
    """`gibbsite couplings` and `gibbsite mutations`."""

    def couplings(
        self, X: Data = None, *, seed: int = 0, output: PathName | None = None, force: bool = False
    ) -> Any:
        """A frame of the pairs of columns that interact, strongest first, with `i` and `j` counted
        from 1 or by the focus. The rows `X` that a pairwise machine of bits or spins was fitted to
        add `coupling_error`. An `output` that ends in .png gets their map."""
        options = locals()
        if output is not None and Path(output).suffix.lower() == ".png":
            self._derive(library.gbs_coupling_map, options)
            options = options | {"output": None}
        data = self._rows(X)
        pairs = natural(self._derive(library.gbs_couplings_with, options, data))
        return pairs.astype({"i": int, "j": int})

    def mutations(
        self,
        X: Data = None,
        *,
        mutants: Data = None,
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """A frame of the change in log-probability for every single substitution in each row, or
        else in the model's focus. `mutants` lists those to score instead, such as "V104I:D111K",
        or is a frame with a column "mutant"."""
        changes = natural(self._derive(library.gbs_mutations, locals(), self._rows(X)))
        rows = changes.iloc[:, 0]  # their names, or their numbers where they have none
        is_numbered = mutants is None and rows.dtype.kind == "f"
        return changes.astype({rows.name: int}) if is_numbered else changes


class Finetuning(Estimator):
    """`gibbsite finetune`."""

    def finetune(
        self,
        X: Data,
        y: Data = None,
        sample_weight: Data = None,
        *,
        objective: str = "classify",
        label: str | int | None = None,
        not_missing: Marks = None,
        valid: Data = None,
        valid_labels: Data = None,
        valid_fraction: float | Auto = "auto",
        from_scratch: bool = False,
        see_input: bool = False,
        self_training: float = 1,
        dropout: float | Auto = "auto",
        corruption: float | Auto = "auto",
        code_noise: float = 0,
        noise: float = 0,
        tied: bool | str = "auto",
        steps: int | Auto = "auto",
        epochs: int | Auto = "auto",
        patience: int | Auto = "auto",
        batch_size: int = 100,
        optimizer: str = "auto",
        learning_rate: float | Auto = "auto",
        decay: str = "linear",
        momentum: float = 0,
        l1: float = 0,
        l2: float | Auto = "auto",
        sparsity: float = 0,
        sparsity_cost: float = 1,
        weights: PathName | None = None,
        identity: float = 0.8,
        monitor: str = "auto",
        checkpoint: PathName | None = None,
        checkpoint_seconds: float = 60,
        resume: bool = False,
        seed: int = 0,
    ) -> Any:
        """A new estimator from this one's layers: a `DBNClassifier` for the objective "classify",
        an `Autoencoder` for "reconstruct", or a better `DBN` for "up-down".

        After Ctrl-C, the `KeyboardInterrupt` has it, as far as it had come, as `estimator`."""
        from ._files import estimator_for  # which needs every class, and so this file

        options = options_among(locals()) | {"threads": self.threads}
        tables = {"labels": as_vector(y), "weights": sample_weight}
        options = with_tables(options | {"valid_labels": as_vector(valid_labels)}, tables)
        data, tuned = self._input(X), []

        def keep(model: Model) -> None:
            estimator = estimator_for(model, data, tables["labels"])
            tuned.append(estimator.set_params(threads=self.threads, verbose=self.verbose))

        try:
            train(self._fitted, data.table, self._training_call(options), keep)
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["estimator"] = tuned[0] if tuned else None
            raise
        return tuned[0]
