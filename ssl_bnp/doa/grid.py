"""The directions that an array is steered to, as fine as its size needs and as many as its shape can tell."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.errors import InputError

_PHASE_STEP = 1.3  # radians at the outermost microphone between neighbouring directions
_THIN = 0.04  # an array this much thinner than it is long counts as flat, or as a line


@dataclass(frozen=True)
class Grid:
    """Rows of equal elevation, each a full circle of azimuths from -pi."""

    vectors: np.ndarray  # (rows, azimuths, 3)
    elevations: np.ndarray  # (rows,)
    front: float | None  # the azimuth that a line or an upright board faces; it cannot tell front from back
    tells_elevation: bool

    @property
    def lowest_elevation(self) -> float:
        """A flat array cannot tell below from above."""
        return -np.pi / 2 if self.elevations[0] < 0 else 0.0


def wavenumbers(frequencies: np.ndarray) -> np.ndarray:
    return 2 * np.pi * frequencies / SPEED_OF_SOUND


def radius(microphones: np.ndarray) -> float:
    return float(np.linalg.norm(microphones - microphones.mean(0), axis=1).max())


def in_phase_share(microphones: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """One where a wave reaches all microphones nearly in phase, falling to zero as waves get shorter."""
    return np.asarray((2 - wavenumbers(frequencies) * radius(microphones)).clip(0, 1), np.float32)


def level_dimensions(microphones: np.ndarray) -> int:
    """As seen from above: 0 for a point, 1 for a line, 2 for an area."""
    centred = microphones - microphones.mean(0)
    length, width = np.linalg.svd(centred[:, :2], compute_uv=False)
    return 0 if length < _THIN * np.linalg.norm(centred, 2) else 1 if width < _THIN * length else 2


def direction_grid(microphones: np.ndarray, top_frequency: float) -> Grid:
    centred = microphones - microphones.mean(0)
    _, (length, _), axes = np.linalg.svd(centred[:, :2], full_matrices=False)
    extents = np.linalg.svd(centred, compute_uv=False)
    if level_dimensions(microphones) == 0:
        raise InputError("the microphones lie on a vertical line, which cannot tell azimuth; lay the array level")
    front = None
    if level_dimensions(microphones) == 1:
        x, y = axes[1]
        side = np.sign(x if abs(x) > 1e-6 else y)
        front = float(np.arctan2(side * y, side * x))
    is_line = extents[1] < _THIN * extents[0]
    wavenumber = float(wavenumbers(np.array(top_frequency)))
    across = wavenumber * np.linalg.norm(centred[:, :2], axis=1).max()
    if is_line:
        level, up = np.ones(1), np.zeros(1)
    elif np.linalg.norm(centred[:, 2]) < _THIN * length:
        # A flat array hears only the cosine of elevation. The first row lies beyond the horizon, so that a
        # peak on the horizon has two sides, and so that a housing may lengthen the delays.
        step = np.clip(_PHASE_STEP / across, 0.1, 0.2)
        level = np.arange(1 + step, 0.3, -step)
        up = np.sqrt((1 - level**2).clip(0))
    else:
        fine = np.radians(np.arange(-55, 76))
        upward = wavenumber * np.abs(centred[:, 2]).max()
        path = np.cumsum(np.hypot(across * np.sin(fine), upward * np.cos(fine)) + 1) * np.radians(1)
        rows = np.clip(round(path[-1] / _PHASE_STEP), 6, 14)
        angles = np.interp(np.linspace(path[0], path[-1], rows), path, fine)
        level, up = np.cos(angles), np.sin(angles)
    count = 4 * int(np.clip(np.ceil(np.pi * across / _PHASE_STEP / 2), 18 if is_line else 9, 22))
    azimuths = 2 * np.pi * np.arange(count) / count - np.pi
    parts = np.outer(level, np.cos(azimuths)), np.outer(level, np.sin(azimuths)), np.outer(up, np.ones(count))
    return Grid(np.stack(parts, -1), np.arctan2(up, level), front, not is_line)
