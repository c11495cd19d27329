"""Tilted boards, talkers overhead and solid heads. Angles here are degrees."""

import numpy as np
import pytest
from rooms import CROSS, recording, ring
from scipy.spatial.transform import Rotation

from ssl_bnp import Localizer, localize
from ssl_bnp.angles import unit_vectors
from ssl_bnp.arrays.mounting import mounting
from ssl_bnp.evidence import Candidate
from ssl_bnp.methods.steered.unlevelling import Unlevelling
from ssl_bnp.simulation.acoustics import render
from ssl_bnp.simulation.bodies import RigidSphere
from ssl_bnp.simulation.speech import load_voice

RATE = 16000


def tilted(degrees):
    return Rotation.from_euler("y", degrees, degrees=True).apply(ring(6))


def found(audio, microphones):
    """Each talker's azimuth and elevation, by a stream and by a clip."""
    for result in Localizer(microphones, RATE).push(audio)[-1], localize(audio, RATE, microphones):
        yield sorted(np.degrees([s.azimuth, s.elevation]).tolist() for s in result.speakers)


@pytest.mark.parametrize("tilt", [-60, -30, 30, 45, 60, 80, 87, 90])
def test_a_tilted_board_reports_each_talker_in_front_once(tilt):
    audio = recording(tilted(tilt), [-40, 20], elevations=[10, 10], seconds=3, rt60=0.3)
    for talkers in found(audio, tilted(tilt)):
        assert [azimuth for azimuth, _ in talkers] == pytest.approx([-40, 20], abs=6)
        assert [elevation for _, elevation in talkers] == pytest.approx([10, 10], abs=12)


@pytest.mark.parametrize("azimuth", [135, 180, -120])
def test_a_gently_tilted_board_also_hears_those_behind_it(azimuth):
    for talkers in found(recording(tilted(30), [azimuth], rt60=0.3), tilted(30)):
        ((heard, elevation),) = talkers
        assert ((heard - azimuth + 180) % 360 - 180, elevation) == pytest.approx((0, 0), abs=10)


def test_a_talker_between_a_tilted_boards_two_sides_stays_on_one():
    board, unlevel = mounting(tilted(30)), Unlevelling()
    candidates = [Candidate(np.radians(azimuth), 0.02, 0.9, 1, np.radians(30), 0.05) for azimuth in (104, 108, 103)]
    assert len({board.side(unit_vectors(each.azimuth, each.elevation)) > 0 for each in candidates}) == 2
    assert np.ptp([np.degrees(unlevel(board, each).elevation) for each in candidates]) < 5


@pytest.mark.parametrize("microphones", [np.array(CROSS), ring(8)], ids=["4", "8"])
@pytest.mark.parametrize("elevation", [74, 82, 89])
def test_a_talker_overhead_is_one_talker_up_there(microphones, elevation):
    for talkers in found(recording(microphones, [60], elevations=[elevation], seconds=4, rt60=0.3), microphones):
        assert [heard for _, heard in talkers] == pytest.approx([elevation], abs=8)


def test_microphones_in_a_solid_head_find_talkers_all_round():
    head = 0.065 * unit_vectors(np.radians([40, -40, 135, -135]), np.radians([45, 45, 15, 15]))
    sphere, rng = RigidSphere(head, RATE, 256), np.random.default_rng(0)
    audio = 0.03 * rng.standard_normal((4, 3 * RATE))
    for voice, azimuth in (("john", -150), ("cori", 10), ("ljspeech", 100)):
        responses = sphere.responses(unit_vectors(np.radians([azimuth])), np.ones(1), np.array([0.004]))
        audio += render(load_voice(voice, RATE)[: 3 * RATE], responses)
    for talkers in found(audio.T, head):
        assert [azimuth for azimuth, _ in talkers] == pytest.approx([-150, 10, 100], abs=10)


TETRAHEDRON = 0.03 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


@pytest.mark.parametrize("dead", range(4))
def test_a_solid_array_that_is_left_with_a_steep_plane_reports_no_mirror_image(dead):
    audio = recording(TETRAHEDRON, [150]) * (np.arange(4) != dead)
    assert list(found(audio, TETRAHEDRON)) == [[], []]


@pytest.mark.parametrize("tilt", [30, 86])
def test_a_tilted_board_goes_on_without_a_microphone(tilt):
    for talkers in found(recording(tilted(tilt), [40]) * (np.arange(6) != 2), tilted(tilt)):
        assert [azimuth for azimuth, _ in talkers] == pytest.approx([40], abs=6)


@pytest.mark.parametrize("error", [-1e-4, 0, 1e-4])
def test_a_line_along_x_faces_left_whatever_its_small_errors(error):
    line = np.array([[-0.05, 0, 0], [0, 0, 0], [0.05, error, 0]])
    assert mounting(line).normal == pytest.approx([0, 1, 0], abs=0.01)


@pytest.mark.parametrize("elevation", [50, 54, 58, 62, 86])
def test_a_raised_talker_is_one_in_all_the_parts_of_a_long_clip(elevation):
    assert localize(recording(CROSS, [10], elevations=[elevation], seconds=13, rt60=0.4), RATE, CROSS).count == 1
