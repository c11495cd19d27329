"""What the default method does alike for streams and clips: from bins to cells, and from peaks to candidates."""

import math

import numpy as np

from ssl_bnp.doa.grid import Grid
from ssl_bnp.evidence import Candidate, Observations
from ssl_bnp.methods.steered.bins import Bins
from ssl_bnp.networks import bin_weights, presence
from ssl_bnp.networks.layers import Layers
from ssl_bnp.networks.presence import CELL, Map

_FAINTEST = -3.5  # log-odds of a candidate
_SHARPENING = 0.9  # the mixture's mean errs a little less than the peak whose deviation the network gives


def weighed(net: Layers, kind: str, found: Bins) -> tuple[Observations, np.ndarray]:
    """The weighted bins, and the sums of their traits in each cell."""
    traits = bin_weights.bin_traits(net, kind, found.features)
    bins = Observations(found.azimuth.ravel(), bin_weights.weight(traits).ravel())
    return bins, presence.cell_shares(found.azimuth) @ traits


def map_peaks(outputs: np.ndarray) -> dict[float, Map]:
    """The map's values at its peaks, by azimuth."""
    cells = presence.is_peak(outputs[:, 0]).nonzero()[0].tolist()
    peaks = ((cell, presence.as_map(outputs[cell].tolist())) for cell in cells)
    return {(cell + peak.offset) * CELL: peak for cell, peak in peaks if peak.log_odds > _FAINTEST}


def peak_candidate(grid: Grid, peak: Map, azimuth: float, mass: float, step_std: float | None = None) -> Candidate:
    elevation = elevation_std = math.nan
    if grid.tells_elevation:
        elevation = min(max(peak.elevation, grid.lowest_elevation), math.pi / 2)
        elevation_std = CELL * math.exp(peak.log_elevation_std)
    confidence = 0.5 + 0.5 * math.tanh(peak.log_odds / 2)
    azimuth_std = _SHARPENING * CELL * math.exp(peak.log_azimuth_std)
    return Candidate(azimuth, azimuth_std, confidence, mass, elevation, elevation_std, step_std)
