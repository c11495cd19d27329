"""What the nodes do behind their ROS interfaces."""

import math
import re
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation
from turns import BEGIN, END, RATE, turn, yaw_at

from ssl_bnp.angles import wrap
from ssl_bnp.errors import InputError
from ssl_bnp.io.frames import FrameStream
from ssl_bnp.io.pcm import SECOND, Frame
from ssl_bnp.io.transforms import Transform
from ssl_bnp.nodes.backlog import MAX_BYTES, Backlog
from ssl_bnp.nodes.channel_watch import ChannelWatch
from ssl_bnp.nodes.parameters import PARAMETERS, checked
from ssl_bnp.nodes.places import places_of
from ssl_bnp.nodes.poses import Poses
from ssl_bnp.nodes.sample_clock import SampleClock
from ssl_bnp.nodes.source_choice import ANNOUNCEMENTS_KEPT, SourceChoice
from ssl_bnp.nodes.voice_roster import VoiceRoster
from ssl_bnp.results import Result, Speaker

CHECKOUT = Path(__file__).parents[1]
MILLISECOND = SECOND // 1000
START = 1_700_000_000 * SECOND


def stamps_of(observed):
    clock = SampleClock(16000)
    return np.array([clock.stamp(512 * n, each) for n, each in enumerate(observed.tolist())])


@pytest.mark.parametrize("drift", [-300e-6, 300e-6])
def test_stamps_stay_smooth_and_true_for_three_hours_of_a_drifting_card(drift):
    rng = np.random.default_rng(0)
    count = 3 * 3600 * 16000 // 512
    truth = START + np.rint(np.arange(count) * 32 * MILLISECOND * (1 + drift)).astype(np.int64)
    delays = rng.exponential(3, count) + 200 * (rng.random(count) < 0.02)
    delays[0] = 80
    stamps = stamps_of(truth + np.rint(delays * MILLISECOND).astype(np.int64))
    assert np.abs(stamps - truth)[100:].max() < 2 * MILLISECOND
    steps = np.diff(stamps) - 32 * MILLISECOND
    assert np.abs(steps).max() <= 1.6 * MILLISECOND and np.abs(steps[200:]).max() < 0.1 * MILLISECOND


@pytest.mark.parametrize("jump", [-3600, -0.1, 0.1, 3600])
def test_stamps_follow_a_clock_that_is_set(jump):
    truth = START + np.arange(400) * 32 * MILLISECOND + round(jump * SECOND) * (np.arange(400) >= 100)
    stamps = stamps_of(truth)
    assert np.abs(stamps - truth)[300:].max() < MILLISECOND
    assert (np.diff(stamps) > 0).all() or jump < -1


def test_an_overflows_loss_is_told_from_the_clock():
    clock = SampleClock(16000)
    clock.stamp(0, START)
    assert clock.missing(512, START + 132 * MILLISECOND) == 1600
    assert clock.missing(512, START) == 0


def test_the_backlog_keeps_the_delay_bounded_and_accounts_for_every_item():
    now, taken = 0.0, []
    backlog = Backlog(0.5, lambda: now)
    for item in range(1000):
        now = item * 0.032
        backlog.put(item, 1)
        if item % 3 == 0:
            oldest, arrival = backlog.get(0)
            assert now - arrival <= 0.5
            taken.append(oldest)
    while waiting := backlog.get(0):
        taken.append(waiting[0])
    assert taken == sorted(taken) and taken[-1] == 999 and len(taken) + backlog.dropped == 1000


