"""The default method's first half: from a step of audio to bins with a direction and a description."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ssl_bnp.directions.grid import in_phase_share
from ssl_bnp.directions.picking import KEPT, BinPicker
from ssl_bnp.directions.steered import Beamformer
from ssl_bnp.directions.steering import BANDS, Steering, steering
from ssl_bnp.errors import InputError
from ssl_bnp.health import Health
from ssl_bnp.layers import Layers
from ssl_bnp.loudness import BINS, FRAMES, Loudness, array_power
from ssl_bnp.spectra import Stft
from ssl_bnp.weights.speech import BAND_EDGES, speech_features, speech_logits

_SPEECH_BAND = np.searchsorted(BAND_EDGES, np.arange(BINS), "right") - 1
_HEALTH_BINS = ((np.arange(BINS) >= 8) & (np.arange(BINS) < 128)).astype(np.float32)  # 250 to 4000 Hz
_FRAME_SUM = np.ones(FRAMES, np.float32)


@dataclass(frozen=True)
class Bins:
    """The picked bins of one step."""

    frame: np.ndarray  # (picks,) within the step, which lags by one frame
    bin: np.ndarray
    azimuth: np.ndarray
    features: np.ndarray  # (picks, features); none depends on gain or on how the array is turned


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
    return np.tile([np.broadcast_to(column, BANDS) for column in columns], KEPT).astype(np.float32)


class BinFinder:
    """Follows one stream. `net` holds the speech network."""

    def __init__(self, microphones: np.ndarray, sample_rate: float, net: Layers) -> None:
        self._microphones, self._sample_rate, self._net = np.asarray(microphones, float), sample_rate, net
        self._stft = Stft(sample_rate, frames_per_step=FRAMES)
        self._health, self._loudness = Health(len(microphones)), Loudness()
        self._speech = np.zeros((FRAMES + 1, len(BAND_EDGES)), np.float32)
        self._steps = 0
        self.dropped: tuple[int, ...] = ()  # indices of microphones
        self._use(self._health.alive)

    def _use(self, alive: tuple[bool, ...]) -> None:
        used = self._microphones[list(alive)]
        tables = _steering(used.tobytes(), self._sample_rate)
        self.grid = tables.grid
        self._picker, self._beamformer = BinPicker(tables.edges, len(used)), Beamformer(tables)
        self._in_phase = in_phase_share(used, self._stft.frequencies)
        self._geometry = _geometry_features(tables, len(used))
        self._alive, self._usable = alive, True

    def _follow_health(self) -> None:
        self._alive, self._usable = self._health.alive, False
        self.dropped = tuple(index for index, alive in enumerate(self._alive) if not alive)
        if sum(self._alive) >= 2:
            try:
                self._use(self._alive)
            except InputError:  # those that are left cannot tell azimuth
                return

    def __call__(self, audio: np.ndarray) -> Bins | None:
        """Nothing in digital silence, or while too few microphones work."""
        spectra = self._stft(audio)
        each = np.square(np.abs(spectra))
        power = each @ _HEALTH_BINS @ _FRAME_SUM
        self._health.update(power)
        if self._health.alive != self._alive:
            self._follow_health()
        if not (self._usable and power.any()):
            return None
        gains = self._health.gains
        if self.dropped:
            spectra, each, gains = (part[list(self._alive)] for part in (spectra, each, gains))
        spectra = spectra * gains
        each *= gains * gains
        levels = self._loudness(array_power(each, spectra, self._in_phase))
        picks = self._picker(spectra, levels)
        directions = self._beamformer(picks)

        speech = self._speech
        speech[0] = speech[-1]
        speech[1:] = 0.4 * speech_logits(self._net, speech_features(levels)[None])[0]
        self._steps += 1
        learned = np.empty((3, len(picks.bin)), np.float32)
        learned[0] = speech[picks.frame, _SPEECH_BAND.take(picks.bin)]
        learned[1] = speech[:, -1].take(picks.frame)
        learned[2] = 3 / self._steps  # the noise floor is a guess at first
        features = np.concatenate([picks.features, directions.features, learned, self._geometry])
        return Bins(picks.frame, picks.bin, directions.azimuth, features.T)
