"""One training run, and the model that it leaves, however it ends."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ._call import Call
from ._data.table import Table
from ._library import OK, Handle, encode, library
from ._messages import in_python_words, warn
from ._model import Model


class Trainer(Handle):
    _destroy = library.gbs_trainer_destroy


def train(origin: Model | None, table: Table, call: Call, keep: Callable[[Model], object]) -> None:
    """Trains a new model, or fine-tunes `origin`. `keep` gets the result, also after Ctrl-C."""
    options = call.options
    checkpoint = None if options.get("checkpoint") is None else Path(options["checkpoint"])
    trainer, model = Trainer(), Model()

    def run() -> int:
        if status := library.gbs_trainer_create_from(origin, table, call, trainer.out):
            return int(status)
        status = library.gbs_trainer_run(trainer)
        if status != OK and not call.is_interrupted:
            return int(status)

        call.let_finish()
        return int(library.gbs_trainer_result(trainer, model.out, None) or status)

    if checkpoint is not None and checkpoint.exists() and not options.get("resume"):
        raise FileExistsError(
            f"{checkpoint}: already exists; give resume=True to continue it, or remove it"
        )
    try:
        call.run(run)
    finally:
        if model:
            keep(model)
    if checkpoint is not None:
        checkpoint.unlink(missing_ok=True)

    record = model.describe()["training"]
    if record["trusted"] is False:
        warn(in_python_words(encode(record["verdict"])))
