"""Source counting: from a DOA histogram to clusters (SongGong, Chen and Wang, 2021, equation 40).

    a cluster is a talker if its mass > b0 (mean + standard deviation of all clusters' masses)

The mixture of `igmm` makes the clusters, from the cells in the order of `ordering`.
"""

import math
from dataclasses import dataclass

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.clustering.igmm import Mixture, Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, nearest_first, peak_cells, smooth

TOTAL = 300.0  # weights are scaled to this sum, so that a clip's length does not change its count
_WINDOW = 35  # cells, of the histogram's smoothing
_VALLEY_WINDOW = 41  # wide, so that a ripple is no valley
ROUGH_WINDOW = 61  # for the centres of a histogram of few bins
_RIPPLE = 1.25  # the prominence under which a cluster has no peak of its own
_REVERBERANT = 1.25  # a blur
_PEAK = 0.06  # the lowest peak that orders cells, over the highest
_UNIT_VECTORS = np.exp(1j * CELL_AZIMUTHS)
_SHAPE = 4.0
_CORE = 0.6  # the share of the weight, nearest to the peaks, whose distance from them gives the blur


@dataclass(frozen=True)
class Counting:
    """Settings at a blur of one: see `survey`."""

    concentration: float  # alpha0
    width: float  # rad, of a new component; in proportion to the blur
    threshold: float  # b0
    threshold_growth: float  # the power of the blur by which b0 grows

    def prior(self, blur: float) -> Prior:
        return Prior(self.concentration, _SHAPE * (self.width * blur) ** 2, _SHAPE, mean_mass=1.0)

    def least_mass(self, mixture: Mixture, blur: float) -> float:
        """The mass above which a component is a talker."""
        mass = mixture.mass[mixture.mass > 0]
        return float(self.threshold * blur**self.threshold_growth * (mass.mean() + mass.std()))


@dataclass(frozen=True)
class Clusters:
    """Each array has one entry for each component that took any weight."""

    azimuth: np.ndarray
    width: np.ndarray  # the standard deviation of its bins
    mass: np.ndarray  # in the histogram's own units
    surplus: np.ndarray  # its mass over the least of a talker
    members: np.ndarray  # (components, cells): which cells it took
    blur: float  # of the histogram: see `survey`


def survey(cells: np.ndarray) -> tuple[np.ndarray, float]:
    """The cells that hold weight, nearest to a peak first, and the blur of the peaks.

    The blur is one where the core of the weight lies about 3 degrees from its peaks. Echoes and noise
    raise it, and with it the width of a talker's cluster and the mass of the stray ones.
    """
    peaks = CELL_AZIMUTHS[peak_cells(smooth(cells, _WINDOW), _PEAK)]
    held = np.flatnonzero(cells > 1e-4 * cells.sum())
    order = held[nearest_first(CELL_AZIMUTHS[held], peaks)]
    distance = np.abs(wrap(CELL_AZIMUTHS[order, None] - peaks)).min(axis=1, initial=math.pi)
    core = np.diff(np.minimum(np.cumsum(cells[order]) / (_CORE * cells.sum()), 1), prepend=0)
    return order, min(max((math.degrees(core @ distance) + 0.5) / 3, 0.6), 2.5)


def find_clusters(cells: np.ndarray, counting: Counting, batch: int = 1) -> Clusters:
    """Cluster a histogram that holds some weight.

    The mixture takes `batch` neighbouring cells (an odd number) as one, which divides its cost.
    """
    batches = np.zeros(len(cells))
    batches[batch // 2 :: batch] = cells.reshape(-1, batch).sum(axis=1)
    order, blur = survey(batches)
    # A batch that weighed more than a cell would narrow its component too far to take in the next.
    unit = cells.sum() * batch / TOTAL
    mixture = fit_mixture(CELL_AZIMUTHS[order], batches[order] / unit, counting.prior(blur))
    masses = mixture.mass
    members = np.zeros((len(masses), len(cells) // batch), bool)
    members[mixture.labels, order // batch] = True
    members = members.repeat(batch, axis=1)
    used = masses > 0
    mass = masses[used]
    surplus = mass / counting.least_mass(mixture, blur)
    return Clusters(centres(members[used], cells), mixture.width[used], mass * unit, surplus, members[used], blur)


def centres(members: np.ndarray, cells: np.ndarray, window: int = _WINDOW) -> np.ndarray:
    """Each cluster's mean, with its densest cells counting most: bins shared with a neighbour skew it."""
    return np.angle(members @ (cells * smooth(cells, window) ** 2 * _UNIT_VECTORS))


def prominences(members: np.ndarray, cells: np.ndarray, window: int = _VALLEY_WINDOW) -> np.ndarray:
    """Each cluster's peak over the valley that parts it from a higher one; zero if it holds no peak."""
    curve = smooth(cells, window)
    ratios, twice = np.zeros(len(cells)), np.concatenate([curve, curve])
    for peak in peak_cells(curve, _PEAK).tolist():
        others = twice[peak + 1 : peak + len(cells)]
        (higher,) = (others > curve[peak]).nonzero()
        sides = (others[: higher[0]], others[higher[-1] :]) if len(higher) else (others,)
        ratios[peak] = curve[peak] / max(1e-3 * curve[peak], *(side.min() for side in sides))
    return np.asarray((members * ratios).max(axis=1))


def join_flanks(clusters: Clusters, cells: np.ndarray, reach: float) -> tuple[Clusters, np.ndarray]:
    """Join each cluster without a peak of its own to the nearest within `reach` that has one.

    Echoes give a talker flanks that no single Gaussian covers. Returns the clusters and their `prominences`.
    """
    scale = min(clusters.blur / _REVERBERANT, 1)  # a dry room's talkers have narrow flanks, and may stand closer
    prominence = prominences(clusters.members, cells, int(scale * _VALLEY_WINDOW) | 1)
    index = np.arange(len(prominence))
    distance = np.abs(wrap(clusters.azimuth[:, None] - clusters.azimuth))
    to_peaks = np.where(prominence >= _RIPPLE, distance, math.inf)
    owner = np.where(to_peaks.min(axis=1) < scale * reach, to_peaks.argmin(axis=1), index)
    kept = owner == index
    groups = owner == index[kept, None]
    members, mass = groups @ clusters.members, groups @ clusters.mass
    width = np.sqrt((groups * (clusters.width**2 + distance[kept] ** 2)) @ clusters.mass / mass)
    azimuth = centres(members, cells, ROUGH_WINDOW)
    return Clusters(azimuth, width, mass, groups @ clusters.surplus, members, clusters.blur), prominence[kept]
