"""From audio to the dereverberated frames that masks and beamformers work on."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ssl_bnp.frontend.stft import Stft
from ssl_bnp.separation import bands
from ssl_bnp.separation.hermitian import packed_outer, power
from ssl_bnp.separation.modes import Modes
from ssl_bnp.separation.wpe import Dereverberator

_SMOOTHING = 0.15  # a frame's share of the smoothed power
_FLOOR_BLOCKS = 24  # over which the least smoothed power is half the noise floor (Martin, 2001)
_RINGING, _RINGING_LAG = 0.3, 3  # the share of the smoothed power that still rings so many frames later


def voice_stft(sample_rate: float) -> Stft:
    """Frames of 64 ms, which hold the early reflections. Longer ones take too long to learn from."""
    return Stft(sample_rate, hops=4, taper=0.5)


@dataclass(frozen=True)
class Frames:
    """One block."""

    spectra: np.ndarray  # (frames, modes, bins)
    outer: np.ndarray  # (frames, modes, modes, bands): packed x x^H / |x|^2
    power: np.ndarray  # (frames, bands): |x|^2
    background: np.ndarray  # (frames, bands): the share of it that noise and reverberation would explain, up to 1


class Analyser:
    """Takes the blocks of one stream."""

    def __init__(self, modes: Modes, sample_rate: float) -> None:
        self._modes, self._sample_rate = modes, sample_rate
        self._dereverberate = Dereverberator(modes.count, voice_stft(sample_rate).frequencies)
        self._least: deque[np.ndarray] = deque(maxlen=_FLOOR_BLOCKS)
        self.restart()

    def restart(self) -> None:
        """The next block does not follow the last one. What is known of the room stays."""
        self._stft = voice_stft(self._sample_rate)
        self._dereverberate.restart()
        self._smoothed: list[np.ndarray] = []

    def __call__(self, audio: np.ndarray) -> Frames:
        """Take float32 `audio` (mics, samples)."""
        spectra = self._dereverberate(self._modes(self._stft(audio[self._modes.working])))
        total = bands.pool(power(spectra).sum(1)) + np.float32(1e-30)
        low, high = bands.split(spectra)
        outer = np.concatenate([packed_outer(low), packed_outer(high).mean(0)], -1)
        outer /= total[:, None, None]
        return Frames(spectra, outer, total, self._background(total))

    def _background(self, total: np.ndarray) -> np.ndarray:
        smoothed = self._smoothed[-_RINGING_LAG:] or [total.mean(0)] * _RINGING_LAG
        for frame in total:
            smoothed.append(smoothed[-1] + _SMOOTHING * (frame - smoothed[-1]))
        self._smoothed = smoothed
        self._least.append(smoothed[-1])
        expected = 2 * np.min(self._least, 0) + _RINGING * np.array(smoothed[: len(total)])
        return np.asarray(np.minimum(expected, total) / total)
