"""An array's channel order, rotation and mirroring, from a talker in front of it and then to its left."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ssl_bnp.angles import wrap
from ssl_bnp.arrays.geometry import MicArray, distances
from ssl_bnp.diagnosis.waves import Wave, dimensions, tolerance
from ssl_bnp.errors import InputError

# How far people are from standing at a right angle, and from speaking at one height twice.
_SKEW, _STRETCH = math.radians(12), 0.1
_MOST_SKEW = math.radians(35)
_SCALES = (0.3, 1.35)  # of the delays, over a level talker's
_REORDERING = 4.0  # what another order must fit better by, in squared standard errors


@dataclass(frozen=True)
class Calibration:
    """The stated positions, mirrored in y if need be and then turned about z, with their true channels."""

    array: MicArray
    rotation: float  # counter-clockwise
    mirrored: bool
    reordered: bool
    skew: float  # by which the two talkers were off a right angle
    miss: float  # m, the worst of the leads


@dataclass(frozen=True)
class _Layout:
    order: np.ndarray  # for each stated microphone, the row of the leads that it has
    mirrored: bool
    rotation: float
    skew: float
    waves: tuple[Wave, Wave]
    cost: float


def calibrate(array: MicArray, front: np.ndarray, left: np.ndarray) -> Calibration:
    """`front` and `left` are the leads of the array's channels. Raises `InputError` if nothing fits them."""
    leads = np.stack([front, left], axis=1)
    microphones = array.microphones
    if np.linalg.norm(front - left) < 0.3 * np.linalg.norm(leads):
        raise InputError("both takes came from one direction; speak from the front, and then from the left")
    if dimensions(microphones[:, :2]) == 0:
        raise InputError("a vertical line of microphones cannot tell front from left")
    layouts = [_layout(microphones, leads, order) for order in _orders(microphones, leads)]
    # A symmetric array has several accounts of one layout; the smallest turn is the easiest to believe.
    best = min(layouts, key=lambda layout: layout.cost + 1e-3 * (abs(layout.rotation) + 4 * layout.mirrored))
    _check(best, microphones)
    cos, sin = math.cos(best.rotation), math.sin(best.rotation)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    positions = microphones * [1, -1 if best.mirrored else 1, 1] @ turn.T
    channels = tuple(array.channels[row] for row in best.order)
    return Calibration(
        replace(array, microphones=positions, channels=channels),
        best.rotation,
        best.mirrored,
        channels != array.channels,
        best.skew,
        max(wave.miss for wave in best.waves),
    )


def _orders(microphones: np.ndarray, leads: np.ndarray) -> Iterator[np.ndarray]:
    """The two leads of a channel are about its x and y, so each pose of the array suggests an order."""
    centred = microphones - microphones.mean(axis=0)
    offsets = centred[:, 0] + 1j * centred[:, 1]
    stated = np.arange(len(offsets))
    orders = {tuple(stated)}
    for angle in np.radians(np.arange(0, 360, 5)):
        for posed in (offsets * np.exp(1j * angle), offsets.conj() * np.exp(1j * angle)):
            expected = np.stack([posed.real, posed.imag], axis=1)
            expected *= np.linalg.norm(leads) / np.linalg.norm(expected)
            # The second pass takes the talkers where they were, not where they were asked to be.
            for _ in range(2):
                costs = ((expected[:, None] - leads) ** 2).sum(axis=2)
                order = linear_sum_assignment(costs - 1e-9 * np.eye(len(stated)))[1]
                orders.add(tuple(order))
                expected = leads[order] - np.stack([Wave.fit(microphones, e).misses for e in leads[order].T], 1)
    return map(np.array, sorted(orders))


def _layout(microphones: np.ndarray, leads: np.ndarray, order: np.ndarray) -> _Layout:
    front, left = (Wave.fit(microphones, each) for each in leads[order].T)
    cost = float(((front.misses**2).sum() + (left.misses**2).sum()) / (tolerance(microphones) / 3) ** 2)
    cost += _REORDERING * bool((order != np.arange(len(order))).any())
    if dimensions(microphones[:, :2]) == 1:
        # A line goes along y, whichever way it was stated.
        along = np.linalg.svd(microphones[:, :2] - microphones[:, :2].mean(axis=0))[2][0]
        along *= np.sign(along @ left.toward[:2]) or 1
        skew = math.atan2(along @ front.toward[:2], along @ left.toward[:2])
        return _Layout(order, False, wrap(math.pi / 2 - math.atan2(along[1], along[0])), skew, (front, left), cost)
    between = wrap(left.azimuth - front.azimuth)
    mirrored, skew = between < 0, abs(between) - math.pi / 2
    rotation = wrap((front.azimuth if mirrored else -front.azimuth) - skew / 2)
    stretch = math.log((front.scale + 1e-9) / (left.scale + 1e-9))
    # A solid array shows the talkers' height, and they were asked to be level.
    height = (front.toward[2] ** 2 + left.toward[2] ** 2) / 0.4**2
    cost += (skew / _SKEW) ** 2 + (stretch / _STRETCH) ** 2 + height
    return _Layout(order, mirrored, rotation, skew, (front, left), cost)


def _check(layout: _Layout, microphones: np.ndarray) -> None:
    front, left = layout.waves
    is_line = dimensions(microphones[:, :2]) == 1
    miss = max(front.miss, left.miss)
    if miss > tolerance(microphones) * max(1, left.scale):
        raise InputError(
            f"no order of the channels fits these positions (the best is {1000 * miss:.0f} mm off): "
            "check that this is the right array and not tilted or upright, and try again in a quieter place"
        )
    if is_line and abs(layout.skew) > _MOST_SKEW:
        raise InputError("a line of microphones must lie across the robot, square to the talker in front")
    for side, wave in (("left", left), ("front", front))[: 1 if is_line else 2]:
        if not _SCALES[0] < wave.scale < _SCALES[1]:
            raise InputError(
                f"the delays from the {side} are {wave.scale:.1f} times those of a level talker: check the "
                "array's size, and that it is not tilted or upright, and speak level with it"
            )
    if abs(layout.skew) > _MOST_SKEW:
        degrees = 90 + math.degrees(layout.skew)
        raise InputError(f"the two takes were {degrees:.0f} degrees apart, not 90; try again")
    _check_stacked(layout, microphones)


def _check_stacked(layout: _Layout, microphones: np.ndarray) -> None:
    """Level talkers cannot tell apart two microphones of which one is above the other."""
    moved = layout.order != np.arange(len(microphones))
    stacked = (distances(microphones[:, :2]) < tolerance(microphones) / 2).sum(axis=1) > 1
    if dimensions(microphones) > dimensions(microphones[:, :2]) and (moved & stacked).any():
        raise InputError(
            "the channels are in another order, but some microphones lie above others, which speech from the "
            "front and the left cannot tell apart: find their channels by tapping each"
        )
