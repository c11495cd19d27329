"""True directions as an array of some shape can tell them, so that a score does not blame the method."""

import math
from dataclasses import replace

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.arrays.mounting import mounting
from ssl_bnp.results import Result, Speaker


class ArrayView:
    """A level board takes below for above. A line or an upright board takes behind for in front."""

    def __init__(self, microphones: np.ndarray) -> None:
        self._mounting = mounting(microphones)

    def __call__(self, truth: Result) -> Result:
        return replace(truth, speakers=tuple(map(self._fold, truth.speakers)))

    def _fold(self, speaker: Speaker) -> Speaker:
        x, y, z = self._mounting.reported(np.array(speaker.direction)).tolist()
        is_told = self._mounting.dimensions > 1 and not math.isnan(speaker.elevation)
        elevation = math.atan2(z, math.hypot(x, y)) if is_told else speaker.elevation
        return replace(speaker, azimuth=wrap(math.atan2(y, x)), elevation=elevation)
