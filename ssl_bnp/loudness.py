"""How loud each bin is against the recent level and the noise floor, whatever the recording's gain."""

from dataclasses import dataclass

import numpy as np

FRAMES = 4  # in a step
BINS = 256
# The mean of the bins, without DC and rumble, which would swamp it.
LEVEL_MEAN = np.where(np.arange(BINS)[:, None] >= 5, 1 / BINS, 0).astype(np.float32)


@dataclass(frozen=True)
class Levels:
    """Natural logarithms of power."""

    power: np.ndarray  # (..., FRAMES, BINS)
    floor: np.ndarray  # (..., 1, BINS)
    level: np.ndarray  # (..., 1, 1), of the mean bin over the last second or so


class Loudness:
    """Follows one stream, or a batch of them on leading axes."""

    def __init__(self) -> None:
        self._steps = 0
        self._mean = self._smooth = np.zeros(1, np.float32)
        self._floor = np.full(1, 100, np.float32)
        self._frame_mean = np.full((1, FRAMES), 1 / FRAMES, np.float32)

    def __call__(self, power: np.ndarray) -> Levels:
        self._steps += 1
        spectrum = self._frame_mean @ power
        self._mean = self._mean + max(1 / self._steps, 0.06) * (spectrum @ LEVEL_MEAN - self._mean)
        self._smooth = self._smooth + max(1 / self._steps, 0.6) * (spectrum - self._smooth)
        least = self._mean * 1e-6 + 1e-30
        smooth, level = np.log(self._smooth + least), np.log(self._mean + 1e-30)
        # The floor falls at once and rises by a few decibels a second, faster when it is far too low.
        risen = np.maximum(0.988 * self._floor + 0.012 * smooth + 0.02, level - 14)
        self._floor = np.minimum(risen, smooth)
        return Levels(np.log(power + least), self._floor, level)


def array_power(total: np.ndarray, spectra: np.ndarray, in_phase: np.ndarray) -> np.ndarray:
    """One power spectrum from the microphones' `spectra` (mics, frames, BINS) and their `total_power`.

    Where the microphones hear a wave `in_phase` (a share for each bin), adding their signals lowers
    their own noise; elsewhere it would cancel the wave, so their powers are added.
    """
    share = 1 / len(spectra)
    together = np.square(np.abs(np.add.reduce(spectra)))
    return (total + in_phase * (share * together - total)) * share


def total_power(spectra: np.ndarray) -> np.ndarray:
    """The sum of the microphones' power spectra."""
    size = np.abs(spectra)
    return np.add.reduce(np.square(size, out=size))
