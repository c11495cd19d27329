"""Finds dead, stuck and copied microphones, and evens out the gains of the rest."""

import numpy as np

LOST = 10 ** (18 / 10)  # a microphone this far from its neighbours' power no longer hears the room
_FOUND = 10 ** (8 / 10)  # and it is back within this; the gap keeps a quiet room from reviving it
_SILENT = 1e-6  # of the loudest microphone's power


class Health:
    """On a small array every microphone hears about the same power, so each is held against the median."""

    def __init__(self, positions: np.ndarray) -> None:
        self._positions, microphones = positions, len(positions)
        self.alive = (True,) * microphones
        self.gains = np.ones((microphones, 1), np.complex64)  # the spectra's type, which saves a cast
        self._recent = np.zeros(microphones)
        self._amplitude = np.zeros(microphones)

    def update(self, power: np.ndarray) -> None:
        """Take each microphone's power since the last update."""
        self._recent = 0.2 * self._recent + power
        # Plain floats: NumPy's overhead would be most of the cost.
        recent = self._recent.tolist()
        least = _SILENT * max(recent)
        if not least:
            return
        heard = sorted(each for each in recent if each > least)
        typical = heard[len(heard) // 2]
        limits = (LOST if alive else _FOUND for alive in self.alive)
        self.alive = tuple(typical / limit < each < typical * limit for each, limit in zip(recent, limits))
        if len(set(heard)) < len(heard) - 1:
            self.alive = tuple(np.logical_and(self.alive, ~self._copies(power)).tolist())
        amplitude = np.sqrt(power)
        if not all(self.alive):
            amplitude = np.where(self.alive, amplitude, amplitude[recent.index(typical)])
        self._amplitude = 0.92 * self._amplitude + amplitude
        gains = self._amplitude[recent.index(typical)] / (self._amplitude + 1e-30)
        self.gains = gains.astype(np.complex64)[:, None]

    def _copies(self, power: np.ndarray) -> np.ndarray:
        """Channels that a driver filled with copies. A wave from one side can make only a row of them equal."""
        equal = (power[:, None] == power) & (power > 0)
        first, second = equal.nonzero()
        apart = self._positions[first, :2] - self._positions[second, :2]
        return (equal.sum(1) > 1) & (np.linalg.matrix_rank(apart, 1e-4) > 1)
