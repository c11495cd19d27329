"""A talker's bearings on the floor, averaged over half a second each, for the triangulation.

They are the steps' own directions: the filtered one holds the guessed distance, and would only confirm it.
"""

import cmath

from ssl_bnp.frontend.stft import STEP_SECONDS

BEARING_TIME = 0.5  # s of speech that make one bearing


class BearingMean:
    def __init__(self) -> None:
        self._steps: list[tuple[float, float, complex, complex]] = []  # a weight, and its products
        self._began = 0.0

    def add(self, weight: float, time: float, origin: complex, ray: complex) -> tuple[float, complex, float] | None:
        """The mean time, origin and bearing, whenever there are enough steps."""
        if not self._steps or time - self._began > 3 * BEARING_TIME:
            self._steps, self._began = [], time
        self._steps.append((weight, weight * time, weight * origin, weight * ray))
        if len(self._steps) * STEP_SECONDS < BEARING_TIME:
            return None
        weights, times, origins, rays = map(sum, zip(*self._steps))
        self._steps = []
        return times / weights, origins / weights, cmath.phase(rays)
