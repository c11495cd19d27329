"""The array's motion from step to step, out of the poses that the caller gives, and without their jumps.

A frame such as `map` jumps when the robot corrects its estimate. A change of pose counts as a jump if

    change > slack + last speed dt + acceleration dt^2 / 2

and the array is then taken to have gone on as before. Talkers are placed in a frame that leaves the jumps out.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssl_bnp.errors import InputError
from ssl_bnp.tracking.orientation import rotation_matrix, twist

Vector = tuple[float, float, float]
Matrix = list[list[float]]

_SLOWEST_UPDATE = 0.5  # s; a pose that is repeated for less time is stale, and not at rest
_FURTHEST = 1e8  # m; beyond any frame on Earth


@dataclass(frozen=True)
class Limits:
    """What a robot can do, in metres or in radians."""

    slack: float
    speed: float
    acceleration: float


DRIVING = Limits(slack=0.1, speed=3.0, acceleration=4.0)
TURNING = Limits(slack=math.radians(5), speed=math.radians(360), acceleration=math.radians(2000))


@dataclass(frozen=True)
class Pose:
    """The array in a frame that never jumps, with z up."""

    origin: complex  # on the floor, x + iy
    axes: Matrix  # as given
    correction: complex  # turns the given frame about z into this one

    def on_floor(self, direction: Vector) -> complex:
        """The level part of a direction in the array's frame."""
        (a, b, c), (d, e, f), _ = self.axes
        x, y, z = direction
        return self.correction * complex(a * x + b * y + c * z, d * x + e * y + f * z)


@dataclass(frozen=True)
class Move:
    """What the array did during one step."""

    rotation: Matrix | None = None  # takes directions from its last frame to its new one
    translation: Vector | None = None  # in its new frame
    turn: float = 0.0  # about its own z
    jump: Matrix | None = None  # a rotation too sudden to be believed


STILL = Move()


class _JumpTest:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._speed = limits, 0.0
        self._given = self._changed = -math.inf
        self.seconds = 0.0  # that the last change took

    def is_jump(self, time: float, change: float, two_changes: float = 0.0) -> bool:
        """Call at each step for which a pose was given, with its distances from the last two that differed."""
        moving = time - self._changed <= _SLOWEST_UPDATE
        seconds = time - (self._changed if moving else self._given)
        self._given = time
        if not change:
            return False
        limits, went_on = self._limits, moving and two_changes > change
        speed = self._speed if went_on else 0.0
        self._changed, self._speed, self.seconds = time, min(change / seconds, limits.speed), seconds
        return change > limits.slack + seconds * min(speed + limits.acceleration * seconds / 2, limits.speed)


class Odometry:
    def __init__(self) -> None:
        self.pose: Pose | None = None  # until a position is given
        self._new_axes: np.ndarray | None = None
        self._new_position: Vector | None = None
        self._axes: Matrix = np.eye(3).tolist()
        self._earlier_axes: Matrix | None = None
        self._position: Vector | None = None
        self._earlier_position = (0.0, 0.0, 0.0)
        self._turning, self._driving = _JumpTest(TURNING), _JumpTest(DRIVING)
        self._origin = self._velocity = 0j
        self._correction, self._moved_at = 1 + 0j, -math.inf

    def give(self, orientation: Any, position: Any) -> None:
        """Either may be None, and then holds. If one is refused, neither is taken."""
        axes = self._new_axes if orientation is None else rotation_matrix(orientation)
        self._new_position = self._new_position if position is None else _point(position)
        self._new_axes = axes

    def step(self, time: float) -> Move:
        if self._new_axes is None and self._new_position is None:
            return STILL
        rotation, turn, jump = self._rotate(time)
        translation = self._translate(time)
        if self._position is not None:
            self.pose = Pose(self._origin, self._axes, self._correction)
        return Move(rotation, translation, turn, jump)

    def _rotate(self, time: float) -> tuple[Matrix | None, float, Matrix | None]:
        axes, self._new_axes = self._new_axes, None
        if axes is None:
            return None, 0.0, None
        now, last, earlier = axes.tolist(), self._axes, self._earlier_axes
        if earlier is None or now == last:
            self._turning.is_jump(time, 0.0)
            if earlier is None:
                self._axes = self._earlier_axes = now
                self._correction = cmath.rect(1, -twist(axes))
            return None, 0.0, None
        self._earlier_axes, self._axes = last, now
        rotation = axes.T.dot(last)
        if self._turning.is_jump(time, _angle_between(now, last), _angle_between(now, earlier)):
            self._correction *= cmath.rect(1, twist(np.dot(last, axes.T)))
            return None, 0.0, rotation.tolist()
        return rotation.tolist(), -twist(rotation), None

    def _translate(self, time: float) -> Vector | None:
        now, last, self._new_position = self._new_position, self._position, None
        if now is None:
            return None
        self._position = now
        if last is None or now == last:
            self._driving.is_jump(time, 0.0)
            return None
        jumped = self._driving.is_jump(time, math.dist(now, last), math.dist(now, self._earlier_position))
        self._earlier_position = last
        seconds = self._driving.seconds
        if jumped:
            level, up = self._velocity * seconds * (time - self._moved_at <= _SLOWEST_UPDATE), 0.0
        else:
            level, up = self._correction * complex(now[0] - last[0], now[1] - last[1]), now[2] - last[2]
            self._velocity, self._moved_at = level / seconds, time
        self._origin += level
        level /= self._correction
        x, y, z = (level.real * a + level.imag * b + up * c for a, b, c in zip(*self._axes))
        return x, y, z


def _angle_between(one: Matrix, other: Matrix) -> float:
    chord = math.hypot(*map(math.dist, one, other))
    return 2 * math.asin(min(chord / math.sqrt(8), 1.0))


def _point(position: Any) -> Vector:
    try:
        x, y, z = np.asarray(position, float).tolist()
        if abs(x) + abs(y) + abs(z) < _FURTHEST:
            return x, y, z
    except (TypeError, ValueError):
        pass
    raise InputError(f"position must be three finite numbers (x, y, z) in metres, not {position!r:.60}")
