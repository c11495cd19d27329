"""Distance from bearings alone: a range-parameterised bank of extended Kalman filters (Peach, 1995).

    state = (x, y, vx, vy) on the floor,  bearing = atan2(y - array's y, x - array's x) + noise

One filter starts at each of several distances along the first bearing, once standing and once walking, and each is
weighed by the likelihood of the later bearings. A distance is told only while the standing ones hold nearly all the
weight and agree, and its deviation includes what the walking ones say. Places are complex numbers, x + iy.
"""

import cmath
import math

import numpy as np

from ssl_bnp.angles import wrap

USUAL_DISTANCE, DISTANCE_SPREAD = 2.5, 0.6  # m, and the deviation of its logarithm: the prior
BEARING_STD = math.radians(3.5)  # of half a second's bearings, most of it the room's bias at that place
SWAY = 0.04**2  # m2 per s: process noise of a standing talker's place
WALKING_SPEED = 0.7  # m/s: the deviation along each axis
ACCELERATION = 0.05**2  # (m/s)2 per s: process noise of a walker's velocity
_WALKING_SHARE = 0.3  # the prior
_SURE = 0.9  # the probability from which a talker counts as standing, or as walking
_WIDEST = 0.35  # the deviation, over the distance, up to which a distance is told
_NEAREST = 0.65  # m; somebody who seems to stand closer to the path is as likely an oncoming walker
_GATE = 4.0  # deviations; a bearing further from every standing filter means that the talker has left

_COUNT = 12
_DISTANCES = np.tile(np.geomspace(0.5, 10, _COUNT), 2)
_SPACING = math.log(_DISTANCES[1] / _DISTANCES[0])
_WALKS = np.repeat([0.0, 1.0], _COUNT)
_PRIOR = np.exp(-0.5 * (np.log(_DISTANCES / USUAL_DISTANCE) / DISTANCE_SPREAD) ** 2)
_PLACE, _VELOCITY, _TRAVEL = np.diag([1.0, 1, 0, 0]), np.diag([0.0, 0, 1, 1]), np.eye(4, k=2)
_WALKERS_VELOCITY = _WALKS[:, None, None] * _VELOCITY
_PROCESS_NOISE = SWAY * _PLACE + ACCELERATION * _WALKERS_VELOCITY
_IDENTITY = np.eye(4)


class Triangulation:
    """Where one talker stands. `place` is a guess until `shown`."""

    def __init__(self, time: float, origin: complex, bearing: float) -> None:
        self._start(time, origin, bearing, _WALKING_SHARE)

    def _start(self, time: float, origin: complex, bearing: float, walking: float) -> None:
        ray = cmath.rect(1, bearing)
        along, across = np.array([ray.real, ray.imag, 0, 0]), np.array([-ray.imag, ray.real, 0, 0])
        shape = (0.6 * _SPACING) ** 2 * np.outer(along, along) + BEARING_STD**2 * np.outer(across, across)
        self._states = np.outer(_DISTANCES, along) + np.array([origin.real, origin.imag, 0, 0])
        self._covariances = _DISTANCES[:, None, None] ** 2 * shape + WALKING_SPEED**2 * _WALKERS_VELOCITY
        self._weights = _PRIOR * np.where(_WALKS, walking, 1 - walking)
        self.time, self.origin = time, origin  # of the last bearing
        self._summarise()

    def add(self, time: float, origin: complex, bearing: float) -> None:
        """The talker was heard at `bearing` from `origin`."""
        seconds = time - self.time
        transition = _IDENTITY + seconds * _TRAVEL
        states = self._states @ transition.T
        covariances = transition @ self._covariances @ transition.T + seconds * _PROCESS_NOISE
        innovation, variance, cross = _innovations(states, covariances, origin, bearing)
        distance = innovation**2 / variance
        if distance[:_COUNT].min() > _GATE**2:
            self._start(time, origin, bearing, _SURE)
            return
        gain = cross / variance[:, None]
        self._states = states + gain * innovation[:, None]
        self._covariances = covariances - gain[:, :, None] * cross[:, None]
        self._weights = self._weights * np.exp(-0.5 * distance) / np.sqrt(variance) + 1e-30
        self.time, self.origin = time, origin
        self._summarise()
        # Begin a walker anew, so as to notice when they stop.
        if self._standing < (1 - _SURE) ** 2 or abs(self.place - origin) < _NEAREST:
            self._start(time, origin, bearing, _SURE)

    def _summarise(self) -> None:
        self._weights /= self._weights.sum()
        offsets = _places(self._states) - self.origin
        distances = np.abs(offsets)
        weights = self._weights[:_COUNT]
        self._standing = float(weights.sum())
        distance = math.exp(weights @ np.log(distances[:_COUNT]) / self._standing)
        self.place = self.origin + cmath.rect(distance, cmath.phase(weights @ (offsets / distances)[:_COUNT]))
        squares = (distances - distance) ** 2 + self._covariances[:, 0, 0] + self._covariances[:, 1, 1]
        self.relative_std = math.sqrt(weights @ squares[:_COUNT] / self._standing) / distance  # if they stand
        self._variance = float(self._weights @ squares)
        self.shown = self._standing > _SURE and self._variance < (_WIDEST * distance) ** 2

    def std(self, time: float) -> float:
        """Of the distance to `place`, in metres."""
        return math.sqrt(self._variance + SWAY * (time - self.time))

    def density(self, time: float, origin: complex, bearing: float, variance: float) -> float:
        """The probability density of hearing the talker at `bearing` from `origin`, if they have stayed put."""
        covariances = self._covariances[:_COUNT] + SWAY * (time - self.time) * _PLACE
        innovation, total, _ = _innovations(self._states[:_COUNT], covariances, origin, bearing)
        total += variance
        densities = np.exp(-0.5 * innovation**2 / total) / np.sqrt(math.tau * total)
        return float(self._weights[:_COUNT] @ densities) / self._standing


def _places(states: np.ndarray) -> np.ndarray:
    return states.view(complex)[:, 0]


def _innovations(
    states: np.ndarray, covariances: np.ndarray, origin: complex, bearing: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each filter's innovation, its variance, and its covariance with the state."""
    offsets = _places(states) - origin
    gradient = (1j * offsets / (np.abs(offsets) ** 2 + 1e-4)).view(float).reshape(-1, 2)
    cross = (covariances[:, :, :2] @ gradient[:, :, None])[:, :, 0]
    variance = (cross[:, :2] * gradient).sum(1) + BEARING_STD**2
    return wrap(bearing - np.angle(offsets)), variance, cross
