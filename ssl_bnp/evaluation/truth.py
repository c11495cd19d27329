"""True directions as an array of some shape can tell them, so that a score does not blame the method."""

import math
from dataclasses import replace

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.doa.grid import direction_grid
from ssl_bnp.results import Result, Speaker

_ANY_FREQUENCY = 4000  # sets only how fine the grid is


class ArrayView:
    """A flat array takes below for above. A line or an upright board takes behind for in front."""

    def __init__(self, microphones: np.ndarray) -> None:
        self._grid = direction_grid(microphones, _ANY_FREQUENCY)

    def __call__(self, truth: Result) -> Result:
        return replace(truth, speakers=tuple(map(self._fold, truth.speakers)))

    def _fold(self, speaker: Speaker) -> Speaker:
        front = self._grid.front
        if front is None:
            is_flat = self._grid.lowest_elevation == 0
            return replace(speaker, elevation=abs(speaker.elevation)) if is_flat else speaker
        sideways = math.sin(speaker.azimuth - front)
        if not self._grid.tells_elevation:  # a line hears only the angle to its axis
            sideways *= math.hypot(*speaker.direction[:2])
        return replace(speaker, azimuth=wrap(front + math.asin(sideways)))
