"""The default method: steered directions, learned weights, and a mixture whose components a network opens."""

import math
from dataclasses import replace

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.clustering import presence
from ssl_bnp.clustering.igmm import Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, nearest_first
from ssl_bnp.clustering.presence import CELL
from ssl_bnp.evidence import Candidate, Evidence, Observations
from ssl_bnp.layers import Layers, shipped_weights
from ssl_bnp.methods.steered_bins import BinFinder
from ssl_bnp.spectra import step_samples
from ssl_bnp.weights import learned

_WINDOW_STEPS = 64  # a longer clip is judged in parts
_SAME_TALKER = math.radians(14)  # between the peaks of two parts
_FAINTEST = -3.5  # log-odds of a candidate
_HEAVIEST = 10  # bins of a step that reach the mixture
_WIDTH = math.radians(2.5)  # of a talker's heavy bins
_STEP_PRIOR = Prior(concentration=0.01, scale=20 * _WIDTH**2, shape=20, mean_mass=2.0, clutter=1.0)
_CLIP_PRIOR = Prior(concentration=0.01, scale=20 * _WIDTH**2, shape=20, mean_mass=2.0, clutter=1.0)
_NOTHING = Observations(np.zeros(0), np.zeros(0))


class SteeredMethod:
    def __init__(self, microphones: np.ndarray, sample_rate: float) -> None:
        self._net = Layers(shipped_weights())
        self._finder = BinFinder(microphones, sample_rate, self._net)
        self._step_samples = step_samples(sample_rate)

    def step(self, audio: np.ndarray, heading: float = 0.0) -> Evidence:
        heard = self._hear(audio, heading)
        if heard is None:
            self._net.memory.clear()
            return Evidence(_NOTHING, (), self._finder.dropped)
        bins, _, states = heard
        candidates = self._peaks(presence.present_map(self._net, states)[0])
        if candidates:
            heavy = bins.weight.argpartition(-_HEAVIEST)[-_HEAVIEST:]
            candidates = _refined(candidates, bins.azimuth[heavy], bins.weight[heavy], _STEP_PRIOR)
        return Evidence(bins, candidates, self._finder.dropped)

    def clip(self, audio: np.ndarray) -> Evidence:
        size = self._step_samples
        steps = audio.shape[1] // size
        observations, parts = [], []
        for window in np.array_split(np.arange(steps), math.ceil(steps / _WINDOW_STEPS)):
            heard = [each for step in window if (each := self._hear(audio[:, step * size : (step + 1) * size]))]
            if heard:
                bins, sums, states = zip(*heard)
                observations.append(_joined(bins))
                outputs = presence.window_map(self._net, np.concatenate(sums), np.concatenate(states))
                parts.append(_clustered(self._peaks(outputs), observations[-1]))
        return Evidence(_joined([_NOTHING, *observations]), _merged(parts), self._finder.dropped)

    def _hear(self, audio: np.ndarray, heading: float = 0.0) -> tuple[Observations, np.ndarray, np.ndarray] | None:
        """A step's weighted bins, and the sums and states of the cells."""
        bins = self._finder(audio)
        if bins is None:
            return None
        azimuth = wrap(bins.azimuth + heading) if heading else bins.azimuth
        features = bins.features[None]
        traits = learned.bin_traits(self._net, features)
        sums = presence.cell_sums(self._net, traits, azimuth[None])
        return Observations(azimuth, learned.weight(traits[0])), sums, presence.cell_states(self._net, sums, features)

    def _peaks(self, outputs: np.ndarray) -> tuple[Candidate, ...]:
        grid, candidates = self._finder.grid, []
        for cell in presence.is_peak(self._net, outputs).nonzero()[0].tolist():
            heat, log_odds, offset, log_std, elevation, log_elevation_std = outputs[cell].tolist()
            if log_odds > _FAINTEST:
                candidate = Candidate(
                    wrap((cell + offset) * CELL),
                    CELL * math.exp(log_std - 0.5),
                    1 / (1 + math.exp(-log_odds)),
                    heat,
                    min(max(elevation, grid.lowest_elevation), math.pi / 2) if grid.tells_elevation else math.nan,
                    CELL * math.exp(log_elevation_std + 0.5) if grid.tells_elevation else math.nan,
                )
                candidates.append(candidate)
        return tuple(candidates)


def _joined(parts: "list[Observations] | tuple[Observations, ...]") -> Observations:
    return Observations(np.concatenate([p.azimuth for p in parts]), np.concatenate([p.weight for p in parts]))


def _refined(
    candidates: tuple[Candidate, ...], azimuth: np.ndarray, weight: np.ndarray, prior: Prior
) -> tuple[Candidate, ...]:
    """Each candidate opens a component of the mixture, and takes its mean and its mass."""
    mixture = fit_mixture(azimuth, weight, prior, [each.azimuth for each in candidates])
    return tuple(
        replace(each, azimuth=mean, strength=mass)
        for each, mean, mass in zip(candidates, mixture.mean.tolist(), mixture.mass.tolist())
    )


def _clustered(candidates: tuple[Candidate, ...], observations: Observations) -> tuple[Candidate, ...]:
    cells = histogram(observations)
    order = nearest_first(CELL_AZIMUTHS, np.array([each.azimuth for each in candidates]))
    return _refined(candidates, CELL_AZIMUTHS[order], cells[order], _CLIP_PRIOR)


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
