"""The directions that an array is steered to, as fine as its size needs and as many as its shape can tell."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.angles import unit_vectors
from ssl_bnp.arrays.mounting import Mounting

_PHASE_STEP = 1.4  # radians at the outermost microphone between neighbouring directions
# A grid reaches beyond the horizon, so that a peak there has two sides, and so that a body may lengthen the delays.
_REACH = 1.3


@dataclass(frozen=True)
class Grid:
    """Points on two axes, for a quadratic fit round each."""

    vectors: np.ndarray  # (3, points): the part of each direction that lies along the array
    stencil: np.ndarray  # (9, points): the 3 by 3 points round each, the first axis running fastest
    steps: np.ndarray  # (2, 3, points): how far the vector moves from one point to the next on each axis


def direction_grid(mounting: Mounting, phases: np.ndarray) -> Grid:
    """`phases` (mics, 3) are the microphones' places about their centre, times the highest wavenumber."""
    vectors, inside = _sphere(phases) if mounting.dimensions == 3 else _disc(mounting, phases)
    numbers = np.pad(
        np.where(inside, inside.cumsum().reshape(inside.shape) - 1, -1), ((1, 1), (0, 0)), constant_values=-1
    )
    # Rows end, and columns run round. A point at an edge has the same neighbour on both sides, so peaks stay on it.
    stencil = np.array(
        [np.roll(numbers, (-row, -column), (0, 1))[1:-1][inside] for row in (-1, 0, 1) for column in (-1, 0, 1)]
    )
    stencil = np.where(stencil < 0, stencil[::-1], stencil)
    stencil = np.where(stencil < 0, stencil[4], stencil)
    points = vectors[inside].T.astype(np.float32)
    return Grid(points, stencil, (points[:, stencil[[5, 7]]] - points[:, stencil[[3, 1]]]).swapaxes(0, 1) / 2)


def _disc(mounting: Mounting, phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A line or a plane hears a direction's projection on it, so a square lattice covers a hemisphere evenly."""
    finest, coarsest = (0.04, 0.1) if mounting.dimensions == 1 else (0.09, 0.2)
    step = np.clip(_PHASE_STEP / np.linalg.norm(phases, axis=1).max(), finest, coarsest)
    ticks = step * np.arange(-int(_REACH / step) - 1, int(_REACH / step) + 2)
    vectors = ticks[None, :, None] * mounting.axes[0]
    if mounting.dimensions == 2:
        vectors = vectors + ticks[:, None, None] * mounting.axes[1]
    return vectors, np.linalg.norm(vectors, axis=-1) <= _REACH


def _sphere(phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of equal elevation, closest where the delays change fastest, each a full circle of azimuths."""
    across, upward = np.linalg.norm(phases[:, :2], axis=1).max(), np.abs(phases[:, 2]).max()
    fine = np.radians(np.arange(-55, 87))
    path = np.cumsum(np.hypot(across * np.sin(fine), upward * np.cos(fine)) + 1) * np.radians(1)
    elevations = np.interp(np.linspace(path[0], path[-1], np.clip(round(path[-1] / _PHASE_STEP), 7, 15)), path, fine)
    columns = 4 * int(np.clip(np.ceil(np.pi * across / _PHASE_STEP / 2), 9, 22))
    vectors = unit_vectors(2 * np.pi * np.arange(columns) / columns, elevations[:, None])
    return vectors, np.ones(vectors.shape[:2], bool)
