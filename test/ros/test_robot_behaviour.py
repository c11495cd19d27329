"""The nodes that act on speakers, and localization on a robot that turns."""

import math
import signal
from itertools import count

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from probe import START, Feed, frames, heard, is_at, stamp, talk
from ssl_bnp.msg import SpeakerArray, SpeakerPosition, SpeakerPositionArray, Turn, Voice
from std_msgs.msg import Bool
from turns import RATE, turn, yaw_at

from ssl_bnp.io.frames import StampedResult
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.nodes.conversions import speakers_message, time_message
from ssl_bnp.results import Result, Speaker


def speakers(*talkers, seconds=0.0):
    """From (id, azimuth, speaking)."""
    listed = [Speaker(n, speaking, azimuth, 0.1, math.nan, math.nan, 1.0, 0.0) for n, azimuth, speaking in talkers]
    return speakers_message(StampedResult(START + round(seconds * SECOND), "mics", Result(0.0, tuple(listed))))


def test_the_example_turns_to_who_has_the_floor_and_stops_when_results_do(ros):
    commands = ros.listen(Twist, "cmd_vel")
    example = ros.start("turn_to_speaker")
    publisher, turns = ros.publisher(SpeakerArray, "speakers"), ros.publisher(Turn, "turns")
    for talker in (9, 1, 2):
        turns.publish(Turn(id=talker))

    def turns_at(speed, azimuth):
        message = speakers((2, -azimuth, True), (1, azimuth, True))
        ros.wait(lambda: publisher.publish(message) or is_at_speed(speed))

    def is_at_speed(speed):
        return commands and commands[-1].angular.z == pytest.approx(speed)

    for speed, azimuth in [(-1.0, -2.0), (-0.6, -0.4), (0.0, -0.05), (0.3, 0.2)]:
        turns_at(speed, azimuth)
    ros.wait(lambda: is_at_speed(0.0))
    turns.publish(Turn(id=1, ended=True))
    turns_at(-1.0, 3.0)

    # The talker falls silent, and their azimuth is stale: the robot finishes its move, and no more.
    silent = (speakers((2, -3.0, False), seconds=0.064 * step) for step in count(1))
    ros.wait(lambda: publisher.publish(next(silent)) or -0.5 < commands[-1].angular.z < 0)
    ros.wait(lambda: publisher.publish(next(silent)) or is_at_speed(0.0))
    turns_at(1.0, -3.0)
    example.send_signal(signal.SIGINT)
    ros.wait(lambda: is_at_speed(0.0))
    ros.wait_for_exit(example)


def test_the_example_sends_stamped_commands_to_a_base_that_takes_only_those(ros):
    commands, before = ros.listen(TwistStamped, "base/cmd_vel"), ros.node.get_clock().now().nanoseconds
    ros.start("turn_to_speaker", "-r", "cmd_vel:=base/cmd_vel")
    publisher = ros.publisher(SpeakerArray, "speakers")
    ros.publisher(Turn, "turns").publish(Turn(id=1))
    ros.wait(lambda: publisher.publish(speakers((1, 0.4, True))) or commands)
    assert commands[0].twist.angular.z == pytest.approx(0.6) and stamp(commands[0]) > before


def test_two_voices_nodes_give_one_complete_list_without_a_shared_id(ros):
    tracked = ros.listen(pytest.importorskip("hri_msgs.msg").IdsList, "/humans/voices/tracked")
    publishers = []

    def wait_while_speaking(condition):
        ros.wait(lambda: [each.publish(speakers((1, 0.0, True))) for each in publishers] and condition())

    head = ros.start("voices", under="/head")
    publishers.append(ros.publisher(SpeakerArray, "head/speakers"))
    ros.start("voices", under="/base")
    publishers.append(ros.publisher(SpeakerArray, "base/speakers"))
    wait_while_speaking(lambda: tracked and tracked[-1].ids == ["v1", "vx1"])
    tracked.clear()
    wait_while_speaking(lambda: len(tracked) > 100)
    assert {tuple(each.ids) for each in tracked} == {("v1", "vx1")}
    head.send_signal(signal.SIGINT)
    wait_while_speaking(lambda: tracked[-1].ids == ["vx1"])
    ros.wait_for_exit(head)


