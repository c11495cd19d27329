"""A talker's direction and distance as a point in the fixed frame, with its errors to first order. Needs no ROS."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ssl_bnp.io.transforms import Transform
from ssl_bnp.results import Speaker

_STEEPEST = math.cos(math.radians(80))  # nearly overhead, a distance along the floor says nothing of the range


class Place(NamedTuple):
    speaker: Speaker
    range: float  # m from the array, in a straight line
    position: np.ndarray  # (3,)
    covariance: np.ndarray  # (2, 2), of x and y
    height_std: float  # NaN where the elevation is


def places_of(speakers: Sequence[Speaker], pose: Transform) -> list[Place]:
    """Of those whose distance is known."""
    places = []
    for speaker in speakers:
        if math.isnan(speaker.distance):
            continue
        direction = np.array(pose.rotate(speaker.direction))
        level = math.hypot(*direction[:2])
        if level < _STEEPEST:
            continue
        reach, (x, y) = speaker.distance / level, direction[:2] / level
        along = speaker.distance_std * np.array([x, y])
        across = reach * math.hypot(*speaker.direction[:2]) * speaker.azimuth_std * np.array([-y, x])
        height_std = math.hypot(speaker.distance_std * direction[2], reach * speaker.elevation_std) / level
        covariance = np.outer(along, along) + np.outer(across, across)
        places.append(Place(speaker, reach, pose.position + reach * direction, covariance, height_std))
    return places
