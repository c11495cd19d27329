"""Which directions an array can tell apart, and which it reports of those that it cannot.

A plane of microphones hears a direction and its mirror image alike, and a line hears only the angle to its axis.

| Array | Reported |
|---|---|
| A line | Level, and in front |
| A plane that is tilted by less than `STEEP` | Whichever image is nearer to the height of people's mouths |
| A steeper plane | The image in front |
"""

import math
from dataclasses import dataclass

import numpy as np

from ssl_bnp.arrays.geometry import THIN, principal_axes
from ssl_bnp.errors import InputError

STEEP = math.radians(50)
_USUAL_HEIGHT = math.sin(math.radians(7))  # of the direction to a mouth
_UP = np.array([0.0, 0.0, 1.0])


def _is_vertical_line(microphones: np.ndarray) -> bool:
    centred = microphones - microphones.mean(0)
    return bool(np.linalg.norm(centred[:, :2], 2) < THIN * np.linalg.norm(centred, 2))


@dataclass(frozen=True, eq=False)
class Mounting:
    """Directions are sought in the levelled frame: a gently tilted plane lies flat in it, and others as they are."""

    dimensions: int  # 1 for a line, 2 for a plane, 3 for a solid
    normal: np.ndarray  # toward the side on which directions are sought; zero for a solid
    axes: np.ndarray  # (dimensions, 3), the array's own, in the levelled frame
    levelling: np.ndarray  # (3, 3), from the array's frame to the levelled one

    @property
    def is_tilted(self) -> bool:
        return bool(self.levelling[2, 2] < 1)

    @property
    def faces_front(self) -> bool:
        """Whether it takes behind for in front."""
        return self.dimensions < 3 and self.normal[2] < 1

    def complete(self, along: np.ndarray) -> np.ndarray:
        """Directions (3, count) from their parts `along` the array, which are all that the delays show."""
        if self.dimensions == 3:
            return along
        across = np.sqrt(np.maximum(1 - np.add.reduce(along * along), 0))
        return along + self.normal[:, None].astype(along.dtype) * across

    def sought(self, direction: np.ndarray) -> np.ndarray:
        """Where the search finds a unit vector of the array's frame."""
        return self.complete(self.axes.T @ self.axes @ self.levelling @ direction[:, None])[:, 0]

    def side(self, found: np.ndarray) -> float:
        """Positive if a direction that was `found` is nearer to the usual height than its mirror image."""
        return _USUAL_HEIGHT - float(self.levelling[:2, 2] @ found[:2])

    def unlevelled(self, found: np.ndarray, side: float) -> np.ndarray:
        """In the array's frame, on the `side` of a tilted plane whose sign is given."""
        return self.levelling.T @ (found * [1, 1, math.copysign(1, side)])

    def reported(self, direction: np.ndarray) -> np.ndarray:
        """What a perfect search would report for a unit vector, in the array's frame."""
        found = self.sought(direction)
        return self.unlevelled(found, self.side(found))


def mounting(microphones: np.ndarray) -> Mounting:
    if _is_vertical_line(microphones):
        raise InputError("the microphones lie on a vertical line, which cannot tell azimuth; lay the array level")
    centred = microphones - microphones.mean(0)
    _, extents, axes = np.linalg.svd(centred)
    dimensions = principal_axes(microphones).shape[1]
    if dimensions == 3:
        return Mounting(3, np.zeros(3), np.eye(3), np.eye(3))
    if dimensions == 1:
        normal = _toward_front(np.cross(axes[0], _UP))
        return Mounting(1, normal, np.cross(_UP, normal)[None], np.eye(3))
    normal = axes[2] * math.copysign(1, axes[2, 2])
    # A ring has no longest axis, so a microphone's serves: the grid then turns with the array.
    first = (
        axes[0]
        if extents[1] < 0.95 * extents[0]
        else next(p for p in centred if p @ p > 0.1 * extents[0] ** 2 / len(centred))
    )
    levelling = np.eye(3)
    if normal[2] < math.cos(STEEP):
        normal = _toward_front(normal)
    else:
        if normal[2] < math.cos(THIN):
            turn = np.cross(np.eye(3), np.cross(normal, _UP))
            levelling = np.eye(3) + turn + turn @ turn / (1 + normal[2])  # Rodrigues' formula
        normal = _UP
    second = np.cross(normal, levelling @ first)
    second /= np.linalg.norm(second)
    return Mounting(2, normal, np.array([np.cross(second, normal), second]), levelling)


def can_stand_in(part: np.ndarray, microphones: np.ndarray) -> bool:
    """Whether a `part` of `microphones` puts talkers where they all would, and not at mirror images."""
    if len(part) < 2 or _is_vertical_line(part):
        return False
    left, whole = mounting(part), mounting(microphones)
    if whole.dimensions == 3:
        return not left.faces_front
    if left.dimensions == 1 and np.ptp(part[:, 2]) > 2 * THIN * np.linalg.norm(np.ptp(part, axis=0)):
        return whole.dimensions == 1  # a sloping line takes height for azimuth
    return bool(left.normal @ whole.normal > 0.5)


def _toward_front(normal: np.ndarray) -> np.ndarray:
    """The unit vector of the side toward +x. If it faces sideways: of the upper side, or else of that toward +y."""
    x, y, z = normal = normal / np.linalg.norm(normal)
    return normal * math.copysign(1, x if abs(x) > 0.3 else z if abs(z) > 0.3 else y)