def test_a_backlog_without_a_delay_drops_only_to_bound_its_memory():
    backlog = Backlog(0, iter(range(0, 10000, 100)).__next__)
    for item in range(6):
        backlog.put(item, MAX_BYTES // 4)
    assert (backlog.dropped, backlog.get(0)[0]) == (2, 2)


def test_channel_faults_are_named_by_device_channel_and_then_forgotten():
    watch = ChannelWatch([5, 1, 2, 3, 4])
    good = 0.01 * np.random.default_rng(0).standard_normal((8192, 6), np.float32)
    bad = good.copy()
    bad[:, 0], bad[:, 1], bad[:, 2], bad[8000, 5] = 1, 0, bad[:, 4], -1
    for audio, faults in [(bad, [[5], [1, 3], [2, 4], [5]]), (good, [[], [], [], []])]:
        found = [Result(0.0, (), dropped_channels=(3,), inverted_channels=(5,))] if audio is bad else []
        for samples in np.split(audio, 16):
            watch.add(Frame(samples, 16000, 0), found)
        assert watch.take_faults() == dict(zip(("clipped", "dead", "duplicated", "inverted"), faults))
    watch.add(Frame(0 * good, 16000, 0), ())
    assert watch.take_faults()["dead"] == [1, 2, 3, 4, 5]


def test_a_source_is_followed_with_its_own_array_until_it_stops():
    publishers = 2
    choice = SourceChoice(lambda: publishers)
    first, second, third = (Frame(np.zeros((512, 6)), 16000, 0, stream_id=n) for n in (1, 2, 3))
    choice.announce(1, "one")
    assert choice.array_text == "one" and choice.follows(first, 0.0)
    for stream_id in [*range(10, 10 + 2 * ANNOUNCEMENTS_KEPT), 2]:
        choice.announce(stream_id, f"of {stream_id}")
    assert not choice.follows(second, 0.1) and choice.follows(first, 0.2) and not choice.follows(second, 0.6)
    assert choice.array_text == "one"
    assert choice.follows(second, 0.8) and choice.array_text == "of 2"
    publishers = 1
    assert choice.follows(third, 0.8)


def test_the_eldest_voices_node_lists_all_voices_and_the_others_get_prefixes_of_their_own():
    rosters = [VoiceRoster(born, "v", 0.0) for born in (1, 2, 3)]
    rosters[0].settle(3, 3.0)
    assert rosters[0].tracked(["v1"], 3.0) is None
    for sender in rosters * 2:
        for roster in rosters:
            roster.hear(sender.born, sender.prefix, [f"{sender.prefix}1"], 3.0)
            roster.settle(3, 3.0)
    assert [roster.tracked([f"{roster.prefix}1"], 3.0) for roster in rosters] == [["v1", "vx1", "vxx1"], None, None]
    assert rosters[1].tracked(["vx1"], 6.0) == ["vx1"]


class Odometry:
    """The turn of `turns`, known up to `newest`."""

    newest, position, cleared = START, (0.0, 0.0, 0.0), False

    def lookup(self, fixed_frame, frame_id, stamp):
        assert (fixed_frame, frame_id) == ("odom", "mics")
        if stamp and not 0 <= self.newest - stamp <= 10 * SECOND:
            raise InputError("not known")
        stamp = stamp or self.newest
        rotation = Rotation.from_euler("z", yaw_at((stamp - START) / SECOND), degrees=True)
        return Transform(self.position, tuple(rotation.as_quat())), stamp

    def rewind(self, stamp):
        self.cleared = True


def frame_at(seconds, samples=None):
    samples = np.zeros((512, 6)) if samples is None else samples
    return Frame(samples, RATE, START + round(seconds * SECOND), "mics", 1, round(seconds * RATE))


@pytest.mark.parametrize("speaks_while_turning", [False, True])
@pytest.mark.parametrize("lag", [0, 40 * MILLISECOND])
def test_a_talker_keeps_their_id_and_place_through_a_quarter_turn(speaks_while_turning, lag):
    odometry, stream, errors = Odometry(), FrameStream("respeaker_usb"), []
    poses = Poses(odometry)
    audio = turn(30, speaks_while_turning=speaks_while_turning)
    for first in range(0, len(audio), 512):
        frame = frame_at(first / RATE, audio[first : first + 512])
        odometry.newest = frame.end_stamp - lag
        for stamped in stream.push(frame, orientation=poses.at("odom", frame, arrival=0.0).orientation):
            result = stamped.result
            if result.time > BEGIN:
                assert [speaker.id for speaker in result.speakers] == [1]
                errors.append(wrap(result.speakers[0].azimuth + math.radians(yaw_at(result.time) - 30)))
    assert len(errors) > (END - BEGIN) * 15 and np.degrees(np.abs(errors).max()) < 6


def test_a_transform_is_waited_for_a_moment_and_refused_when_it_is_stale(monkeypatch):
    odometry = Odometry()
    poses = Poses(odometry)
    with pytest.raises(InputError, match=r"-3\.0 s from the audio"):
        poses.at("odom", frame_at(3.0), arrival=0.0)

    monkeypatch.setattr(time, "sleep", lambda _: setattr(odometry, "newest", START + 4 * SECOND))
    quaternion = poses.at("odom", frame_at(3.0), arrival=math.inf).orientation
    assert np.degrees(Rotation.from_quat(quaternion).magnitude()) == pytest.approx(yaw_at(3.032))

    assert not odometry.cleared
    poses.at("odom", frame_at(0.0), arrival=0.0)
    assert odometry.cleared


def test_a_pose_that_the_localizer_would_refuse_is_withheld_and_one_from_the_future_is_forgotten():
    odometry = Odometry()
    odometry.newest, odometry.position = START + SECOND, (math.inf, 0.0, 0.0)
    with pytest.raises(InputError, match="position"):
        Poses(odometry).at("odom", frame_at(0.0), arrival=0.0)
    assert not odometry.cleared
    odometry.newest = START + 3600 * SECOND
    with pytest.raises(InputError, match="from the audio"):
        Poses(odometry).at("odom", frame_at(0.0), arrival=0.0)
    assert odometry.cleared


@pytest.mark.parametrize("seed", range(5))
def test_a_place_is_where_the_talker_stands_however_the_array_is_mounted(seed):
    rng = np.random.default_rng(seed)
    rotation = Rotation.from_euler("xyz", [np.pi * (seed % 2), rng.uniform(-0.4, 0.4), rng.uniform(-3, 3)])
    origin, offset = rng.uniform(-9, 9, 3), np.array([*rng.uniform(1, 3, 2), 0.6])
    x, y, z = rotation.inv().apply(offset)
    azimuth, elevation, distance = math.atan2(y, x), math.atan2(z, math.hypot(x, y)), math.hypot(*offset[:2])
    known = Speaker(1, True, azimuth, 0.03, elevation, 0.1, 1.0, 0.0, distance, 0.4)
    unknown = Speaker(2, True, 0.0, 0.03, math.nan, math.nan, 1.0, 0.0)
    (place,) = places_of([unknown, known], Transform(tuple(origin), tuple(rotation.as_quat())))
    assert place.position == pytest.approx(origin + offset) and place.range == pytest.approx(np.linalg.norm(offset))
    variances, axes = np.linalg.eigh(place.covariance)
    assert np.sqrt(variances) == pytest.approx([0.03 * distance, 0.4], rel=0.25)
    assert abs(axes[:, 1] @ offset[:2]) == pytest.approx(distance)
    assert place.height_std == pytest.approx(0.1 * distance, rel=0.7)


def test_the_parameter_file_and_the_manual_hold_every_parameter_at_its_default():
    file = yaml.safe_load((CHECKOUT / "config" / "params.yaml").read_text())
    manual = (CHECKOUT / "docs" / "ros.md").read_text()
    for node, settings in PARAMETERS.items():
        # ROS has no empty lists, so those are comments.
        assert file[f"/**/{node}"]["ros__parameters"] == {s.name: s.default for s in settings if s.default != []}
        assert [s.name for s in settings if f"`{s.name}`" not in manual] == []


def test_the_manuals_commands_name_launch_files_nodes_and_parameters_that_exist():
    settings = {setting.name: setting for each in PARAMETERS.values() for setting in each}
    text = "".join((CHECKOUT / "docs" / page).read_text() for page in ("robot.md", "ros.md"))
    commands = re.findall(r"^ros2 (launch|run) ssl_bnp (\S+)(.*)", text, re.MULTILINE)
    assert len(commands) > 10
    for verb, target, arguments in commands:
        assert (CHECKOUT / ("launch/{}" if verb == "launch" else "ssl_bnp/nodes/{}.py").format(target)).exists()
        for name, value in re.findall(r"(?<!-r) (\w+):=(\S+)", arguments):
            if name not in ("namespace", "record", "rviz", "voices", "model", "language"):
                checked(settings[name], yaml.safe_load(value.strip('"')))
