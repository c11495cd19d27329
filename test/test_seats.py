import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ssl_bnp import Result, Speaker, Turn, Voice
from ssl_bnp.cli.seats import Seats
from ssl_bnp.io.transforms import Transform


def result(track, degrees, seconds=5.0, elevation=math.nan, distance=math.nan, others=()):
    """One that lists the track, with a turn and a voice of it."""
    speaker = Speaker(track, True, math.radians(degrees), 0.03, math.radians(elevation), 0.1, 0.9, 0, distance)
    turn = Turn(speaker, 0.0, seconds, speaker.azimuth, 0, speaker.elevation, 0.9)
    voice = Voice(track, 0.0, np.zeros(1, np.float32))
    return Result(0.0, (speaker, *others), turns_begun=(turn,), turns_ended=(turn,), voices=(voice,))


def numbers(*results, poses=()):
    seats, found = Seats(), []
    for each, pose in zip(results, poses or [None] * len(results)):
        new = seats.renumber(each, pose)
        found += {part[0].id for part in (new.speakers, new.turns_begun, new.turns_ended, new.voices) if part}
    return found


def pose(x, y, degrees):
    return Transform((x, y, 0.0), tuple(Rotation.from_euler("z", degrees, degrees=True).as_quat()))


def test_a_seat_is_taken_again_and_its_neighbour_is_somebody_else():
    assert numbers(result(1, 175), result(2, -175), result(3, 160), result(4, 40), result(5, -178)) == [1, 1, 2, 3, 1]


def test_the_seat_of_somebody_who_is_still_listed_is_not_free():
    assert numbers(result(1, 0), result(2, 10, others=result(1, 0).speakers)) == [1, 2]


def test_a_long_talker_outweighs_a_slightly_nearer_echo():
    assert numbers(result(1, 0), result(2, 16, 0.2, others=result(1, 0).speakers), result(3, 9)) == [1, 2, 1]


def test_overhead_the_azimuth_means_little():
    assert numbers(result(1, 0, elevation=85), result(2, 170, elevation=84)) == [1, 1]


def test_a_fault_empties_no_seat_to_return_to():
    assert numbers(result(1, 0), Result(0.0, (), fault="miswired"), result(2, 0)) == [1, 2]


@pytest.mark.parametrize(
    ("distance", "later", "degrees", "number"),
    [
        (math.nan, pose(1, 1, 90), -60, 1),
        (math.nan, pose(1, 1, 90), 0, 2),
        (math.nan, pose(1, 3, 30), 0, 2),
        (2.0, pose(1 + math.sqrt(3), 0, 0), 90, 1),
        (2.0, pose(1 + math.sqrt(3), 0, 0), 30, 2),
    ],
)
def test_seats_stay_put_in_the_world(distance, later, degrees, number):
    heard = result(1, 0, distance=distance), result(2, degrees)
    assert numbers(*heard, poses=(pose(1, 1, 30), later)) == [1, number]
