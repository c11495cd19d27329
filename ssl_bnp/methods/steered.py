"""The default method: steered directions, learned weights, and a mixture whose components a network opens."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ssl_bnp.angles import unit_vectors, wrap
from ssl_bnp.clustering import presence
from ssl_bnp.clustering.igmm import Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, nearest_first
from ssl_bnp.clustering.presence import CELL, Map
from ssl_bnp.evidence import NO_BINS, Candidate, Evidence, Observations
from ssl_bnp.layers import Layers, shipped_weights
from ssl_bnp.methods.steered_bins import BinFinder
from ssl_bnp.methods.steered_voices import voice_log_odds
from ssl_bnp.spectra import step_samples
from ssl_bnp.weights import learned

_WINDOW_STEPS = 64  # a longer clip is judged in parts
_SAME_TALKER = math.radians(14)  # between the peaks of two parts
_FAINTEST = -3.5  # log-odds of a candidate
_SHARPENING = 0.85  # the mixture's mean errs a little less than the peak whose deviation the network gives
_HEAVIEST = 12  # bins of a step that reach the mixture
_CLIP_PRIOR = Prior(concentration=0.01, scale=20 * math.radians(2.5) ** 2, shape=20, mean_mass=2.0, clutter=1.0)
_STEP_PRIOR = Prior(concentration=0.01, scale=20 * math.radians(2.0) ** 2, shape=20, mean_mass=0.1, clutter=0.2)
# The tracker has a memory of its own, so a step's azimuth rests on the step's bins, and hardly on the peak.
_PEAK_MASS = 0.005
_STEP_STD, _LEAST_STEP_STD = math.radians(1.5), math.radians(1)  # at unit mass, and at any


class SteeredMethod:
    def __init__(self, microphones: np.ndarray, sample_rate: float) -> None:
        self._net = Layers(shipped_weights())
        self._finder = BinFinder(microphones, sample_rate, self._net)
        self._step_samples = step_samples(sample_rate)

    def step(self, audio: np.ndarray, heading: float = 0.0) -> Evidence:
        found = self._finder(audio)
        if found is None:
            self._net.memory.clear()
            return Evidence(NO_BINS, (), self._finder.dropped)
        bins, _, states = self._weigh(found.features[None], (found.azimuth + heading)[None])
        peaks = _peaks(self._net, presence.present_map(self._net, states)[0])
        candidates = []
        if peaks:
            heavy = bins.weight.argsort()[: -_HEAVIEST - 1 : -1]
            mixture = fit_mixture(bins.azimuth[heavy], bins.weight[heavy], _STEP_PRIOR, peaks)
            for (seed, peak), mean, mass in zip(peaks.items(), mixture.mean.tolist(), mixture.mass.tolist()):
                azimuth = wrap(seed + wrap(mean - seed) * (_STEP_PRIOR.mean_mass + mass) / (_PEAK_MASS + mass))
                step_std = math.hypot(_STEP_STD / math.sqrt(_PEAK_MASS + mass), _LEAST_STEP_STD)
                candidates.append(self._candidate(peak, azimuth, mass, step_std))
        return Evidence(bins, tuple(candidates), self._finder.dropped)

    def clip(self, audio: np.ndarray) -> Evidence:
        steps = audio.shape[1] // self._step_samples
        edges = np.linspace(0, steps, math.ceil(steps / _WINDOW_STEPS) + 1).round().astype(int) * self._step_samples
        parts = [self._window(audio[:, start:end]) for start, end in pairwise(edges)]
        azimuths, weights = zip(*((part.observations.azimuth, part.observations.weight) for part in parts))
        bins = Observations(np.concatenate(azimuths), np.concatenate(weights))
        return Evidence(bins, _merged([part.candidates for part in parts]), self._finder.dropped)

    def _window(self, audio: np.ndarray) -> Evidence:
        """The next whole steps of a clip. Each peak opens a component, which gives its direction and strength."""
        pieces = np.split(audio, audio.shape[1] // self._step_samples, axis=1)
        steps = [found for piece in pieces if (found := self._finder(piece))]
        if not steps:
            return Evidence(NO_BINS, ())
        bins, sums, states = self._weigh(np.array([s.features for s in steps]), np.array([s.azimuth for s in steps]))
        peaks = _peaks(self._net, presence.window_map(self._net, sums, states))
        if not peaks:
            return Evidence(bins, ())
        seeds = np.array(list(peaks))
        order = nearest_first(CELL_AZIMUTHS, seeds)
        mixture = fit_mixture(CELL_AZIMUTHS[order], histogram(bins)[order], _CLIP_PRIOR, seeds)
        directions = unit_vectors(seeds, np.nan_to_num([self._elevation(peak) for peak in peaks.values()]))
        voices = voice_log_odds(self._net.weights, steps, self._finder.frequencies, directions, mixture.mass).tolist()
        revised = [peak._replace(log_odds=peak.log_odds + voice) for peak, voice in zip(peaks.values(), voices)]
        return Evidence(bins, tuple(map(self._candidate, revised, mixture.mean.tolist(), mixture.mass.tolist())))

    def _weigh(self, features: np.ndarray, azimuth: np.ndarray) -> tuple[Observations, np.ndarray, np.ndarray]:
        """Some steps' weighted bins, and the sums and states of the cells."""
        traits = learned.bin_traits(self._net, features)
        sums = presence.cell_sums(self._net, traits, azimuth)
        states = presence.cell_states(self._net, sums, features)
        return Observations(azimuth.ravel(), learned.weight(traits).ravel()), sums, states

    def _elevation(self, peak: Map) -> float:
        grid = self._finder.grid
        return min(max(peak.elevation, grid.lowest_elevation), math.pi / 2) if grid.tells_elevation else math.nan

    def _candidate(self, peak: Map, azimuth: float, mass: float, step_std: float | None = None) -> Candidate:
        elevation = self._elevation(peak)
        elevation_std = math.nan if math.isnan(elevation) else CELL * math.exp(peak.log_elevation_std)
        confidence = 0.5 + 0.5 * math.tanh(peak.log_odds / 2)
        azimuth_std = _SHARPENING * CELL * math.exp(peak.log_azimuth_std)
        return Candidate(azimuth, azimuth_std, confidence, mass, elevation, elevation_std, step_std)


def _peaks(net: Layers, outputs: np.ndarray) -> dict[float, Map]:
    """The map's values at its peaks, by azimuth."""
    cells = presence.is_peak(net, outputs).nonzero()[0]
    peaks = zip(cells.tolist(), map(presence.as_map, outputs[cells].tolist()))
    return {(cell + peak.offset) * CELL: peak for cell, peak in peaks if peak.log_odds > _FAINTEST}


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
        merged.append(replace(best, confidence=odds / (1 + odds), strength=sum(each.strength for each in group)))
    return tuple(merged)


create = SteeredMethod
