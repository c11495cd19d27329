"""An array that travels: ids, distances, and poses that jump. Angles are degrees; places are x + iy in metres."""

import numpy as np
import pytest
from candidates import candidate, last, level_pose, updates
from rooms import CROSS
from scipy.spatial.transform import Rotation

from ssl_bnp import InputError, Localizer
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.simulation.speech import load_voice

PEOPLE = [1.2 + 1.6j, 3 - 1.8j, 5 + 2j]


def path(time):
    x = np.interp(time, [3, 18], [0, 6])
    return complex(x, 0.3 * np.sin(1.3 * x))


def heading(time):
    return 40 * np.sin(path(time).real)


def pose(time):
    return level_pose(path(time), heading(time))


def hearing(place_at, seed=0, path=path, heading=heading):
    """Candidates with noise, and with a bias that changes as the array travels."""
    random = np.random.default_rng(seed)
    phase = random.uniform(0, 7)

    def heard(time):
        if (place := place_at(time)) is None:
            return []
        error = random.normal(0, 2.5) + 3 * np.sin(4 * path(time).real + phase)
        return [candidate(np.angle(place - path(time), deg=True) - heading(time) + error, step_std=2.5)]

    return heard


def in_turn(time):
    return PEOPLE[int(time / 2.5) % 3] if time % 2.5 < 2.2 else None


def assert_all_are_placed(speakers, time):
    assert sorted(s.id for s in speakers) == [1, 2, 3]
    for speaker in speakers:
        offset = PEOPLE[speaker.id - 1] - path(time)
        assert speaker.distance == pytest.approx(abs(offset), abs=2.5 * speaker.distance_std)
        assert speaker.distance_std < 0.25 * abs(offset)
        assert abs(np.angle(offset * np.exp(-1j * (speaker.azimuth + np.radians(heading(time)))), deg=True)) < 10


@pytest.mark.parametrize("seed", range(4))
def test_people_keep_their_ids_and_get_distances_as_the_robot_drives_past(seed):
    told = updates(hearing(in_turn, seed), 22, pose)
    assert all(np.isnan(s.distance) for time, update in told.items() if time < 4 for s in update.speakers)
    assert_all_are_placed(told[max(told)].speakers, 22)


def test_neither_the_fixed_frame_nor_a_tilted_mounting_changes_the_distance():
    mounting = Rotation.from_euler("xy", [20, -30], degrees=True)
    frame = Rotation.from_euler("z", 130, degrees=True)

    def tilted(time):
        orientation, position = pose(time)
        return frame * orientation * mounting, frame.apply(position) + np.array([4e5, 5e6, 30])

    def heard(time):
        offset = PEOPLE[1] - path(time)
        x, y, z = (pose(time)[0] * mounting).inv().apply([offset.real, offset.imag, 1.2])
        return [candidate(np.degrees(np.arctan2(y, x)), elevation=np.degrees(np.arctan2(z, np.hypot(x, y))))]

    (speaker,) = last(heard, 14, tilted)
    assert speaker.distance == pytest.approx(abs(PEOPLE[1] - path(14)), rel=0.05)


@pytest.mark.parametrize("talker", [lambda t: 2j, lambda t: complex(0.5 * t - 4, 2)])
def test_a_robot_that_only_turns_and_trembles_tells_no_distance(talker):
    tremor = np.random.default_rng(0).normal
    heard = hearing(talker, path=lambda t: 0j, heading=lambda t: 20 * t)
    told = updates(heard, 20, lambda t: level_pose(complex(*tremor(0, 0.005, 2)), 20 * t))
    assert {(s.id, str(s.distance)) for update in told.values() for s in update.speakers} == {(1, "nan")}


def test_walkers_get_no_confident_wrong_distance():
    random, wrong, reports = np.random.default_rng(0), 0, 0
    for seed in range(24):
        middle = path(9) + random.uniform(1.5, 3) * np.exp(1j * random.uniform(0, 7))
        velocity = random.uniform(0.4, 1.3) * np.exp(2j * np.pi * seed / 24)

        def walker(time, middle=middle, velocity=velocity):
            return middle + velocity * (time - 9) if time > 4 else None

        for time, update in updates(hearing(walker, seed), 14, pose).items():
            for speaker in update.speakers[:1]:
                reports += 1
                wrong += abs(speaker.distance - abs(walker(time) - path(time))) > 3 * speaker.distance_std
    assert reports > 3000 and wrong < 0.01 * reports


