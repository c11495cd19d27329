"""Holds measured leads against where the microphones are said to be."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.arrays.geometry import THIN, distances, principal_axes

_NEAREST_TALKER = 0.5  # m


def dimensions(positions: np.ndarray) -> int:
    """1 for a line, 2 for a flat array and 3 for a solid one."""
    return principal_axes(positions).shape[1]


def tolerance(microphones: np.ndarray) -> float:
    """Metres by which a lead may miss a plane wave: for error, the board and a near talker's curve."""
    width = float(distances(microphones).max())
    return 0.004 + 0.03 * width + width**2 / (16 * _NEAREST_TALKER)


@dataclass(frozen=True)
class Wave:
    """The plane wave that comes nearest to some leads."""

    toward: np.ndarray  # the talker; of length 1, less what lies across a flat array or a line
    misses: np.ndarray  # m, for each microphone

    @classmethod
    def fit(cls, microphones: np.ndarray, leads: np.ndarray) -> "Wave":
        centred = microphones - microphones.mean(axis=0)
        toward = np.linalg.lstsq(centred, leads, rcond=THIN)[0]
        return cls(toward, leads - centred @ toward)

    @property
    def azimuth(self) -> float:
        return float(np.arctan2(self.toward[1], self.toward[0]))

    @property
    def scale(self) -> float:
        """Of the leads, over those of a talker in the array's plane."""
        return float(np.linalg.norm(self.toward))

    @property
    def miss(self) -> float:
        return float(np.abs(self.misses).max())
