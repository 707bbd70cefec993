"""A product of experts. Each is broad, and only where both agree is a point probable."""

import numpy as np
from numpy.typing import NDArray

import gibbsite

Array = NDArray[np.float64]


def near_circle(points: Array, radius: float) -> Array:
    return np.asarray((np.linalg.norm(points, axis=1) - radius) ** 2 / (2 * 0.2**2))


def near_height(points: Array, height: float) -> Array:
    return np.asarray((points[:, 1] - height) ** 2 / (2 * 0.5**2))


def energy(points: Array, parameters: Array) -> Array:
    """A product of densities is a sum of energies."""
    return near_circle(points, parameters[0]) + near_height(points, parameters[1])


def slopes(points: Array, parameters: Array) -> Array:
    places = np.column_stack([np.linalg.norm(points, axis=1), points[:, 1]])
    return np.asarray((parameters - places) / [0.2**2, 0.5**2])


points = gibbsite.EnergyModel(energy, columns=2, visible="real", parameters=[2, 1]).sample(500)
model = gibbsite.EnergyModel(
    energy, columns=2, visible="real", parameters=[1, 0], parameter_gradient=slopes, epochs=60
)
print("radius and height:", model.fit(points).parameters_.round(2))
