"""Finds dead and stuck microphones, and evens out the gains of the rest."""

import numpy as np

_LOST = 10 ** (18 / 10)  # a microphone this far from its neighbours' power no longer hears the room
_FOUND = 10 ** (8 / 10)  # and it is back within this; the gap keeps a quiet room from reviving it
_SILENT = 1e-6  # of the loudest microphone's power


class Health:
    """On a small array every microphone hears about the same power, so each is held against the median."""

    def __init__(self, microphones: int) -> None:
        self.alive = (True,) * microphones
        self.gains = np.ones((microphones, 1, 1), np.float32)
        self._recent = np.zeros(microphones)
        self._amplitude = np.zeros(microphones)

    def update(self, power: np.ndarray) -> None:
        """Take each microphone's power in one step. `gains` is zero for those not `alive`."""
        self._recent = 0.6 * self._recent + power
        # Plain floats: NumPy's overhead would be most of the cost.
        recent = self._recent.tolist()
        least = _SILENT * max(recent)
        if not least:
            return
        heard = sorted(each for each in recent if each > least)
        typical = heard[len(heard) // 2]
        limits = (_LOST if alive else _FOUND for alive in self.alive)
        self.alive = tuple(typical / limit < each < typical * limit for each, limit in zip(recent, limits))
        amplitude = np.sqrt(power)
        if not all(self.alive):
            amplitude = np.where(self.alive, amplitude, amplitude[recent.index(typical)])
        self._amplitude = 0.98 * self._amplitude + amplitude
        self.gains[:, 0, 0] = self._amplitude[recent.index(typical)] / (self._amplitude + 1e-30) * self.alive