def test_voices_follow_rep_155(ros):
    tracked = ros.listen(pytest.importorskip("hri_msgs.msg").IdsList, "/humans/voices/tracked")
    transforms = ros.listen(pytest.importorskip("tf2_msgs.msg").TFMessage, "/tf")
    first, second = (ros.listen(Bool, f"/humans/voices/v{number}/is_speaking") for number in (3, 7))
    ros.start("voices")
    publisher = ros.publisher(SpeakerArray, "speakers")
    message = speakers((3, math.pi / 2, True), (7, 0.0, False))
    ros.wait(lambda: publisher.publish(message) or (tracked and tracked[-1].ids and transforms and first and second))
    assert (tracked[-1].ids, first[0].data, second[0].data) == (["v3", "v7"], True, False)
    voice = transforms[0].transforms[0]
    assert (voice.header, voice.child_frame_id) == (message.header, "voice_v3")
    assert (voice.transform.translation.y, voice.transform.rotation.w) == (1, 1)

    positions = ros.publisher(SpeakerPositionArray, "speaker_positions")
    placed = SpeakerPositionArray(speakers=[SpeakerPosition(id=3, range=2.5)])

    def offsets():
        positions.publish(placed)
        publisher.publish(message)
        return [
            round(math.hypot(t.x, t.y), 3) for t in (each.transform.translation for each in transforms[-1].transforms)
        ]

    ros.wait(lambda: offsets() == [2.5, 1])

    kind = pytest.importorskip("audio_common_msgs.msg").AudioData
    audio, pieces = ros.listen(kind, "/humans/voices/v8/audio"), ros.publisher(Voice, "voice_audio")
    ros.wait(lambda: pieces.publish(Voice(id=8, data=[0.5, -2.0])) or audio)
    assert np.frombuffer(audio[0].data, "<i2")[:2].tolist() == [2**14, -(2**15)]
    # Results have stopped.
    ros.wait(lambda: not tracked[-1].ids and not first[-1].data)


def test_a_talker_keeps_their_id_and_place_while_tf_turns_the_array(ros):
    tf2_ros = pytest.importorskip("tf2_ros")
    feed = Feed(ros, fixed_frame="odom")
    broadcaster = tf2_ros.TransformBroadcaster(ros.node)
    ros.wait(broadcaster.pub_tf.get_subscription_count)

    def with_transforms(sent):
        for frame in sent:
            transform = TransformStamped(child_frame_id="mics")
            transform.header.frame_id, transform.header.stamp = "odom", time_message(frame.end_stamp)
            half = math.radians(yaw_at((frame.end_stamp - START) / SECOND)) / 2
            transform.transform.rotation.z, transform.transform.rotation.w = math.sin(half), math.cos(half)
            broadcaster.sendTransform(transform)
            yield frame

    results = feed.send(with_transforms(frames(turn(30, speaks_while_turning=False), rate=RATE)))
    assert {speaker.id for result in results for speaker in result.speakers} == {1}
    assert heard(results)[-1] == pytest.approx(30 - 90, abs=10)


def test_without_a_transform_it_says_so_and_goes_on(ros):
    pytest.importorskip("tf2_ros")
    assert heard(Feed(ros, fixed_frame="odom").send(frames(talk(0))))
    assert "no pose in odom" in ros.log


def test_outlives_transforms_that_are_damaged_invalid_or_from_the_future(ros):
    pytest.importorskip("tf2_ros")
    kind = pytest.importorskip("tf2_msgs.msg").TFMessage
    feed, tf = Feed(ros, fixed_frame="odom"), ros.publisher(kind, "/tf")

    def transform(stamp, x=0.0, w=1.0, parent="odom"):
        stamped = TransformStamped(child_frame_id="mics")
        stamped.header.frame_id = parent
        stamped.header.stamp.sec, stamped.header.stamp.nanosec = divmod(stamp, SECOND)
        stamped.transform.translation.x, stamped.transform.rotation.w = x, w
        return kind(transforms=[stamped])

    def with_transforms(sent):
        for number, frame in enumerate(sent):
            end = frame.end_stamp
            bad = [b"\0\1\0\0\xff\xff\xff\x00", transform(-SECOND), transform(end, x=math.nan), transform(end, w=0.0)]
            bad += [transform(end, parent=""), transform(end, parent="mics"), transform(end, x=math.inf)]
            bad += [transform(end, x=1e30), transform(end, x=50.0), transform(end + 3600 * SECOND)]
            tf.publish(bad[number // 3] if number % 3 == 1 and number < 30 else transform(end))
            yield frame

    results = feed.send(with_transforms(frames(talk(0, seconds=4.096))))
    assert len(results) == 64 and is_at(results, 0)
    assert {speaker.id for result in results for speaker in result.speakers} == {1}
