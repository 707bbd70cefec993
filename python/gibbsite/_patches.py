"""The model of patches, which cleans and inpaints photographs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._abilities import Reporting
from ._call import Call
from ._data.forms import Data, Input, is_path, table_option
from ._data.table import COLOURS, Array, Table
from ._library import PathName, Results, library
from ._model import Model
from ._options import Auto

WHITES = {"uint8": 255, "uint16": 65535}


def _is_one_picture(array: Array) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= COLOURS + 1)


def _colours(picture: Array) -> Array:
    """A view of height x width x 1 or 3, without any alpha."""
    if not _is_one_picture(picture) or picture.size == 0:
        raise ValueError(
            f"a picture has the shape {picture.shape}; give height x width, or height x width x 3"
        )
    channels = np.atleast_3d(picture)
    return channels[..., : COLOURS if channels.shape[2] >= COLOURS else 1]


def _album(pictures: Any) -> Table:
    """A white of 0 leaves it to the library, which goes by the values."""
    table = Table()
    if len(pictures) == 0:
        raise ValueError("there is no picture; give at least one")
    for picture in map(np.asarray, pictures):
        table.add_picture(_colours(picture), WHITES.get(picture.dtype.name, 0))
    return table


def _as_pictures(X: Data) -> Data:
    if X is None or is_path(X) or isinstance(X, Table):
        return X
    return _album([X] if isinstance(X, np.ndarray) and _is_one_picture(X) else X)


def _like(picture: Array, table: Table) -> Array:
    """The table's one picture, in the type of `picture`."""
    tones: Array = table.numbers().reshape(_colours(picture).shape)
    if picture.dtype.kind in "iu":
        limits = np.iinfo(picture.dtype)
        tones = np.rint(tones).clip(limits.min, limits.max)
    return tones.astype(picture.dtype)


@dataclass(kw_only=True, repr=False, eq=False)
class PatchModel(Reporting):
    """A mixture of Gaussians over the small patches of photographs.

    A picture is an array of height x width, or with a last axis of up to 4 channels. White is 255
    in uint8, 65535 in uint16, and in other types whichever of 1, 255 and 65535 suits the values.
    Data is one picture, an array or a list of them, or the name of a file or of a folder.

    Parameters
    ----------
    patch : int, default "auto"
        The side of a patch in pixels, which is 8 by default.
    hidden : int, default "auto"
        The number of components, which is 100 unless the pictures are very small.

    `gibbsite help train` explains the others.
    """

    _kind = "patches"

    patch: int | Auto = "auto"

    def _take(self, X: Data, call: Call, model: Model | None) -> Input:
        return Input(_as_pictures(X), call, model)

    def fit(self, X: Data, y: Data = None, *, valid: Data = None) -> PatchModel:  # type: ignore[override]
        """Trains a new model, and perhaps monitors it on the pictures of `valid`."""
        return self._fit(X, valid=_as_pictures(valid))

    def _mend_file(self, function: Any, arguments: dict[str, Any]) -> Array:
        table = self._derive(function, arguments, self._input(arguments["X"]).table)
        pictures: Array = table.numbers().reshape(-1, *table.row_shape)
        return pictures[0] if len(pictures) == 1 else pictures

    def denoise(
        self, X: Data, *, noise: float = 0, output: PathName | None = None, force: bool = False
    ) -> Array:
        """The picture without its Gaussian noise, in the same shape and type.

        `noise` is the deviation, in the picture's own values. A file comes back as floats from 0
        to 1, and `output` writes it as `gibbsite denoise` does."""
        if is_path(X):
            return self._mend_file(library.gbs_denoise, locals())
        _refuse_output(output)

        clean = np.array(X)
        table = self._derive(library.gbs_denoise, {"noise": noise}, _album([clean]))
        _colours(clean)[...] = _like(clean, table)
        return clean

    def impute(
        self, X: Data, *, mask: Data = None, output: PathName | None = None, force: bool = False
    ) -> Array:
        """The picture with its holes filled, in the same shape and type.

        The holes are where `mask` is nonzero, or without one the fully transparent pixels, and
        any that are NaN. A file is treated as in `denoise`."""
        if mask is not None and not is_path(mask):
            mask = table_option(_colours(np.asarray(mask)).any(axis=2))
        if is_path(X):
            return self._mend_file(library.gbs_impute, locals())
        _refuse_output(output)

        filled = np.array(X)
        colours = _colours(filled)
        alpha = np.atleast_3d(filled)[..., colours.shape[2] :]
        if mask is None and alpha.size > 0:
            mask = Table.from_array(alpha[..., 0] == 0)
            alpha[alpha == 0] = WHITES.get(filled.dtype.name, alpha.max())
        tones = _like(filled, self._derive(library.gbs_impute, {"mask": mask}, _album([filled])))

        # The library answers in single precision, so what it left alone is kept as it was given.
        changed = (tones != colours.astype(np.float32)).any(axis=2, keepdims=True)
        np.copyto(colours, tones, where=changed)
        return filled

    def evaluate(self, X: Data) -> Results:
        """The mean `log_likelihood` in nats a patch, beside `gaussian_log_likelihood`."""
        return self._ask(library.gbs_evaluate, self._input(X), {})

    def score_samples(
        self, X: Data, *, output: PathName | None = None, force: bool = False
    ) -> Array:
        """Each picture's mean log-likelihood, in nats a patch."""
        scores: Array = self._derive(library.gbs_score, locals(), self._input(X).table).numbers()
        return scores[:, 0]

    def score(self, X: Data, y: Data = None) -> float:
        """The mean log-likelihood, in nats a patch. Searches over options maximise it."""
        return float(self.evaluate(X)["log_likelihood"])

    def sample(
        self, n: int = 100, *, seed: int = 0, output: PathName | None = None, force: bool = False
    ) -> Array:
        """New patches, as n x side x side, about a mid-grey of 0.5."""
        table = self._draw(n, locals())
        patches: Array = table.numbers().reshape(n, *table.row_shape)
        return patches


def _refuse_output(output: PathName | None) -> None:
    if output is not None:
        raise ValueError("output: it is for a picture that comes from a file; save the array")