def test_a_distance_is_withdrawn_when_the_talker_walks_off():
    told = updates(hearing(lambda t: PEOPLE[1] - 0.8 * max(t - 19, 0) * (1 - 1j)), 22, pose)
    distances = {time: update.speakers[0].distance for time, update in told.items()}
    assert all(distance > 0 for time, distance in distances.items() if 15 < time < 19)
    assert all(np.isnan(distance) for time, distance in distances.items() if time > 20.5)


@pytest.mark.parametrize(("shift", "angle"), [(2 - 1j, 0), (0.3j, 0), (0, 20), (-30, 170)])
@pytest.mark.parametrize("when", [(2.3, 99), (11, 99), (11, 11.06)])
def test_a_pose_that_jumps_makes_no_ghost_and_no_wrong_distance(shift, angle, when):
    def jumping(time):
        if when[0] < time < when[1]:
            return level_pose(path(time) * np.exp(1j * np.radians(angle)) + shift, heading(time) + angle)
        return pose(time)

    assert_all_are_placed(last(hearing(in_turn), 22, jumping), 22)


def test_a_sudden_turn_is_believed_once_a_talker_bears_it_out():
    def heard(time):
        return [candidate(30), candidate(170)] if time < 1 else [candidate(-60)] * (time > 3)

    speakers = last(heard, 4, lambda t: level_pose(0j, 90 * (t > 2)))
    assert {s.id: np.degrees(s.azimuth) for s in speakers} == pytest.approx({1: -60, 2: 80}, abs=1)


@pytest.mark.parametrize("repeated", [False, True])
def test_poses_may_come_only_four_times_a_second(repeated):
    def seldom(time):
        return pose(time // 0.25 * 0.25) if repeated or time % 0.25 < 0.064 else (None, None)

    assert_all_are_placed(last(hearing(in_turn), 22, seldom), 22)


def test_the_localizer_finds_a_distance_from_audio():
    rate, finer, talker = 16000, 8, 1.8 + 1.5j
    times = np.arange(8 * rate) / rate
    x = np.interp(times, [1, 7], [0, 3.6])
    bearings = np.angle(talker - x)
    leads = np.array(CROSS)[:, :2] @ [np.cos(bearings), np.sin(bearings)] / SPEED_OF_SOUND
    voice = np.resize(load_voice("john", finer * rate), finer * len(times))
    audio = np.interp((times + leads) * finer * rate, np.arange(len(voice)), voice).T
    audio = 0.03 * audio + 1e-3 * np.random.default_rng(0).standard_normal(audio.shape)
    localizer, results = Localizer(CROSS, rate), []
    for end in range(512, len(audio), 512):
        results += localizer.push(audio[end - 512 : end], position=(x[end], 0, 0))
    (speaker,) = results[-1].speakers
    assert speaker.distance == pytest.approx(abs(talker - 3.6), rel=0.1)


@pytest.mark.parametrize("position", [(0, np.nan, 0), (np.inf, 0, 0), (1e300, 0, 0), (1, 2), np.eye(3), "here", 1.0])
def test_a_bad_position_is_refused(position):
    with pytest.raises(InputError, match="position"):
        Localizer(CROSS, 16000).push(np.zeros((512, 4)), position=position)


@pytest.mark.parametrize("orientation", [(0, 0, np.nan, 1), (0, 0, np.inf, 1), np.full((3, 3), np.inf)])
def test_an_orientation_that_is_not_finite_is_refused(orientation):
    with pytest.raises(InputError, match="orientation"):
        Localizer(CROSS, 16000).push(np.zeros((512, 4)), orientation=orientation)


@pytest.mark.parametrize("facing", [0, 45, 90, 180])
def test_a_line_of_microphones_gives_no_wrong_distance_for_somebody_behind_it(facing):
    def heard(time):
        azimuth = np.angle(PEOPLE[1] - path(time)) - np.radians(facing)
        return [candidate(np.degrees(np.arcsin(np.sin(azimuth))))]

    for time, update in updates(heard, 20, lambda t: level_pose(path(t), facing)).items():
        for speaker in update.speakers[:1]:
            assert not abs(speaker.distance - abs(PEOPLE[1] - path(time))) > 3 * speaker.distance_std
