"""Arithmetic on the circle, in radians."""

import math
from typing import TypeVar

import numpy as np

Angle = TypeVar("Angle", float, np.ndarray)


def wrap(angle: Angle) -> Angle:
    """The same angle in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


def unit_vectors(azimuth: np.ndarray | float, elevation: np.ndarray | float = 0.0) -> np.ndarray:
    """Directions of shape (..., 3) from angles that broadcast together."""
    level = np.cos(elevation)
    parts = np.broadcast_arrays(level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation))
    return np.stack(parts, axis=-1)


def unit_vector(azimuth: float, elevation: float) -> tuple[float, float, float]:
    """`unit_vectors` for one direction, without NumPy's overhead."""
    level = math.cos(elevation)
    return level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)


def direction_angles(x: float, y: float, z: float) -> tuple[float, float]:
    """The azimuth and the elevation of a vector of any length."""
    return math.atan2(y, x), math.atan2(z, math.hypot(x, y))


def arc(azimuth_difference: float, level: float) -> float:
    """Between two directions at one elevation, whose cosine is `level`."""
    return 2 * math.asin(level * abs(math.sin(azimuth_difference / 2)))
