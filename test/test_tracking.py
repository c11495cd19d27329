"""The tracker alone, on made-up candidates. Angles here are degrees."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ssl_bnp.evidence import Candidate
from ssl_bnp.tracking.tracker import Tracker

STEP = 0.064


def candidate(azimuth, confidence=0.99, elevation=np.nan):
    return Candidate(np.radians(azimuth), np.radians(2), confidence, 1.0, np.radians(elevation), 0.1)


def follow(candidates_at, seconds, tracker=None):
    """The azimuth of each id, after each step."""
    tracker = tracker or Tracker(0.5, 30, 1)
    return [
        {s.id: np.degrees(s.azimuth) for s in tracker.update(time, candidates_at(time))}
        for time in np.arange(STEP, seconds, STEP)
    ]


def test_a_walker_is_not_trailed_and_is_found_again_after_a_pause():
    noise = np.random.default_rng(0).normal
    tracks = follow(lambda t: [] if 3 < t < 3.9 else [candidate(25 * t - 80 + noise(0, 2))], 7)
    errors = [each[1] - (25 * STEP * number - 80) for number, each in enumerate(tracks, 1)]
    assert list(tracks[-1]) == [1]
    assert abs(np.mean(errors[70:])) < 1.5


def test_a_walker_and_a_stander_keep_their_ids_as_one_passes_the_other():
    def heard(time):
        walker = 20 * time - 60
        return [candidate(walker / 2)] if abs(walker) < 12 else [candidate(walker), candidate(0)]

    assert follow(heard, 6)[-1] == pytest.approx({1: 59, 2: 0}, abs=3)


def test_a_talker_who_fades_toward_a_neighbour_is_not_kept_speaking():
    def heard(time):
        fading = [candidate(56 - 25 * max(time - 2.5, 0))] if time < 3 else []
        return [*fading, candidate(28)]

    tracker = Tracker(0.5, 30, 1)
    follow(heard, 3.4, tracker)
    assert [s.id for s in tracker.update(3.456, heard(3.456)) if s.speaking] == [2]


def test_a_stray_last_word_does_not_set_a_seated_talker_adrift():
    tracks = follow(lambda t: [candidate(40 + 40 * max(t - 2.8, 0))] * bool(t < 3), 8)
    assert tracks[-1] == pytest.approx({1: 40}, abs=8)


def test_a_doubtful_blip_makes_no_talker_but_lasting_doubt_does():
    assert follow(lambda t: [candidate(10, 0.7)] * bool(t < 0.1), 1)[-1] == {}
    assert list(follow(lambda t: [candidate(10, 0.7)], 1)[-1]) == [1]
    assert follow(lambda t: [candidate(10, 0.7)], 1, Tracker(0.8, 30, 1))[-1] == {}


def test_a_doubtful_echo_that_no_new_bins_support_makes_no_talker():
    echo = Candidate(1.0, np.radians(4), 0.8, 0.0, step_std=np.radians(20))
    assert follow(lambda t: [echo], 1)[-1] == {}


def test_a_neighbour_does_not_take_a_silent_talkers_id():
    tracks = follow(lambda t: [candidate(170)] if t < 2 else [candidate(-165)] * bool(t > 20), 21)
    assert tracks[-1] == pytest.approx({1: 170, 2: -165}, abs=0.5)


def test_a_newcomer_does_not_take_the_id_of_somebody_who_briefly_spoke_and_sat_still():
    noise = np.random.default_rng(0).normal
    tracks = follow(lambda t: [candidate(noise(0, 2))] if t < 1.2 else [candidate(33)] * bool(t > 3.2), 4)
    assert tracks[-1] == pytest.approx({1: 0, 2: 33}, abs=5)


def test_a_tilt_of_the_array_moves_a_silent_talker_in_elevation():
    tracker = Tracker(0.5, 30, 1)
    follow(lambda t: [candidate(0, elevation=10)], 1, tracker)
    tracker.turn(Rotation.from_euler("y", -25, degrees=True).as_matrix())
    (speaker,) = tracker.update(2, [])
    assert np.degrees([speaker.azimuth, speaker.elevation]) == pytest.approx([0, 35], abs=0.1)
