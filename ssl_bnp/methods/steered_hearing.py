"""The default method's first stage: from audio to the spectra of the microphones that work."""

from typing import NamedTuple

import numpy as np

from ssl_bnp.directions.grid import in_phase_share, level_dimensions
from ssl_bnp.health import LOST, Health
from ssl_bnp.loudness import FRAMES, array_power, total_power
from ssl_bnp.spectra import Stft

_HEALTH_BINS = slice(8, 128)  # 250 to 4000 Hz
_HEALTH_EVERY = 16  # frames
_FIRST_CHECKS = 4  # pieces in a row


class Heard(NamedTuple):
    microphones: np.ndarray  # those in use; the same object until they change
    gains: np.ndarray  # (mics, 1), which would even out their spectra
    spectra: np.ndarray  # (mics, frames, BINS)
    total: np.ndarray  # (frames, BINS): their `total_power`
    power: np.ndarray  # their `array_power`

    @property
    def has_dropout(self) -> bool:
        """Whether a microphone that counts as working is dead in some frame. `Health` takes a moment to be sure."""
        power = np.square(np.abs(self.spectra[:, :, _HEALTH_BINS])).sum(2) * np.square(self.gains.real)
        ordered = np.sort(power, 0)
        return bool((ordered[0] * LOST < ordered[len(power) // 2]).any())


class Hearing:
    """Follows one stream, which comes in pieces of equal length."""

    def __init__(self, microphones: np.ndarray, sample_rate: float) -> None:
        self._microphones = np.asarray(microphones, float)
        self._stft = Stft(sample_rate, frames_per_step=FRAMES)
        self.frequencies = self._stft.frequencies
        self._health = Health(self._microphones)
        self._pieces = 0
        self.ever_dropped: set[int] = set()
        self._dimensions = level_dimensions(self._microphones)
        self._use(self._health.alive)

    def _use(self, alive: tuple[bool, ...]) -> None:
        self._alive = alive
        self.dropped = tuple(index for index, works in enumerate(alive) if not works)
        self.ever_dropped.update(self.dropped)
        self.in_use = self._microphones[list(alive)]
        # A line that is left of a wider array would report those behind it in front.
        self._usable = len(self.in_use) >= 2 and level_dimensions(self.in_use) >= self._dimensions
        if self._usable:
            self._in_phase = in_phase_share(self.in_use, self.frequencies)

    def __call__(self, audio: np.ndarray) -> Heard | None:
        """Nothing in digital silence, or while too few microphones work."""
        spectra = self._stft(audio)
        if not (spectra[0, -1, _HEALTH_BINS.start] or spectra[:, :, _HEALTH_BINS].any()):
            return None
        if self._pieces < _FIRST_CHECKS or self._pieces * spectra.shape[1] % _HEALTH_EVERY == 0:
            self._health.update(np.add.reduce(np.square(np.abs(spectra[:, :, _HEALTH_BINS])), (1, 2)))
            if self._health.alive != self._alive:
                self._use(self._health.alive)
        self._pieces += 1
        if not self._usable:
            return None
        gains = self._health.gains
        if self.dropped:
            spectra, gains = spectra[list(self._alive)], gains[list(self._alive)]
        total = total_power(spectra)
        return Heard(self.in_use, gains, spectra, total, array_power(total, spectra, self._in_phase))
