"""Finds dead, stuck and copied microphones, and evens out the gains of the rest."""

import numpy as np

HEALTH_BINS = slice(8, 128)  # 250 to 4000 Hz
LOST = 10 ** (18 / 10)  # a microphone this far from its neighbours' power no longer hears the room
_FOUND = 10 ** (8 / 10)  # and it is back within this; the gap keeps a quiet room from reviving it
_SILENT = 1e-6  # of the loudest microphone's power


class ChannelHealth:
    """On a small array every microphone hears about the same power, so each is held against the median."""

    def __init__(self, positions: np.ndarray) -> None:
        self._positions, microphones = positions, len(positions)
        self.working = (True,) * microphones
        self.gains = np.ones((microphones, 1), np.complex64)  # the spectra's type, which saves a cast
        self._recent = np.zeros(microphones)
        self._amplitude = np.zeros(microphones)

    def update(self, stft: np.ndarray) -> None:
        """Take a step's spectra (mics, frames, bins)."""
        power = np.add.reduce(np.square(np.abs(stft[:, :, HEALTH_BINS])), (1, 2))
        self._recent = 0.2 * self._recent + power
        # Plain floats: NumPy's overhead would be most of the cost.
        recent = self._recent.tolist()
        least = _SILENT * max(recent)
        if not least:
            return
        heard = sorted(each for each in recent if each > least)
        typical = heard[len(heard) // 2]
        limits = (LOST if works else _FOUND for works in self.working)
        self.working = tuple(typical / limit < each < typical * limit for each, limit in zip(recent, limits))
        if len(set(heard)) < len(heard) - 1:
            self.working = tuple(np.logical_and(self.working, ~self._copies(power)).tolist())
        amplitude = np.sqrt(power)
        if not all(self.working):
            amplitude = np.where(self.working, amplitude, amplitude[recent.index(typical)])
        self._amplitude = 0.92 * self._amplitude + amplitude
        gains = self._amplitude[recent.index(typical)] / (self._amplitude + 1e-30)
        self.gains = gains.astype(np.complex64)[:, None]

    def _copies(self, power: np.ndarray) -> np.ndarray:
        """Channels that a driver filled with copies. A wave from one side can make only a row of them equal."""
        equal = (power[:, None] == power) & (power > 0)
        first, second = equal.nonzero()
        apart = self._positions[first, :2] - self._positions[second, :2]
        return (equal.sum(1) > 1) & (np.linalg.matrix_rank(apart, 1e-4) > 1)
