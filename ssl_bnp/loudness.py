"""How loud each bin is against the level and the noise floor, whatever the recording's gain."""

from typing import NamedTuple

import numpy as np

from ssl_bnp.layers import constant

FRAMES = 4  # in a step
BINS = 256
_FRAME_MEAN = np.full((1, FRAMES), 1 / FRAMES, np.float32)
# A millionth of the mean of the bins, without DC and rumble, which would swamp it.
_LEAST_POWER = np.where(np.arange(BINS)[:, None] >= 5, 1e-6 / BINS, 0).astype(np.float32)
_SILENCE = constant(1e-36)
_SETTLED = 16  # steps that the level of a stream spans
_SMOOTHING = constant(0.6)
# The floor falls at once and rises by a few decibels a second, faster when it is far too low.
_RISING, _HEADROOM = constant(0.012), constant(1.7)
_GAP, _HUSH = 2.5, 0.7  # a step so far under the quiet ones, or so near the least power, holds no room


class Levels(NamedTuple):
    """Natural logarithms of power."""

    power: np.ndarray  # (..., frames, BINS)
    floor: np.ndarray  # (..., 1, BINS)
    level: np.ndarray  # (..., 1, 1): 60 dB under the mean bin; no power counts as less


class Loudness:
    """Follows one stream, or a batch of them on leading axes."""

    def __init__(self) -> None:
        self._steps = 0
        self._least = self._smooth = self._floor = np.zeros(1, np.float32)

    def __call__(self, power: np.ndarray) -> Levels:
        spectrum = _FRAME_MEAN @ power
        if not self._steps:
            self._smooth, self._floor = spectrum, np.full_like(spectrum, 100)
        self._steps = min(self._steps + 1, _SETTLED)
        self._least = self._least + (spectrum @ _LEAST_POWER - self._least) / self._steps
        self._smooth = self._smooth + _SMOOTHING * (spectrum - self._smooth)
        least = self._least + _SILENCE
        smooth, level = np.log(self._smooth + least), np.log(least)
        risen = np.maximum(self._floor + _RISING * (smooth + _HEADROOM - self._floor), level)
        self._floor = np.minimum(risen, smooth)
        return Levels(np.log(power + least), self._floor, level)


def clip_levels(power: np.ndarray) -> Levels:
    """One floor and one level for all the steps of `power` (steps, ..., FRAMES, BINS)."""
    spectra = _FRAME_MEAN @ power
    mean = spectra.mean(0)
    least = mean @ _LEAST_POWER + _SILENCE
    # A dropout, or the hush in which a device starts, would pass for the floor.
    height = np.log(spectra / least + 1).mean(-1, keepdims=True)
    usual = np.sort(height, 0)[len(height) // 4]
    spectra = np.where(height < np.maximum(usual - _GAP, _HUSH), mean, spectra)
    quietest = 0.5 * (spectra[1:] + spectra[:-1]).min(0)
    return Levels(np.log(power + least), np.log(quietest + least), np.log(least))


def array_power(total: np.ndarray, spectra: np.ndarray, in_phase: np.ndarray) -> np.ndarray:
    """One power spectrum from the microphones' `spectra` (mics, frames, BINS) and their `total_power`.

    Where the microphones hear a wave `in_phase` (a share for each bin), adding their signals lowers
    their own noise; elsewhere it would cancel the wave, so their powers are added.
    """
    together = np.square(np.abs(np.add.reduce(spectra)))
    return total + in_phase * (together / len(spectra) - total)


def total_power(spectra: np.ndarray) -> np.ndarray:
    """The sum of the microphones' power spectra."""
    size = np.abs(spectra)
    return np.add.reduce(np.square(size, out=size))
