"""The DOA histogram, and the order of its cells for the mixture (SongGong, Chen and Wang, 2021, equations 33 to 35).

    order = argsort over cells of (min over the smoothed histogram's peaks of |cell - peak|)

So every talker's component starts at its peak, and grows outward.
"""

import math
from functools import cache

import numpy as np
from scipy.ndimage import convolve1d

from ssl_bnp.angles import wrap
from ssl_bnp.evidence import Observations

CELLS = 360
CELL_AZIMUTHS = np.arange(CELLS) * math.tau / CELLS - math.pi  # their centres


def histogram(observations: Observations) -> np.ndarray:
    """The weight in each one-degree cell."""
    cells = np.rint((observations.azimuth + math.pi) * (CELLS / math.tau)).astype(np.intp) % CELLS
    return np.bincount(cells, observations.weight, CELLS).astype(float, copy=False)


def smooth(cells: np.ndarray, window: int) -> np.ndarray:
    """`cells` under a Blackman window of `window` cells (an odd number) whose top is one."""
    return convolve1d(cells, _blackman(window), mode="wrap")


@cache
def _blackman(window: int) -> np.ndarray:
    return np.blackman(window).clip(0)


def peak_cells(curve: np.ndarray, threshold: float = 0.0) -> np.ndarray:
    """The local maxima of a curve round the circle that exceed `threshold` of its top, highest first."""
    around = np.concatenate([curve[-1:], curve, curve[:1]])
    peaks = np.flatnonzero((curve > around[:-2]) & (curve >= around[2:]) & (curve > threshold * curve.max()))
    return peaks[np.argsort(-curve[peaks], kind="stable")]


def nearest_first(azimuth: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """The indices that sort `azimuth` by distance from the nearest of the azimuths `peaks`."""
    offset = wrap(azimuth[:, None] - peaks)
    # Ties go by peak and then by side, and not by the cell's number, which changes when the array turns.
    distance = np.abs(offset - 1e-6) + 1e-8 * np.arange(len(peaks))
    return np.argsort(distance.min(axis=1, initial=math.inf), kind="stable")
