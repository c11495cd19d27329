"""Finds dead, hissing, stuck and copied microphones, and evens out the gains of the rest."""

import numpy as np

HEALTH_BINS = slice(8, 128)  # 250 to 4000 Hz
LOST = 10 ** (18 / 10)  # a microphone this far from its neighbours' power no longer hears the room
_FOUND = 10 ** (8 / 10)  # and it is back within this
_MOVED = 4.0  # if its own power has moved this much toward theirs; else only the room got louder or quieter
_FORGETTING = 1.01  # at each update, of the power at which it was lost: 10 dB a minute
_SILENT = 1e-6  # of the loudest microphone's power
_FEW_VALUES = 8


def is_faint(signals: np.ndarray) -> bool:
    """Whether `signals` (channels, samples) hold only rounding, or ringing at half the sample rate."""
    even, odd = signals[:, :-1:8], signals[:, 1::8]
    smooth = even + odd
    return len(np.unique(smooth)) <= _FEW_VALUES or bool(np.abs(smooth).sum() < 0.01 * np.abs(even).sum())


class ChannelHealth:
    """On a small array every microphone hears about the same power, so each is held against the median."""

    def __init__(self, positions: np.ndarray) -> None:
        self._positions, microphones = positions, len(positions)
        self.working = (True,) * microphones
        self.gains = np.ones((microphones, 1), np.complex64)  # the spectra's type, which saves a cast
        self._recent = np.zeros(microphones)
        self._amplitude = np.zeros(microphones)
        # The powers between which each microphone may come back.
        self._comeback = [(0.0, np.inf)] * microphones

    def update(self, audio: np.ndarray, stft: np.ndarray) -> None:
        """Take a step's audio (mics, samples) and its spectra (mics, frames, bins)."""
        power = np.add.reduce(np.square(np.abs(stft[:, :, HEALTH_BINS])), (1, 2))
        self._recent = 0.2 * self._recent + power
        # Plain floats: NumPy's overhead would be most of the cost.
        recent = self._recent.tolist()
        least = _SILENT * max(recent)
        if not least:
            return
        heard = sorted(each for each in recent if each > least)
        typical = heard[len(heard) // 2]
        alike, repeated = typical / LOST < min(recent) <= max(recent) < typical * LOST, len(heard) - len(set(heard))
        if not (alike and repeated < 2 and all(self.working)) and not is_faint(audio):
            self.working = tuple(self._works(index, each, typical) for index, each in enumerate(recent))
            if repeated > 1:
                self.working = tuple(np.logical_and(self.working, ~self._copies(power)).tolist())
        amplitude = np.sqrt(power)
        if not all(self.working):
            amplitude = np.where(self.working, amplitude, amplitude[recent.index(typical)])
        self._amplitude = 0.92 * self._amplitude + amplitude
        gains = self._amplitude[recent.index(typical)] / (self._amplitude + 1e-30)
        self.gains = gains.astype(np.complex64)[:, None]

    def has_dropout(self, stft: np.ndarray) -> bool:
        """Whether a microphone that counts as working is silent in the newest frame. `update` needs a few steps."""
        amplitudes = np.add.reduce(np.abs(stft[:, -1, HEALTH_BINS] * self.gains), 1).tolist()
        heard = sorted(each for each, works in zip(amplitudes, self.working) if works)
        return bool(heard) and heard[0] * LOST**0.5 < heard[len(heard) // 2]

    def _works(self, index: int, power: float, typical: float) -> bool:
        if power >= typical * LOST:
            self._comeback[index] = (0.0, power / _MOVED)
        elif power <= typical / LOST:
            self._comeback[index] = (power * _MOVED, np.inf)
        elif self.working[index]:
            return True
        else:
            least, most = self._comeback[index]
            self._comeback[index] = (least / _FORGETTING, most * _FORGETTING)
            return max(least, typical / _FOUND) < power < min(most, typical * _FOUND)
        return False

    def _copies(self, power: np.ndarray) -> np.ndarray:
        """Channels that a driver filled with copies. A wave from one side can make only a row of them equal."""
        equal = (power[:, None] == power) & (power > 0)
        first, second = equal.nonzero()
        apart = self._positions[first, :2] - self._positions[second, :2]
        return (equal.sum(1) > 1) & (np.linalg.matrix_rank(apart, 1e-4) > 1)
