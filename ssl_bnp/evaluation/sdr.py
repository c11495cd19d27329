"""The signal to distortion ratio (SDR) of BSS Eval, for voices that come in pieces.

Vincent, Gribonval and Fevotte, "Performance measurement in blind audio source separation", 2006. The target is the
part of an estimate y that one filter makes from the reference. With the reference's autocorrelation matrix R, and
its correlation c with the estimate:

    |target|^2 = c' R^-1 c        SDR = 10 log10(|target|^2 / (|y|^2 - |target|^2))
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.optimize import linear_sum_assignment
from scipy.signal import correlate

from ssl_bnp.separation.voice import VOICE_RATE, Voice

TAPS = 1024  # 64 ms, so that early echoes count as the talker
LEAD = 64  # of the taps come before the reference, since another microphone may hear the talker sooner
FLOOR, CEILING = -20.0, 60.0  # dB; a talker without a voice is at the floor

Piece = tuple[int, np.ndarray]  # the index of its first sample, and its samples


@dataclass(frozen=True)
class SeparationScore:
    """Means over the talkers, in dB. They are NaN without talkers."""

    sdr: float
    sdr_gain: float  # over the microphone


class Reference:
    """A talker's clean sound, at `VOICE_RATE`."""

    def __init__(self, samples: np.ndarray) -> None:
        self._padded = np.pad(samples, (TAPS, TAPS))
        self._autocorrelation = self._correlation((start - LEAD, piece) for start, piece in pieces_of(samples))
        self._autocorrelation[0] *= 1 + 1e-9  # keeps R invertible where a band is empty

    def sdr(self, estimate: Sequence[Piece]) -> float:
        """In dB. The pieces do not overlap, and the estimate is silent between them."""
        correlation = self._correlation(estimate)
        if not correlation.any():
            return FLOOR
        target = correlation @ solve_toeplitz(self._autocorrelation, correlation)
        distortion = sum(np.sum(samples.astype(float) ** 2) for _, samples in estimate) - target
        return max(10 * math.log10(target / max(distortion, target * 10 ** (-CEILING / 10))), FLOOR)

    def _correlation(self, pieces: Iterable[Piece]) -> np.ndarray:
        """For each tap k, the sum over n of y[n] reference[n + LEAD - k]."""
        total = np.zeros(TAPS)
        for start, samples in pieces:
            span = len(samples) + TAPS - 1
            window = self._padded[start + LEAD + 1 :][:span].astype(float)
            total += correlate(np.pad(window, (0, span - len(window))), samples.astype(float), "valid", "fft")[::-1]
        return total


def pieces_of(samples: np.ndarray) -> list[Piece]:
    return [(start, samples[start : start + VOICE_RATE]) for start in range(0, len(samples), VOICE_RATE)]


def score_separation(
    references: Iterable[np.ndarray], microphone: np.ndarray, voices: Iterable[Voice]
) -> SeparationScore:
    """Talkers and ids are paired one to one. All audio is at `VOICE_RATE`, from time zero."""
    by_id: dict[int, list[Piece]] = {}
    for voice in voices:
        by_id.setdefault(voice.id, []).append((round(voice.time * VOICE_RATE), voice.samples))
    estimates = [pieces_of(microphone), *by_id.values()]
    ratios = np.array([[each.sdr(estimate) for estimate in estimates] for each in map(Reference, references)])
    if not len(ratios):
        return SeparationScore(math.nan, math.nan)
    choices = np.pad(ratios[:, 1:], ((0, 0), (0, len(ratios))), constant_values=FLOOR)
    sdr = choices[linear_sum_assignment(choices, maximize=True)].mean()
    return SeparationScore(float(sdr), float(sdr - ratios[:, 0].mean()))
