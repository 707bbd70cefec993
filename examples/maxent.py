"""A MaxEnt model from features: the flattest distribution that has the data's means of them."""

import numpy as np
from numpy.typing import NDArray

import gibbsite

Array = NDArray[np.float64]


def features(spins: Array) -> Array:
    """The sum of the spins, and those of the products of two and of three neighbours on a ring."""
    two = spins * np.roll(spins, 1, axis=1)
    three = two * np.roll(spins, 2, axis=1)
    return np.column_stack([terms.sum(axis=1) for terms in (spins, two, three)])


def ring(parameters: list[float]) -> gibbsite.EnergyModel:
    return gibbsite.EnergyModel(
        lambda rows, theta: -features(rows) @ theta,
        columns=12,
        visible="spin",
        parameters=parameters,
        parameter_gradient=lambda rows, _: -features(rows),
    )


rows = ring([0.1, 0.3, -0.4]).sample(2000)
model = ring([0, 0, 0]).fit(rows)
print("parameters:", model.parameters_.round(2))
print("log Z:", model.evaluate(rows)["log_z"])
