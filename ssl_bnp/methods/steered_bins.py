"""The default method's first half: from a step of audio to bins with a direction and a description."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ssl_bnp.directions.grid import in_phase_share, level_dimensions
from ssl_bnp.directions.picking import KEPT, BinPicker
from ssl_bnp.directions.steered import Beamformer
from ssl_bnp.directions.steering import BANDS, Steering, steering
from ssl_bnp.health import Health
from ssl_bnp.layers import Layers
from ssl_bnp.loudness import BINS, FRAMES, Loudness, array_power, total_power
from ssl_bnp.spectra import Stft
from ssl_bnp.weights.speech import BAND_EDGES, speech_features, speech_logits

_SPEECH_BAND = np.searchsorted(BAND_EDGES, np.arange(BINS), "right") - 1
_HEALTH_BINS = slice(8, 128)  # 250 to 4000 Hz
_HEALTH_EVERY = 4  # steps


@dataclass(frozen=True)
class Bins:
    """The picked bins of one step."""

    frame: np.ndarray  # (picks,) within the step, which lags by one frame
    bin: np.ndarray
    azimuth: np.ndarray  # not wrapped
    features: np.ndarray  # (picks, features); none depends on gain or on how the array is turned
    microphones: np.ndarray  # those in use
    spectra: np.ndarray  # (mics, FRAMES, BINS), of all bins
    power: np.ndarray  # (FRAMES, BINS)


@lru_cache(maxsize=8)
def _steering(positions: bytes, sample_rate: float) -> Steering:
    frequencies = Stft(sample_rate, frames_per_step=FRAMES).frequencies
    return steering(np.frombuffer(positions).reshape(-1, 3), frequencies)


def _geometry_features(tables: Steering, microphones: int) -> np.ndarray:
    """Shape (features, picks)."""
    columns = (
        np.log(tables.frequencies / 1500),
        np.log(tables.phase),
        2 * tables.alias,
        np.log(tables.diffuse_fit) + 1,
        np.log(microphones / 5) * 2,
        tables.grid.front is not None,
        tables.grid.elevations[0] < 0,
    )
    return np.repeat([np.broadcast_to(column, BANDS) for column in columns], KEPT, 1).astype(np.float32)


class BinFinder:
    """Follows one stream. `net` holds the speech network."""

    def __init__(self, microphones: np.ndarray, sample_rate: float, net: Layers) -> None:
        self._microphones, self._sample_rate, self._net = np.asarray(microphones, float), sample_rate, net
        self._stft = Stft(sample_rate, frames_per_step=FRAMES)
        self.frequencies = self._stft.frequencies
        self._health, self._loudness = Health(self._microphones), Loudness()
        self._speech = np.zeros((FRAMES + 1, len(BAND_EDGES)), np.float32)
        self._steps = 0
        self.dropped: tuple[int, ...] = ()  # indices of microphones
        self._alive, self._usable = self._health.alive, True
        self._use(self._microphones)
        self._is_line = self.grid.front is not None

    def _use(self, microphones: np.ndarray) -> None:
        tables = _steering(microphones.tobytes(), self._sample_rate)
        self.grid, self._used = tables.grid, microphones
        self._picker, self._beamformer = BinPicker(tables.edges, len(microphones)), Beamformer(tables)
        self._in_phase = in_phase_share(microphones, self.frequencies)
        self._geometry = _geometry_features(tables, len(microphones))

    def _check_health(self, spectra: np.ndarray) -> None:
        self._health.update(np.square(np.abs(spectra[:, :, _HEALTH_BINS])).sum((1, 2)))
        if self._health.alive == self._alive:
            return
        self._alive = self._health.alive
        self.dropped = tuple(index for index, alive in enumerate(self._alive) if not alive)
        left = self._microphones[list(self._alive)]
        # A line that is left of a wider array would report those behind it in front.
        self._usable = len(left) >= 2 and level_dimensions(left) >= 2 - self._is_line
        if self._usable:
            self._use(left)

    def __call__(self, audio: np.ndarray) -> Bins | None:
        """Nothing in digital silence, or while too few microphones work."""
        spectra = self._stft(audio)
        if not (spectra[0, -1, _HEALTH_BINS.start] or spectra[:, :, _HEALTH_BINS].any()):
            return None
        if self._steps < _HEALTH_EVERY or self._steps % _HEALTH_EVERY == 0:
            self._check_health(spectra)
        self._steps += 1
        if not self._usable:
            return None
        spectra *= self._health.gains
        if self.dropped:
            spectra = spectra[list(self._alive)]
        total = total_power(spectra)
        power = array_power(total, spectra, self._in_phase)
        levels = self._loudness(power)
        picks = self._picker(spectra, total, levels)
        directions = self._beamformer(picks)

        speech = self._speech
        speech[0] = speech[-1]
        speech[1:] = 0.4 * speech_logits(self._net, speech_features(levels)[None])[0]
        learned = np.empty((3, len(picks.bin)), np.float32)
        learned[0] = speech.take(picks.frame * speech.shape[1] + _SPEECH_BAND.take(picks.bin))
        learned[1] = speech[:, -1].take(picks.frame)
        learned[2] = 3 / self._steps  # the noise floor is a guess at first
        features = np.concatenate([picks.features, directions.features, learned, self._geometry])
        return Bins(picks.frame, picks.bin, directions.azimuth, features.T, self._used, spectra, power)
