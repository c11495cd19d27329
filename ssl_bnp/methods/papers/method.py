"""What both papers do once every bin has a DOA: weigh, select, order, cluster and count.

A clip and a stream differ in the histogram that they cluster: all of the clip, or the stream's `Memory`.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.clustering.counting import Counting, find_clusters
from ssl_bnp.clustering.ordering import histogram
from ssl_bnp.errors import InputError
from ssl_bnp.evidence import NOBODY, Evidence
from ssl_bnp.frontend.front_end import Spectra
from ssl_bnp.frontend.stft import FRAMES, Stft
from ssl_bnp.methods.papers import vad
from ssl_bnp.methods.papers.analysis import Analysed, Analysis, DoaEstimator, Working
from ssl_bnp.methods.papers.memory import Memory
from ssl_bnp.methods.papers.reliability import Cues, Sigmoids, loud_level, reliability, select
from ssl_bnp.methods.papers.talkers import clip_talkers, stream_talkers

_BAND = (200.0, 7500.0)  # Hz, at its widest
_FEWEST_BINS = 8
_CHUNK = 32  # steps of a clip at a time, which bounds the beams' memory
_BATCH = 3  # cells that a stream's mixture takes as one
_LEVEL_STEPS = 20  # of speech, over which a stream's `loud_level` is averaged


@dataclass(frozen=True)
class Recipe:
    """A method's settings."""

    sigmoids: Sigmoids
    counting: Counting
    chance: float  # the weight, for each bin heard, that a cluster of diffuse noise stays under
    spread: float = 1.0  # how far echoes smear a talker on this array, over the paper's; only streams use it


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
    """Serves one clip or one stream. `estimator_for` gives None where too few microphones work."""

    def __init__(
        self,
        frequencies: np.ndarray,
        bins: slice,
        estimator_for: Callable[[Working], DoaEstimator | None],
        recipe: Recipe,
    ) -> None:
        self._frequencies, self._bins, self._estimator_for, self.recipe = frequencies, bins, estimator_for, recipe
        self._working: Working = ()

    def _use(self, working: Working) -> Analysis | None:
        """Start afresh if other microphones work than before."""
        if working != self._working:
            self._working, estimator = working, self._estimator_for(working)
            self._analysis = Analysis(self._frequencies, self._bins, estimator) if estimator else None
            self._band_powers: deque[np.ndarray] = deque(maxlen=vad.MEMORY)
            self._memory, self._level, self._active_steps = Memory(), 0.0, 0
        return self._analysis

    def clip(self, steps: Iterable[Spectra]) -> Evidence:
        runs = groupby(steps, lambda spectra: spectra.working)
        bins = _active(part for working, run in runs for part in self._analyse(working, (each.stft for each in run)))
        if not bins.azimuth.size:
            return NOBODY
        observations = select(bins.azimuth, reliability(bins, self.recipe.sigmoids, loud_level(bins)))
        clusters = find_clusters(histogram(observations), self.recipe.counting)
        return Evidence(observations, clip_talkers(clusters, self.recipe.chance * bins.azimuth.size))

    def active_bins(self, steps: list[np.ndarray]) -> Cues:
        """The cues of those frames of the whole array's STFT, in `steps`, that pass the VAD."""
        return _active(self._analyse((True,) * len(steps[0]), iter(steps)))

    def _analyse(self, working: Working, steps: Iterator[np.ndarray]) -> Iterator[Analysed]:
        analysis = self._use(working)
        while analysis and (chunk := list(islice(steps, _CHUNK))):
            yield analysis(np.concatenate(chunk, 1))

    def step(self, spectra: Spectra, heading: float = 0.0) -> Evidence:
        analysis = self._use(spectra.working)
        if not analysis:
            return NOBODY
        bins, band_powers = analysis(spectra.stft)
        self._band_powers.append(band_powers)
        if not vad.active_steps(np.concatenate(self._band_powers))[-1]:
            self._memory.pause()
            return NOBODY
        self._active_steps = min(self._active_steps + 1, _LEVEL_STEPS)
        self._level += (loud_level(bins) - self._level) / self._active_steps
        observations = select(wrap(bins.azimuth + heading), reliability(bins, self.recipe.sigmoids, self._level))
        heard = self._memory.add(histogram(observations))
        clusters = find_clusters(heard.lasting, self.recipe.counting, batch=_BATCH)
        chance = self.recipe.chance * bins.azimuth.size
        return Evidence(observations, stream_talkers(clusters, heard, chance, self.recipe.spread))


def _active(analysed: Iterable[Analysed]) -> Cues:
    """The cues of those frames of a clip that pass the VAD."""
    parts = list(analysed)
    if not parts:
        return Cues(*np.zeros((4, 0, 0)))
    fields = [np.concatenate(field) for field in zip(*(vars(part.bins).values() for part in parts))]
    active = vad.active_steps(np.concatenate([part.band_powers for part in parts]))
    frames = active.take(np.arange(len(fields[0])) // FRAMES, mode="clip")
    return Cues(*(field[frames] for field in fields))
