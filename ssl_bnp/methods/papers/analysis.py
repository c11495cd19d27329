"""From the STFT of the microphones that work to each bin's DOA and cues, and the VAD's band powers."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ssl_bnp.frontend.stft import FRAMES
from ssl_bnp.methods.papers.reliability import CONTEXT, Cues, cues
from ssl_bnp.methods.papers.vad import band_powers

Working = tuple[bool, ...]  # for each microphone
DoaEstimator = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # their spectra to azimuth and power


class Analysed(NamedTuple):
    bins: Cues
    band_powers: np.ndarray


class Analysis:
    """Follows consecutive frames of one set of microphones."""

    def __init__(self, frequencies: np.ndarray, bins: slice, estimator: DoaEstimator) -> None:
        self._frequencies, self._bins, self._estimator = frequencies[bins], bins, estimator
        self._context: np.ndarray | None = None

    def __call__(self, stft: np.ndarray) -> Analysed:
        """Take the next frames, of shape (mics, frames, BINS)."""
        spectra = stft[:, :, self._bins]
        new = np.stack(self._estimator(spectra)).astype(np.float32)
        if self._context is None:
            # The first frame has none before it: it neither rises nor agrees with them.
            self._context = np.repeat(new[:, :1], CONTEXT, axis=1)
            self._context[0] += math.pi / 2
        both = np.concatenate([self._context, new], axis=1)
        self._context = both[:, -CONTEXT:]
        bins = cues(both[0], both[1], self._frequencies)
        return Analysed(bins, band_powers(spectra, FRAMES))
