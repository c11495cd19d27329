"""The noise floor of each bin, by continuous minimum tracking (after Doblinger, 1995), whatever the recording's gain.

In logarithms of power, once a step:

    floor = min(smoothed, max(level, floor + RISE (smoothed + HEADROOM - floor)))

So the floor falls at once and rises by a few decibels a second, faster when it is far too low. A room is
quiet while no band rises clearly over it, and nothing needs to be sought there.
"""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.frontend.stft import BINS, FRAMES

SMOOTHING = 0.6  # the newest step's share of the smoothed power
RISE, HEADROOM = 0.012, 1.7
LEVEL_STEPS = 16  # that the level of a stream spans
_FRAME_MEAN = np.full((1, FRAMES), 1 / FRAMES, np.float32)
# A millionth of the mean of the bins, without DC and rumble, which would swamp it.
_LEAST_POWER = np.where(np.arange(BINS)[:, None] >= 5, 1e-6 / BINS, 0).astype(np.float32)
_BAND = 8  # bins
_BAND_MEANS = np.eye(BINS // _BAND, dtype=np.float32).repeat(_BAND, 0)[:, 1:] / _BAND  # without the rumble
_CLEAR = 1.25  # a band's mean over its floor; steady noise stays under it
_QUIET_STEPS = 12  # in a row
_SILENCE = 1e-36


@dataclass(frozen=True)
class Levels:
    """Natural logarithms of power."""

    power: np.ndarray  # (..., FRAMES, BINS)
    floor: np.ndarray  # (..., 1, BINS)
    level: np.ndarray  # (..., 1, 1): 60 dB under the mean bin of the last second; no power counts as less
    quiet: bool = False  # for some time, no band has risen over its floor


class NoiseFloor:
    """Follows one stream, or a batch of them on leading axes."""

    def __init__(self) -> None:
        self._steps = self._quiet_steps = 0
        self._least = self._smoothed = self._floor = np.zeros(1, np.float32)

    def __call__(self, power: np.ndarray) -> Levels:
        """Take the next step's `power` (..., FRAMES, BINS)."""
        spectrum = _FRAME_MEAN @ power
        if not self._steps:
            self._smoothed, self._floor = spectrum, np.full_like(spectrum, 100)
        self._steps = min(self._steps + 1, LEVEL_STEPS)
        self._least = self._least + (spectrum @ _LEAST_POWER - self._least) / self._steps
        self._smoothed = self._smoothed + SMOOTHING * (spectrum - self._smoothed)
        least = self._least + _SILENCE
        smoothed, level = np.log(self._smoothed + least), np.log(least)
        risen = np.maximum(self._floor + RISE * (smoothed + HEADROOM - self._floor), level)
        self._floor = np.minimum(risen, smoothed)
        is_clear = ((smoothed - self._floor) @ _BAND_MEANS).max() > _CLEAR
        self._quiet_steps = 0 if is_clear else self._quiet_steps + 1
        return Levels(np.log(power + least), self._floor, level, self._quiet_steps > _QUIET_STEPS)
