"""The papers' three-sigmoid weights (equations 28 to 32 of the first, 9 to 12 of the second)."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

SILENT = 1e-30  # the power of digital silence


@dataclass(frozen=True)
class Sigmoids:
    """Slopes and centres, on natural logarithms. Quantiles keep the weights free of the level."""

    power_slope: float
    power_quantile: float
    rise_slope: float
    rise_centre: float
    variance_slope: float
    variance_quantile: float
    neighbours: int  # bins to each side in the local variance


@dataclass(frozen=True)
class Cues:
    """What is known of each bin, as logarithms of shape (frames, bins)."""

    azimuth: np.ndarray
    power: np.ndarray
    rise: np.ndarray  # over the frame before
    variance: np.ndarray  # of the directions around it


def cues(azimuth: np.ndarray, power: np.ndarray, neighbours: int) -> Cues:
    """The cues of all frames of `azimuth` and `power` (frames, bins) but the first and the last."""
    level = np.log(power + SILENT)
    unit = np.stack([np.cos(azimuth), np.sin(azimuth)])
    x, y = uniform_filter1d(unit[:, :-2] + unit[:, 1:-1] + unit[:, 2:], 2 * neighbours + 1) / 3
    variance = np.log(np.maximum(2 - 2 * np.hypot(x, y), 1e-5))
    return Cues(azimuth[1:-1], level[1:-1], level[1:-1] - level[:-2], variance)


def reliability(bins: Cues, sigmoids: Sigmoids, power_centre: float, variance_centre: float) -> np.ndarray:
    """The weight of each bin, from 0 to 3: loud, rising, and in agreement with its neighbours."""
    loud = expit(sigmoids.power_slope * (bins.power - power_centre))
    rising = expit(sigmoids.rise_slope * (bins.rise - sigmoids.rise_centre))
    agreeing = expit(sigmoids.variance_slope * (variance_centre - bins.variance))
    return 3 * (loud * rising * agreeing) ** 2
