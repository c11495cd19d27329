"""The papers' methods, each time with one part taken out and the settings left as they are."""

from dataclasses import replace

import numpy as np

from ssl_bnp.clustering.counting import TOTAL, Counting, centres, find_clusters, survey
from ssl_bnp.clustering.igmm import fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, peak_cells, smooth
from ssl_bnp.evidence import Observations
from ssl_bnp.methods.papers.method import Recipe
from ssl_bnp.methods.papers.reliability import Cues, loud_level, reliability, select

_CUES = {"no power cue": "power_slope", "no rise cue": "rise_slope", "no variance cue": "variance_slope"}
_PEAK_WINDOW, _LOWEST_PEAK = 31, 0.15


def ablated(name: str, bins: Cues, recipe: Recipe) -> np.ndarray:
    """The talkers' azimuths under one of `ABLATIONS`."""
    if not bins.azimuth.size:
        return np.zeros(0)
    sigmoids = replace(recipe.sigmoids, **{_CUES[name]: 0.0}) if name in _CUES else recipe.sigmoids
    chosen = select(bins.azimuth, reliability(bins, sigmoids, loud_level(bins)))
    if name in ("no weights", "unweighted update"):
        azimuth = bins.azimuth.ravel() if name == "no weights" else chosen.azimuth
        chosen = Observations(azimuth, np.ones(len(azimuth)))
    if name == "no ordering":
        return _unordered(chosen, recipe.counting)
    if name == "peaks, no mixture":
        return np.asarray(CELL_AZIMUTHS[peak_cells(smooth(histogram(chosen), _PEAK_WINDOW), _LOWEST_PEAK)])
    clusters = find_clusters(histogram(chosen), recipe.counting)
    return np.asarray(clusters.azimuth[clusters.surplus > 1])


def _unordered(chosen: Observations, counting: Counting) -> np.ndarray:
    """The mixture meets the bins one by one, in the order of time."""
    blur = survey(histogram(chosen))[1]
    mixture = fit_mixture(chosen.azimuth, chosen.weight * (TOTAL / chosen.weight.sum()), counting.prior(blur))
    talkers = np.flatnonzero(mixture.mass > counting.least_mass(mixture, blur))
    own = (histogram(Observations(chosen.azimuth, chosen.weight * (mixture.labels == t))) for t in talkers)
    return np.array([centres(cells > 0, cells) for cells in own])
