"""A stream's DOA histograms: exponential forgetting over a sliding window of steps.

    histogram = sum over steps of fade^age * gain * (the step's own histogram)

For the count, the gains level the steps as a clip's frames are levelled, and are set anew with hindsight.
"""

from typing import NamedTuple

import numpy as np

from ssl_bnp.clustering.ordering import CELLS
from ssl_bnp.methods.papers.reliability import levelling_gains

RECENT = 5  # steps whose weight says who speaks now
_WINDOW = 48  # steps of speech
_LASTING, _BRIEF = 0.95, 0.8  # what a histogram keeps each step
_LEVELLING = 0.5  # less than a clip's, which would raise the echoes after a lone talker's words
_PAUSE = 8  # steps by which one without speech ages the others: half a second of them leaves 4%


class Histograms(NamedTuple):
    lasting: np.ndarray  # which counts
    brief: np.ndarray  # which locates, so that it follows a walker
    recent: np.ndarray  # which says who speaks
    steps: float  # that `lasting` is worth


class Memory:
    def __init__(self) -> None:
        self._cells = np.zeros((_WINDOW, CELLS))
        self._sums, self._ages = np.zeros(_WINDOW), np.full(_WINDOW, np.inf)

    def pause(self) -> None:
        """A step without speech has passed."""
        self._ages += _PAUSE

    def add(self, cells: np.ndarray) -> Histograms:
        """Take the histogram of a step with speech, which must hold some weight."""
        self._ages += 1
        oldest = self._ages.argmax()
        self._cells[oldest], self._sums[oldest], self._ages[oldest] = cells, cells.sum(), 0
        kept = _LASTING**self._ages
        weights = np.array(
            [kept * levelling_gains(self._sums, kept, _LEVELLING), _BRIEF**self._ages, self._ages < RECENT]
        )
        lasting, brief, recent = weights @ self._cells
        return Histograms(lasting, brief, recent, float(kept.sum()))
