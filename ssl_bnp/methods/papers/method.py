"""What both papers do once every bin has a direction: weigh, select, order, cluster and count."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.clustering.counting import Clusters, Counting, centres, find_clusters, prominences
from ssl_bnp.clustering.ordering import CELLS, histogram
from ssl_bnp.errors import InputError
from ssl_bnp.evidence import NOBODY, Candidate, Evidence
from ssl_bnp.frontend.front_end import Spectra
from ssl_bnp.frontend.stft import FRAMES, Stft
from ssl_bnp.methods.papers import activity
from ssl_bnp.methods.papers.reliability import CONTEXT, Cues, Sigmoids, cues, loud_level, reliability, select

Directions = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # spectra to azimuth and power

_BAND = (200.0, 7500.0)  # Hz, at its widest
_FEWEST_BINS = 8
_CHUNK = 32  # steps of a clip at a time, which bounds the beams' memory
_LEAST_MASS = 0.8  # of a talker in a clip: a few stray bins weigh less

_FADE = np.array([[0.94], [0.8]])  # what a stream's histograms keep each step: one counts, one locates
_BATCH = 3  # cells that a stream's mixture takes as one
_HEAD_START = 2.0  # on the mass that counts: a new talker has had no time to gather theirs
_RECENT = 4  # steps whose weight says who speaks now
_RECENT_SHARE = 0.1  # of the heaviest cluster's recent weight, that a talker needs
_RECENT_CHANCE = 2.5  # over a clip's: so few bins scatter more
_PROMINENCE = 1.6  # a cluster that stands out less is a neighbour's flank,
_RIVAL = 0.6  # unless it has this share of the heaviest one's mass


@dataclass(frozen=True)
class Recipe:
    """A method's settings."""

    sigmoids: Sigmoids
    counting: Counting
    chance: float  # the weight, for each bin heard, that a cluster of diffuse noise stays under


def band(stft: Stft, radius: float, highest_kr: float, method: str) -> slice:
    """The bins in which a ring of `radius` spans at most `highest_kr` radians of a wave's phase."""
    top = min(highest_kr * SPEED_OF_SOUND / (math.tau * radius), _BAND[1])
    low, high = np.searchsorted(stft.frequencies, [_BAND[0], top]).tolist()
    if high - low < _FEWEST_BINS:
        raise InputError(
            f"a ring {2 * radius:.2f} m across is too wide for method {method}, which could use it only "
            f"below {top:.0f} Hz; method steered takes any array"
        )
    return slice(low, high)


class PaperMethod:
    """Serves one clip or one stream."""

    def __init__(self, frequencies: np.ndarray, bins: slice, directions: Directions, recipe: Recipe) -> None:
        self._frequencies, self._bins, self._directions, self.recipe = frequencies[bins], bins, directions, recipe
        self._context: np.ndarray | None = None
        self._powers: deque[np.ndarray] = deque(maxlen=activity.MEMORY)
        self._level, self._active_steps = 0.0, 0
        self._cells = np.zeros((len(_FADE), CELLS))
        self._recent: deque[np.ndarray] = deque(maxlen=_RECENT)
        self._talkers = np.zeros(0)

    def clip(self, steps: Iterable[Spectra]) -> Evidence:
        bins = self.active_bins(map(_every_microphone, steps))
        if not bins.azimuth.size:
            return NOBODY
        observations = select(bins.azimuth, reliability(bins, self.recipe.sigmoids, loud_level(bins)))
        clusters = find_clusters(histogram(observations), self.recipe.counting)
        heard = clusters.mass.max() / (self.recipe.chance * bins.azimuth.size)
        surplus = np.minimum(np.minimum(clusters.surplus, clusters.mass / _LEAST_MASS), heard)
        return Evidence(observations, _candidates(clusters, surplus, clusters.mass))

    def active_bins(self, steps: Iterable[np.ndarray]) -> Cues:
        """The cues of those frames of a clip's STFT, in `steps`, that pass the presence test."""
        steps, analysed = iter(steps), []
        while chunk := list(islice(steps, _CHUNK)):
            analysed.append(self._analyse(np.concatenate(chunk, 1)))
        if not analysed:
            return Cues(*np.zeros((4, 0, 0)))
        parts, powers = zip(*analysed)
        fields = [np.concatenate(field) for field in zip(*(vars(part).values() for part in parts))]
        active = activity.active_steps(np.concatenate(powers))
        frames = active.take(np.arange(len(fields[0])) // FRAMES, mode="clip")
        return Cues(*(field[frames] for field in fields))

    def step(self, spectra: Spectra, heading: float = 0.0) -> Evidence:
        bins, powers = self._analyse(_every_microphone(spectra))
        self._powers.append(powers)
        self._cells *= _FADE
        if not activity.active_steps(np.concatenate(self._powers))[-1]:
            self._recent.clear()
            return NOBODY
        self._active_steps += 1
        self._level += max(1 / self._active_steps, 0.05) * (loud_level(bins) - self._level)
        weight = reliability(bins, self.recipe.sigmoids, self._level)
        observations = select(wrap(bins.azimuth + heading), weight)
        self._recent.append(histogram(observations))
        self._cells += self._recent[-1]
        return Evidence(observations, self._speaking(weight.size))

    def _speaking(self, bins: int) -> tuple[Candidate, ...]:
        """Carry the mixture forward from the last step's talkers, and weigh what each cluster took lately."""
        lasting, brief = self._cells
        clusters = find_clusters(lasting, self.recipe.counting, self._talkers, _BATCH)
        self._talkers = clusters.azimuth[clusters.surplus > 1]
        recent = clusters.members @ np.sum(self._recent, axis=0)
        least = max(_RECENT_SHARE * recent.max(), _RECENT_CHANCE * self.recipe.chance * _RECENT * bins)
        share = clusters.mass / clusters.mass.max()
        standing_out = np.maximum(prominences(clusters.members, lasting) / _PROMINENCE, share / _RIVAL)
        surplus = np.min([_HEAD_START * clusters.surplus, recent / least, standing_out], axis=0)
        return _candidates(replace(clusters, azimuth=centres(clusters.members, brief)), surplus, recent)

    def _analyse(self, stft: np.ndarray) -> tuple[Cues, np.ndarray]:
        spectra = stft[:, :, self._bins]
        new = np.stack(self._directions(spectra)).astype(np.float32)
        if self._context is None:
            # The first frame has none before it: it neither rises nor agrees with them.
            self._context = np.repeat(new[:, :1], CONTEXT, axis=1)
            self._context[0] += math.pi / 2
        both = np.concatenate([self._context, new], axis=1)
        self._context = both[:, -CONTEXT:]
        bins = cues(both[0], both[1], self._frequencies)
        return bins, activity.band_powers(spectra, FRAMES)


def _every_microphone(spectra: Spectra) -> np.ndarray:
    """The STFT with silence for the microphones that do not work."""
    if all(spectra.working):
        return spectra.stft
    stft = np.zeros((len(spectra.working), *spectra.stft.shape[1:]), np.complex64)
    stft[list(spectra.working)] = spectra.stft
    return stft


def _candidates(clusters: Clusters, surplus: np.ndarray, strength: np.ndarray) -> tuple[Candidate, ...]:
    """A `surplus` of one, which just makes a talker, gives a confidence of a half."""
    std = clusters.width * np.sqrt(0.06 + 1.0 / clusters.mass)
    confidence = surplus**3 / (1 + surplus**3)
    rows = np.column_stack([wrap(clusters.azimuth), std, confidence, strength])[confidence > 0.01]
    return tuple(Candidate(*row) for row in rows.tolist())
