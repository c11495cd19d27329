"""From one step of audio to the spectra that every method starts from."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.doa.grid import in_phase_share, level_dimensions
from ssl_bnp.frontend.health import HEALTH_BINS, ChannelHealth
from ssl_bnp.frontend.noise_floor import Levels, NoiseFloor
from ssl_bnp.frontend.power import array_power, total_power
from ssl_bnp.frontend.stft import Stft

_HEALTH_EVERY = 4  # steps, after as many in a row at the start


@dataclass(frozen=True)
class Spectra:
    """One step of the microphones that work."""

    working: tuple[bool, ...]  # for each microphone of the array
    stft: np.ndarray  # (working mics, FRAMES, BINS)
    gains: np.ndarray  # (working mics, 1), which would even them out
    total_power: np.ndarray  # (FRAMES, BINS), summed over them
    levels: Levels


@dataclass(frozen=True)
class ArrayStatus:
    """What is wrong with the hardware. Microphones are counted from 0, in the array's order."""

    dropped: tuple[int, ...] = ()
    inverted: tuple[int, ...] = ()
    fault: str = ""  # why the array can give no directions


class FrontEnd:
    """Follows one stream, a step at a time."""

    def __init__(self, microphones: np.ndarray, sample_rate: float) -> None:
        self._microphones = microphones
        self._sample_rate, self._health = sample_rate, ChannelHealth(microphones)
        self.restart()
        self._steps = 0
        self._dimensions = level_dimensions(microphones)
        self._use(self._health.working)

    def restart(self) -> None:
        """The next step does not follow the last one. What is known of the hardware stays."""
        self._stft, self._noise_floor = Stft(self._sample_rate), NoiseFloor()

    def _use(self, working: tuple[bool, ...]) -> None:
        self._working = working
        self.status = ArrayStatus(tuple(index for index, works in enumerate(working) if not works))
        in_use = self._microphones[list(working)]
        # A line that is left of a wider array would report those behind it in front.
        self._usable = len(in_use) >= 2 and level_dimensions(in_use) >= self._dimensions
        if self._usable:
            self._in_phase = in_phase_share(in_use, self._stft.frequencies)

    def __call__(self, audio: np.ndarray) -> Spectra | None:
        """Take float32 `audio` (mics, `step_samples`). None in digital silence, or if too few microphones work."""
        stft = self._stft(audio)
        if not (stft[0, -1, HEALTH_BINS.start] or stft[:, :, HEALTH_BINS].any()):
            return None
        if self._steps < _HEALTH_EVERY or self._steps % _HEALTH_EVERY == 0:
            self._health.update(stft)
            if self._health.working != self._working:
                self._use(self._health.working)
        self._steps += 1
        if not self._usable:
            return None
        gains = self._health.gains
        if self.status.dropped:
            stft, gains = stft[list(self._working)], gains[list(self._working)]
        total = total_power(stft)
        return Spectra(self._working, stft, gains, total, self._noise_floor(array_power(total, stft, self._in_phase)))
