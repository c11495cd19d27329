"""Three-sigmoid bin weights (SongGong, Chen and Wang, 2021, equations 28 to 32; Song et al., 9 to 12).

    weight = 3 (sigmoid(power) sigmoid(rise of the power) sigmoid(-variance of the DOAs around))^2

Each sigmoid has a slope and a centre. The heaviest bins go on to the histogram.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from ssl_bnp.evidence import Observations

CONTEXT = 2  # earlier frames that a frame's cues depend on
SELECTED = 0.2  # Q, the share of the bins that is clustered
_NO_AGREEMENT = 20.0  # a variance cue that leaves a bin no weight
_SILENT = 1e-30  # the power of digital silence
_LIGHTEST = 1e-20  # keeps every sum of weights above zero


@dataclass(frozen=True)
class Sigmoids:
    """Slopes and centres, on natural logarithms. A slope of zero turns its cue off."""

    power_slope: float
    power_centre: float  # over `loud_level`, which keeps the weights free of the recording's level
    rise_slope: float
    rise_centre: float
    variance_slope: float
    variance_centre: float


@dataclass(frozen=True)
class Cues:
    """What is known of each bin, of shape (frames, bins). All but the azimuth are logarithms."""

    azimuth: np.ndarray
    power: np.ndarray
    rise: np.ndarray  # of the power, over the frames before
    variance: np.ndarray  # of the DOAs around it


def cues(azimuth: np.ndarray, power: np.ndarray, frequencies: np.ndarray) -> Cues:
    """The cues of `azimuth` and `power` (frames, bins), but for the first `CONTEXT` frames."""
    # Low bins are the loudest, but a small array resolves them worst.
    tilted = np.log(power[2:] * np.sqrt(frequencies, dtype=np.float32) + _SILENT)
    level = np.log(uniform_filter1d(power, 3).clip(0) + _SILENT)
    unit = np.stack([np.cos(azimuth), np.sin(azimuth)])
    x, y = uniform_filter1d(unit[:, 1:-1] + unit[:, 2:], 3) / 2
    variance = np.log(np.maximum(2 - 2 * np.sqrt(x * x + y * y), 1e-5))
    # Bins without sound all get the same DOA, which is no agreement.
    variance[(power[2:] == 0) | (power[1:-1] == 0)] = _NO_AGREEMENT
    return Cues(azimuth[2:], tilted, level[2:] - np.maximum(level[1:-1], level[:-2]), variance)


def loud_level(bins: Cues) -> float:
    """The power that a fifth of the bins exceed."""
    rank = bins.power.size * 4 // 5
    return float(np.partition(bins.power, rank, axis=None)[rank])


def reliability(bins: Cues, sigmoids: Sigmoids, level: float) -> np.ndarray:
    """The weight of each bin: loud against `level`, rising, and like its neighbours."""
    loud = expit(sigmoids.power_slope * (bins.power - (level + sigmoids.power_centre)))
    rising = expit(sigmoids.rise_slope * (bins.rise - sigmoids.rise_centre))
    agreeing = expit(sigmoids.variance_slope * (sigmoids.variance_centre - bins.variance))
    weight = 3 * (loud * rising * agreeing) ** 2 + _LIGHTEST
    return np.asarray(weight * levelling_gains(weight.sum(axis=1), np.ones(len(weight), weight.dtype))[:, None])


def levelling_gains(sums: np.ndarray, shares: np.ndarray, power: float = 0.75) -> np.ndarray:
    """Gains that spread `shares @ sums` more evenly over time: one talker's loud moments would hide a quiet one."""
    total = shares @ sums
    gains = (sums * (shares.sum() / total) + 0.3) ** -power
    return np.asarray(gains * (total / (shares @ (gains * sums))))


def select(azimuth: np.ndarray, weight: np.ndarray, share: float = SELECTED) -> Observations:
    """The heaviest `share` of the bins, in the order of time."""
    rank = int(weight.size * (1 - share))
    kept = weight >= np.partition(weight, rank, axis=None)[rank]
    return Observations(azimuth[kept], weight[kept])
