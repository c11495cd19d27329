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
