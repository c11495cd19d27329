"""From the levelled frame, in which directions are sought, back to that of a tilted array."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from ssl_bnp.angles import unit_vectors, wrap
from ssl_bnp.arrays.mounting import Mounting
from ssl_bnp.evidence import Candidate

_SAME_PLACE = math.cos(math.radians(15))
_UNDECIDED = 0.15  # a `Mounting.side` under this


class Unlevelling:
    """A talker between the array's two sides stays on one."""

    def __init__(self) -> None:
        self._recent: deque[tuple[np.ndarray, float]] = deque(maxlen=8)

    def __call__(self, mounting: Mounting, found: Candidate, heading: float = 0.0) -> Candidate:
        direction = unit_vectors(found.azimuth - heading, found.elevation)
        side = mounting.side(direction)
        known = next((each for each in self._recent if each[0] @ direction > _SAME_PLACE), None)
        if known and (abs(side) < _UNDECIDED or side * known[1] > 0):
            side = known[1]
        elif found.confidence > 0.5:
            self._recent.appendleft((direction, side))
        x, y, z = mounting.unlevelled(direction, side).tolist()
        return replace(found, azimuth=wrap(math.atan2(y, x) + heading), elevation=math.atan2(z, math.hypot(x, y)))
