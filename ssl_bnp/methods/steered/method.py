"""The default method: steered directions, learned weights, and a mixture whose components a network opens."""

import math
from collections.abc import Iterable

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.clustering.igmm import Prior, fit_mixture
from ssl_bnp.evidence import Evidence
from ssl_bnp.frontend.front_end import Spectra
from ssl_bnp.methods.steered.bins import StepBins
from ssl_bnp.methods.steered.clips import clip_evidence
from ssl_bnp.methods.steered.peaks import map_peaks, peak_candidate, weighed
from ssl_bnp.networks import presence
from ssl_bnp.networks.layers import Layers, shipped_weights

_HEAVIEST = 8  # bins of a step that reach the mixture
_STEP_PRIOR = Prior(concentration=0.01, scale=20 * math.radians(2.0) ** 2, shape=20, mean_mass=0.1, clutter=0.2)
# The tracker has a memory of its own, so a step's azimuth rests on the step's bins, and hardly on the peak.
_PEAK_MASS = 0.03
_STEP_STD, _LEAST_STEP_STD = math.radians(1.5), math.radians(1)  # at unit mass, and at any


class SteeredMethod:
    def __init__(self, microphones: np.ndarray, sample_rate: float) -> None:
        self._microphones, self._sample_rate = microphones, sample_rate
        self._net = Layers(shipped_weights())
        self._finder = StepBins(microphones, sample_rate, self._net)

    def step(self, spectra: Spectra, heading: float = 0.0) -> Evidence:
        found = self._finder(spectra)
        if heading:
            found = found._replace(azimuth=found.azimuth + heading)
        bins, sums = weighed(self._net, "stream", found)
        peaks = map_peaks(presence.stream_map(self._net, sums, found.features))
        candidates = []
        if peaks:
            heavy = bins.weight.argsort()[: -_HEAVIEST - 1 : -1]
            mixture = fit_mixture(bins.azimuth[heavy], bins.weight[heavy], _STEP_PRIOR, peaks)
            for (seed, peak), component in zip(peaks.items(), mixture.components):
                mean, mass = component.mean, component.mass
                azimuth = wrap(seed + wrap(mean - seed) * (_STEP_PRIOR.mean_mass + mass) / (_PEAK_MASS + mass))
                step_std = math.hypot(_STEP_STD / math.sqrt(_PEAK_MASS + mass), _LEAST_STEP_STD)
                candidates.append(peak_candidate(self._finder.grid, peak, azimuth, mass, step_std))
        return Evidence(bins, tuple(candidates))

    def clip(self, steps: Iterable[Spectra]) -> Evidence:
        return clip_evidence(list(steps), self._microphones, self._sample_rate)


create = SteeredMethod
