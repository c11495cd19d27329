"""Where a scene's array is at each moment, and which way it faces."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

ROOM_FRAME = "odom"  # the room's name in TF, when the array moves

_STRAIGHT_TURN = 5  # degrees over which an arc is taken for a straight line


class Pose(NamedTuple):
    """The array's frame in the room's, as `Localizer.push` takes it."""

    position: np.ndarray
    orientation: Rotation

    def place(self, points: np.ndarray) -> np.ndarray:
        """`points` of the array's frame, in the room."""
        return np.asarray(points @ self.orientation.as_matrix().T + self.position)


def interpolate(stops: np.ndarray, time: ArrayLike) -> np.ndarray:
    """The values at `time`, from rows of a time and its values. The first and the last row hold."""
    return np.stack([np.interp(np.asarray(time), stops[:, 0], column) for column in stops[:, 1:].T], axis=-1)


@dataclass(frozen=True, eq=False)
class Route:
    """Each value changes at an even rate from one stop to the next."""

    stops: np.ndarray  # rows of time, x, y and z, and roll, pitch and yaw in degrees

    @cached_property
    def legs(self) -> tuple[np.ndarray, np.ndarray]:
        """The metres driven and the degrees turned from each stop to the next."""
        changes = np.diff(self.stops, axis=0)
        return np.linalg.norm(changes[:, 1:4], axis=1), np.linalg.norm(changes[:, 4:], axis=1)

    @cached_property
    def moves(self) -> bool:
        return bool(np.any(self.legs))

    def pose_at(self, time: float) -> Pose:
        values = interpolate(self.stops, time)
        return Pose(values[:3], Rotation.from_euler("xyz", values[3:], degrees=True))

    def trace(self, point: ArrayLike, times: np.ndarray) -> np.ndarray:
        """Where a `point` of the array's frame is in the room, shape (times, 3)."""
        values = interpolate(self.stops, times)
        turned = Rotation.from_euler("xyz", values[:, 3:], degrees=True).apply(np.array(point, float))
        return np.asarray(values[:, :3] + turned)

    @cached_property
    def corners(self) -> np.ndarray:
        """Times between which every point of the array's frame moves straight."""
        times, pieces = self.stops[:, 0], np.ceil(self.legs[1] / _STRAIGHT_TURN).clip(1)
        ends = np.r_[0, np.cumsum(pieces)]
        return np.asarray(np.interp(np.arange(ends[-1] + 1), ends, times))

    def moving_spans(self) -> np.ndarray:
        """(start, end) rows, in seconds, in which the array drives or turns."""
        moving = np.any(self.legs, axis=0)
        return self.stops[np.flatnonzero(np.diff(np.r_[False, moving, False])), 0].reshape(-1, 2)

    def milestones(self, metres: float, degrees: float) -> np.ndarray:
        """The times at which the array has driven or turned so much more, from its first stop on."""
        progress = np.r_[0, np.cumsum(self.legs[0] / metres + self.legs[1] / degrees)]
        return np.asarray(np.interp(np.arange(int(progress[-1]) + 1), progress, self.stops[:, 0]))
