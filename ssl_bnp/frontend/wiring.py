"""Watches for miswired microphones: in every loud step at first or when in doubt, and otherwise seldom."""

import numpy as np

from ssl_bnp.frontend.layout_fit import LayoutFit
from ssl_bnp.frontend.noise_floor import Levels
from ssl_bnp.frontend.polarity import Polarity

_BAND = slice(3, 64)  # 90 to 2000 Hz, in which a step must be loud
_LOUD = 3.0  # the log SNR of a bin that counts
_LEAKAGE = 6.0  # a bin whose log power is this far under the frame's peak may hold only the window's side lobes
_LEAST_LOUD, _LEAST_LOUD_SELDOM = 8, 24  # bins that make a step worth a look
_FIRST_LOOKS, _SECOND_LOOKS = 20, 4  # in a row: at the start, and after each doubt
_SELDOM, _QUIET = 32, 4  # steps to the next look, and to the next try if that step is quiet
_KEPT, _KEPT_SELDOM = 0.99, 0.25  # of the evidence, from one look to the next


class WiringWatch:
    """Microphones are counted from 0, in the array's order."""

    def __init__(self, microphones: np.ndarray, frequencies: np.ndarray) -> None:
        self._microphones, self._frequencies = microphones, frequencies
        self._polarity = Polarity(microphones, frequencies)
        self._layout = LayoutFit(microphones, frequencies)
        self._in_use = list(range(len(microphones)))
        self._looks_due, self._wait = _FIRST_LOOKS, 0
        self.inverted: tuple[int, ...] = ()
        self.unrelated: tuple[int, ...] = ()  # those that do not hear what the others hear

    @property
    def misplaced(self) -> bool:
        """Whether the delays contradict the microphones' positions."""
        return self._layout.wrong

    def use(self, working: tuple[bool, ...]) -> None:
        """Judge the layout by these microphones from now on."""
        self._in_use = np.flatnonzero(working).tolist()
        if len(self._in_use) > 1:
            wrong, self._layout = self._layout.wrong, LayoutFit(self._microphones[self._in_use], self._frequencies)
            self._layout.wrong = wrong and self._layout.can_tell
        self.look_closely()

    def look_closely(self) -> None:
        self._looks_due, self._wait = _FIRST_LOOKS, 0

    def update(self, stft: np.ndarray, levels: Levels) -> bool:
        """Take a step of all the microphones as they came. Returns whether the findings changed."""
        if levels.quiet:
            return False
        if self._wait:
            self._wait -= 1
            return False
        loud_bins = np.count_nonzero(levels.power[:, _BAND] > levels.floor[:, _BAND] + _LOUD)
        if loud_bins < (_LEAST_LOUD if self._looks_due else _LEAST_LOUD_SELDOM):
            self._wait = 0 if self._looks_due else _QUIET - 1
            return False
        before = self.inverted, self.unrelated, self.misplaced
        in_doubt = self._look(stft, levels, _KEPT if self._looks_due else _KEPT_SELDOM)
        self._looks_due = max(self._looks_due - 1, _SECOND_LOOKS * in_doubt)
        self._wait = 0 if self._looks_due else _SELDOM - 1
        return (self.inverted, self.unrelated, self.misplaced) != before

    def _look(self, stft: np.ndarray, levels: Levels, kept: float) -> bool:
        loud = levels.power > np.maximum(levels.floor + _LOUD, levels.power.max(1, keepdims=True) - _LEAKAGE)
        in_doubt = self._polarity.update(stft, loud, kept)
        inverted = tuple(self._polarity.inverted.nonzero()[0].tolist())
        self.unrelated = tuple(self._polarity.unrelated.nonzero()[0].tolist())
        if inverted != self.inverted:
            self.inverted = inverted
            self.use(tuple(index in self._in_use for index in range(len(stft))))
        if len(self._in_use) > 1 and self._layout.can_tell:
            snr = np.exp(levels.power - levels.floor) * loud
            in_doubt |= self._layout.update(self.mended(stft)[self._in_use], snr, kept)
        return in_doubt

    def mended(self, stft: np.ndarray) -> np.ndarray:
        """`stft` with the inverted microphones turned back."""
        if self.inverted:
            stft = stft.copy()
            stft[list(self.inverted)] *= -1
        return stft
