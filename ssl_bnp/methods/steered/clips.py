"""The default method on a whole clip."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.clustering.igmm import Mixture, Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, nearest_first
from ssl_bnp.evidence import NO_BINS, Candidate, Evidence, Observations
from ssl_bnp.frontend.front_end import Spectra
from ssl_bnp.methods.steered.bins import SLICE_STEPS, ClipBins
from ssl_bnp.methods.steered.peaks import map_peaks, peak_candidate, weighed
from ssl_bnp.networks import bin_weights, presence
from ssl_bnp.networks.layers import SequenceLayers, shipped_weights

_WINDOW_SLICES = 32  # a longer clip is judged in parts
_SAME_TALKER = math.radians(14)  # between the peaks of two parts
_SUREST = 0.98  # the speech network takes a few other sounds for speech, with nothing to show for it
# Beside a talker who is heard clearly, a doubtful peak is more often their echo or a passing sound than the network
# thinks. Its log-odds fall by up to this, and by half as much beside one of this mass in each slice.
_OVERSHADOWED, _CLEAR = 1.5, 1.5
_CELLS_OF_SEED = 30  # degrees of a clip's histogram that reach the mixture; the rest would all be clutter
# A clip's components keep their width: a heavy one would widen until it took the echoes, and drift off its talker.
_ROUGH_PRIOR = Prior(concentration=0.01, scale=1e4 * math.radians(1.5) ** 2, shape=1e4, mean_mass=2.0, clutter=1.0)
_FINE_PRIOR = replace(_ROUGH_PRIOR, scale=1e4 * math.radians(2.2) ** 2)


def clip_evidence(steps: list[Spectra], microphones: np.ndarray, sample_rate: float) -> Evidence:
    if not steps:
        return Evidence(NO_BINS, ())
    net = SequenceLayers(shipped_weights())
    finder = ClipBins(microphones, sample_rate, net)
    slices = math.ceil(len(steps) / SLICE_STEPS)
    edges = np.linspace(0, slices, math.ceil(slices / _WINDOW_SLICES) + 1).round().astype(int) * SLICE_STEPS
    parts = [_window(net, finder, steps[start:end]) for start, end in pairwise(edges)]
    azimuths, weights = zip(*((part.observations.azimuth, part.observations.weight) for part in parts))
    bins = Observations(np.concatenate(azimuths), np.concatenate(weights))
    return Evidence(bins, _merged([part.candidates for part in parts]))


def _window(net: SequenceLayers, finder: ClipBins, steps: list[Spectra]) -> Evidence:
    """The next part of a clip. Each peak opens a component, which gives its direction and strength."""
    found = finder(steps)
    if found is None:
        return Evidence(NO_BINS, ())
    bins, sums = weighed(net, "clip", found)
    peaks = map_peaks(presence.steady_clip_map(net, sums, found.features))
    if not peaks:
        return Evidence(bins, ())
    # The sharpest bins say where to look; those that echoes pull aside least then give the direction.
    rough = _clip_mixture(bins, _ROUGH_PRIOR, np.array(list(peaks)))
    placing = Observations(bins.azimuth, bins.weight * np.exp(bin_weights.placing(net, found.features)).ravel())
    azimuths = _clip_mixture(placing, _FINE_PRIOR, rough.mean).mean
    clearness = (float(rough.mass.max()) / len(sums) / _CLEAR) ** 2
    doubt = _OVERSHADOWED * clearness / (1 + clearness)
    judged = (peak._replace(log_odds=peak.log_odds - doubt) for peak in peaks.values())
    placed = zip(judged, azimuths.tolist(), rough.mass.tolist())
    return Evidence(bins, tuple(peak_candidate(finder.grid, *each) for each in placed))


def _clip_mixture(bins: Observations, prior: Prior, seeds: np.ndarray) -> Mixture:
    order = nearest_first(CELL_AZIMUTHS, seeds)[: _CELLS_OF_SEED * len(seeds)]
    return fit_mixture(CELL_AZIMUTHS[order], histogram(bins)[order], prior, seeds)


def _merged(parts: list[tuple[Candidate, ...]]) -> tuple[Candidate, ...]:
    """The candidates of a clip from those of its parts.

    A talker may speak in any part, so their odds are the mean of the parts' odds, and ghosts do not add up.
    """
    groups: list[list[Candidate]] = []
    for candidate in sorted((each for part in parts for each in part), key=lambda each: -each.confidence):
        near = (group for group in groups if abs(wrap(group[0].azimuth - candidate.azimuth)) < _SAME_TALKER)
        if group := next(near, None):
            group.append(candidate)
        else:
            groups.append([candidate])
    merged = []
    for group in groups:
        odds = sum(each.confidence / (1 + 1e-9 - each.confidence) for each in group) / len(parts)
        best = min(group, key=lambda each: each.azimuth_std / each.confidence)
        strength = sum(each.strength for each in group)
        merged.append(replace(best, confidence=min(odds / (1 + odds), _SUREST), strength=strength))
    return tuple(merged)
