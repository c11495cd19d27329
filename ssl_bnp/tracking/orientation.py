"""How the array lies, and the sectors around it that hold no talker."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssl_bnp.errors import InputError


def rotation_matrix(orientation: Any) -> np.ndarray:
    """From a SciPy `Rotation`, a 3 by 3 matrix or a quaternion (x, y, z, w)."""
    from scipy.spatial.transform import Rotation  # slow to import, and most arrays never turn

    try:
        values = np.array(orientation.as_matrix() if isinstance(orientation, Rotation) else orientation, float)
        if values.shape == (4,):
            values = Rotation.from_quat(values).as_matrix()
        if values.shape == (3, 3) and np.abs(values @ values.T - np.eye(3)).max() < 0.02 < np.linalg.det(values):
            return values
    except (TypeError, ValueError):
        pass
    raise InputError("orientation must be one SciPy Rotation, a 3 by 3 rotation matrix or a quaternion (x, y, z, w)")


def twist(rotation: np.ndarray) -> float:
    """The part of `rotation` that turns about z, counter-clockwise."""
    return math.atan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])


class Sectors:
    """Pairs of azimuths, each running counter-clockwise from its first to its second."""

    def __init__(self, sectors: Sequence[tuple[float, float]]) -> None:
        try:
            self._sectors = [(float(start), float(end)) for start, end in sectors]
        except (TypeError, ValueError):
            raise InputError("ignored_sectors must be pairs of azimuths: (from, to)") from None
        if not all(abs(edge) <= math.tau + 1e-6 for sector in self._sectors for edge in sector):
            raise InputError("ignored_sectors must lie within one turn either way; are they in degrees, not radians?")

    def __contains__(self, azimuth: float) -> bool:
        return any(
            (azimuth - start) % math.tau <= (end - start) % math.tau or end - start > math.tau - 1e-6
            for start, end in self._sectors
        )
