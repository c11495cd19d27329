"""The default method: steered directions, learned weights, and a mixture whose components a network opens."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.clustering import presence
from ssl_bnp.clustering.igmm import Mixture, Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, nearest_first
from ssl_bnp.clustering.presence import CELL, Map
from ssl_bnp.directions.grid import Grid
from ssl_bnp.evidence import NO_BINS, Candidate, Evidence, Observations
from ssl_bnp.layers import Layers, SequenceLayers, shipped_weights
from ssl_bnp.methods.steered_bins import SLICE_STEPS, Bins, ClipBins, StepBins
from ssl_bnp.spectra import step_samples
from ssl_bnp.weights import learned

_WINDOW_SLICES = 32  # a longer clip is judged in parts
_SAME_TALKER = math.radians(14)  # between the peaks of two parts
_FAINTEST = -3.5  # log-odds of a candidate
_SHARPENING = 0.9  # the mixture's mean errs a little less than the peak whose deviation the network gives
_SUREST = 0.99  # rooms hold sounds and echoes that training never met
_HEAVIEST = 8  # bins of a step that reach the mixture
_CELLS_OF_SEED = 30  # degrees of a clip's histogram that reach the mixture; the rest would all be clutter
# A clip's components keep their width: a heavy one would widen until it took the echoes, and drift off its talker.
_ROUGH_PRIOR = Prior(concentration=0.01, scale=1e4 * math.radians(1.5) ** 2, shape=1e4, mean_mass=2.0, clutter=1.0)
_FINE_PRIOR = replace(_ROUGH_PRIOR, scale=1e4 * math.radians(2.2) ** 2)
_STEP_PRIOR = Prior(concentration=0.01, scale=20 * math.radians(2.0) ** 2, shape=20, mean_mass=0.1, clutter=0.2)
# The tracker has a memory of its own, so a step's azimuth rests on the step's bins, and hardly on the peak.
_PEAK_MASS = 0.03
_STEP_STD, _LEAST_STEP_STD = math.radians(1.5), math.radians(1)  # at unit mass, and at any


class SteeredMethod:
    def __init__(self, microphones: np.ndarray, sample_rate: float) -> None:
        self._microphones, self._sample_rate = microphones, sample_rate
        self._net = Layers(shipped_weights())
        self._finder = StepBins(microphones, sample_rate, self._net)

    def step(self, audio: np.ndarray, heading: float = 0.0) -> Evidence:
        found = self._finder(audio)
        if found is None:
            self._net.memory.clear()
            return Evidence(NO_BINS, (), self._finder.hearing.dropped)
        if heading:
            found = found._replace(azimuth=found.azimuth + heading)
        bins, sums = _weighed(self._net, "stream", found)
        peaks = _peaks(presence.stream_map(self._net, sums, found.features))
        candidates = []
        if peaks:
            heavy = bins.weight.argsort()[: -_HEAVIEST - 1 : -1]
            mixture = fit_mixture(bins.azimuth[heavy], bins.weight[heavy], _STEP_PRIOR, peaks)
            for (seed, peak), component in zip(peaks.items(), mixture.components):
                mean, mass = component.mean, component.mass
                azimuth = wrap(seed + wrap(mean - seed) * (_STEP_PRIOR.mean_mass + mass) / (_PEAK_MASS + mass))
                step_std = math.hypot(_STEP_STD / math.sqrt(_PEAK_MASS + mass), _LEAST_STEP_STD)
                candidates.append(_candidate(self._finder.grid, peak, azimuth, mass, step_std))
        return Evidence(bins, tuple(candidates), self._finder.hearing.dropped)

    def clip(self, audio: np.ndarray) -> Evidence:
        net = SequenceLayers(self._net.weights)
        finder = ClipBins(self._microphones, self._sample_rate, net)
        size = SLICE_STEPS * step_samples(self._sample_rate)
        slices = math.ceil(audio.shape[1] / size)
        edges = np.linspace(0, slices, math.ceil(slices / _WINDOW_SLICES) + 1).round().astype(int) * size
        parts = [_window(net, finder, audio[:, start:end]) for start, end in pairwise(edges)]
        azimuths, weights = zip(*((part.observations.azimuth, part.observations.weight) for part in parts))
        bins = Observations(np.concatenate(azimuths), np.concatenate(weights))
        return Evidence(bins, _merged([part.candidates for part in parts]), finder.hearing.dropped)


def _window(net: SequenceLayers, finder: ClipBins, audio: np.ndarray) -> Evidence:
    """The next part of a clip. Each peak opens a component, which gives its direction and strength."""
    found = finder(audio)
    if found is None:
        return Evidence(NO_BINS, ())
    bins, sums = _weighed(net, "clip", found)
    peaks = _peaks(presence.steady_clip_map(net, sums, found.features))
    if not peaks:
        return Evidence(bins, ())
    # The sharpest bins say where to look; those that echoes pull aside least then give the direction.
    rough = _clip_mixture(bins, _ROUGH_PRIOR, np.array(list(peaks)))
    placing = Observations(bins.azimuth, bins.weight * np.exp(learned.placing(net, found.features)).ravel())
    azimuths = _clip_mixture(placing, _FINE_PRIOR, rough.mean).mean
    placed = zip(peaks.values(), azimuths.tolist(), rough.mass.tolist())
    return Evidence(bins, tuple(_candidate(finder.grid, *each) for each in placed))


def _clip_mixture(bins: Observations, prior: Prior, seeds: np.ndarray) -> Mixture:
    order = nearest_first(CELL_AZIMUTHS, seeds)[: _CELLS_OF_SEED * len(seeds)]
    return fit_mixture(CELL_AZIMUTHS[order], histogram(bins)[order], prior, seeds)


def _weighed(net: Layers, kind: str, found: Bins) -> tuple[Observations, np.ndarray]:
    """The weighted bins, and the sums of their traits in each cell."""
    traits = learned.bin_traits(net, kind, found.features)
    bins = Observations(found.azimuth.ravel(), learned.weight(traits).ravel())
    return bins, presence.cell_shares(found.azimuth) @ traits


def _peaks(outputs: np.ndarray) -> dict[float, Map]:
    """The map's values at its peaks, by azimuth."""
    cells = presence.is_peak(outputs[:, 0]).nonzero()[0].tolist()
    peaks = ((cell, presence.as_map(outputs[cell].tolist())) for cell in cells)
    return {(cell + peak.offset) * CELL: peak for cell, peak in peaks if peak.log_odds > _FAINTEST}


def _candidate(grid: Grid, peak: Map, azimuth: float, mass: float, step_std: float | None = None) -> Candidate:
    elevation = elevation_std = math.nan
    if grid.tells_elevation:
        elevation = min(max(peak.elevation, grid.lowest_elevation), math.pi / 2)
        elevation_std = CELL * math.exp(peak.log_elevation_std)
    confidence = _SUREST * (0.5 + 0.5 * math.tanh(peak.log_odds / 2))
    azimuth_std = _SHARPENING * CELL * math.exp(peak.log_azimuth_std)
    return Candidate(azimuth, azimuth_std, confidence, mass, elevation, elevation_std, step_std)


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
        odds = sum(each.confidence / (_SUREST + 1e-9 - each.confidence) for each in group) / len(parts)
        best = min(group, key=lambda each: each.azimuth_std / each.confidence)
        strength = sum(each.strength for each in group)
        merged.append(replace(best, confidence=_SUREST * odds / (1 + odds), strength=strength))
    return tuple(merged)


create = SteeredMethod
