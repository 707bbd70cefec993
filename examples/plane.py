"""Two uniform densities in the plane, from Mark Johnson's slides on RBMs.

Moves of one coordinate travel the whole of a diagonal band. Between two squares that share no
coordinate they cannot pass, and the check of mixing says so. Tempering can."""

import warnings

import numpy as np
from numpy.typing import NDArray

import gibbsite

Array = NDArray[np.float64]


def band(y: Array, _: None) -> Array:
    inside = (np.abs(y) < 5).all(axis=1) & (np.abs(y[:, 0] - y[:, 1]) < 1)
    return np.where(inside, 0, np.inf)


def squares(y: Array, _: None) -> Array:
    inside = ((np.abs(y) > 1) & (np.abs(y) < 5)).all(axis=1) & (y[:, 0] * y[:, 1] > 0)
    return np.where(inside, 0, np.inf)


warnings.simplefilter("ignore", gibbsite.GibbsiteWarning)
for density, sampler in [(band, "gibbs"), (squares, "gibbs"), (squares, "tempering")]:
    found = gibbsite.EnergyModel(density, columns=2, visible="real").diagnose(sampler=sampler)
    verdict = "mixed" if found["mixed"] else "stuck"
    print(f"{density.__name__}, {sampler}: {verdict}, with an R-hat of {found['r_hat']:.2f}")
