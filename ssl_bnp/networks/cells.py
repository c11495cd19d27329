"""The cells in which bins are summed: a circle of azimuths, and one for the zenith, where azimuth means nothing."""

import math
from collections.abc import Sequence

import numpy as np

AZIMUTHS = 72
ZENITH, CELLS = AZIMUTHS, AZIMUTHS + 1
CELL = math.tau / AZIMUTHS  # cell zero lies at azimuth zero
# The level part of a direction: under the first, a bin belongs to the zenith, and over the second to the circle.
_OVERHEAD, _ASIDE = 0.2, 0.36
ZENITH_LEVEL = (_OVERHEAD + _ASIDE) / 2
_PARTS = 8  # of a cell, to which a bin's azimuth is rounded
_LEVELS = 5  # to which its share in the zenith is


def _share_table() -> np.ndarray:
    apart = (
        np.arange(_PARTS * AZIMUTHS)[:, None] / _PARTS - np.arange(AZIMUTHS) + AZIMUTHS / 2
    ) % AZIMUTHS - AZIMUTHS / 2
    aside = np.linspace(0, 1, _LEVELS)[:, None]
    table = np.empty((len(apart), _LEVELS, CELLS), np.float32)
    table[..., :ZENITH], table[..., ZENITH:] = 4 * (1 - np.abs(apart))[:, None] * aside, 2 * (1 - aside)
    # Never quite zero, since memories of that would decay to subnormal numbers, which are slow.
    return table.reshape(-1, CELLS).clip(1e-12)


SHARES = _share_table()
_LEVEL_EDGES = np.linspace(_OVERHEAD, _ASIDE, _LEVELS - 1, dtype=np.float32)


def share_rows(azimuth: np.ndarray, level: np.ndarray) -> np.ndarray:
    """For each bin, the row of `SHARES` that divides it between the two cells around it, and the zenith."""
    part = np.rint(azimuth * (_PARTS / CELL)).astype(np.intp)
    return (part * _LEVELS + _LEVEL_EDGES.searchsorted(level)) % len(SHARES)


def neighbours(offsets: Sequence[int]) -> np.ndarray:
    """Shape (CELLS, offsets). The zenith has only itself."""
    return np.vstack([(np.arange(AZIMUTHS)[:, None] + offsets) % AZIMUTHS, np.full(len(offsets), ZENITH)])


_RIVALS = np.ascontiguousarray(neighbours((-2, -1, 0, 1, 2)).T)


def is_peak(heat: np.ndarray, least: float) -> np.ndarray:
    """Both of shape (..., CELLS)."""
    return np.asarray(heat >= np.maximum.reduce(heat.take(_RIVALS, -1), -2, initial=least))
