"""The localization node's topics, services and parameters."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from probe import ARRAY, START, Feed, frames, heard, is_at, stamp, talk, talk_file
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from ssl_bnp.msg import SpeakerArray
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import Marker, MarkerArray

from ssl_bnp import Localizer
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.nodes.conversions import audio_message


def test_publishes_what_the_library_finds_as_speakers_pose_and_markers(ros):
    poses, markers = ros.listen(PoseStamped, "leading_speaker"), ros.listen(MarkerArray, "speaker_markers")
    audio = talk(60, elevations=[30])
    results = Feed(ros).send(frames(audio))

    expected = Localizer(ARRAY, 16000).push(audio)
    assert is_at(results, 60)
    assert [stamp(r) for r in results] == [START + round(r.time * SECOND) for r in expected]
    assert [(r.header.frame_id, r.count) for r in results] == [("mics", r.count) for r in expected]
    assert heard(results) == pytest.approx(heard(expected), abs=0.01)

    last = [result for result in results if result.count][-1]
    direction = [getattr(last.speakers[0].direction, axis) for axis in "xyz"]
    ros.wait(lambda: poses and poses[-1].header == last.header)
    rotation = Rotation.from_quat([getattr(poses[-1].pose.orientation, axis) for axis in "xyzw"])
    assert rotation.apply([1, 0, 0]) == pytest.approx(direction, abs=1e-5)

    drawn = ros.wait(lambda: [m for m in markers if m.markers[0].header == last.header])[0]
    clear, arrow, wedge, label = drawn.markers
    assert (clear.action, arrow.type, label.text) == (
        Marker.DELETEALL,
        Marker.ARROW,
        str(last.speakers[0].id),
    )
    assert [getattr(arrow.points[1], axis) for axis in "xyz"] == direction
    rim = [math.atan2(point.y, point.x) for point in wedge.points if point.x]
    assert np.ptp(rim) == pytest.approx(4 * last.speakers[0].azimuth_std)


def test_the_robots_voice_and_a_pause_make_no_speaker_and_a_reset_gives_new_ids(ros):
    feed = Feed(ros)
    parts = np.reshape(frames(talk(-100, seconds=8.192)), (4, -1))
    robot_speaking = ros.publisher(Bool, "robot_speaking")

    robot_speaking.publish(Bool(data=True))
    ros.status("localization", lambda status: status["robot_speaking"])
    muted = feed.send(parts[0])
    assert len(muted) == 32 and not any(result.speakers for result in muted)

    robot_speaking.publish(Bool(data=False))
    ros.status("localization", lambda status: not status["robot_speaking"])
    listening = feed.send(parts[1])
    assert is_at(listening, -100)

    assert ros.call(SetBool, "pause_listening", data=True).success
    paused = feed.send(parts[2])
    assert len(paused) == 32 and not heard(paused[10:]) and paused[-1].speakers

    ros.call(SetBool, "pause_listening", data=False)
    assert ros.call(Trigger, "reset_tracks").success
    after = feed.send(parts[3])
    assert is_at(after, -100)
    assert min(s.id for r in after for s in r.speakers) > max(s.id for r in listening for s in r.speakers)


def test_a_bad_parameter_is_refused_with_its_reason_and_changes_nothing(ros):
    feed = Feed(ros, hold_time=20)
    first, second, third = np.reshape(frames(talk(170, seconds=6.144)), (3, -1))
    ids = {s.id for s in feed.send(first)[-1].speakers}
    for name, value, reason in [
        ("min_confidence", 2.0, "out of range"),
        ("min_confidence", 2, "from 0.05 to 0.95"),
        ("hold_time", math.nan, "hold_time"),
        ("hold_time", "long", "must be a number"),
        ("method", "music", "steered, ahb, dma"),
        ("array", "respeaker", "respeaker_usb"),
        ("channels", [0, 1], "4 microphones"),
        ("ignored_sectors_deg", [10.0], "pairs"),
    ]:
        before = ros.get("localization", name)
        answer = ros.set("localization", name, value)
        assert not answer.successful and reason in answer.reason
        assert ros.get("localization", name) == before
    assert ids and {s.id for s in feed.send(second)[-1].speakers} == ids

    assert ros.set("localization", "ignored_sectors_deg", [150, -150]).successful
    assert not heard(feed.send(third))

    names = ["hold_time", "method"]
    hold_time, method = ros.call(DescribeParameters, "localization/describe_parameters", names=names).descriptors
    assert hold_time.description.endswith("[s]") and hold_time.floating_point_range[0].to_value == 3600
    assert "ahb" in method.additional_constraints


@pytest.mark.parametrize(
    ("parameters", "reason", "remedy"),
    [
        ({"array": "respeaker"}, "no preset or file is called 'respeaker'", ("array", ARRAY)),
        ({"array": "playstation_eye", "method": "ahb"}, "steered", ("method", "steered")),
    ],
)
def test_outlives_an_array_that_it_cannot_use_until_that_is_mended(ros, parameters, reason, remedy):
    ros.start("localization", **parameters)
    assert reason in ros.status("localization", lambda status: status["level"] == 2)["message"]
    assert ros.log.count("[ERROR]") in (1, 2)
    assert ros.set("localization", *remedy).successful
    ros.status("localization", lambda status: status["level"] < 2 and "frames_used" in status)


def test_does_not_start_with_a_parameter_out_of_range(ros):
    assert ros.wait_for_exit(ros.start("localization", may_fail=True, hold_time=-1.0)) == 2
    assert "hold_time out of range" in ros.log


def test_a_parameter_file_may_hold_an_empty_list_and_one_that_ros_cannot_parse_is_named(ros, tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text(f"/**: {{ros__parameters: {{array: {ARRAY}, channels: []}}}}")
    ros.start("localization", "--params-file", str(file))
    ros.wait_for_log("localizing with")
    file.write_text("/**: {ros__parameters: {ignored_sectors_deg: [10, 20.5]}}")
    assert ros.wait_for_exit(ros.start("localization", "--params-file", str(file), may_fail=True)) == 2
    assert "params.yaml" in ros.log


def test_takes_audio_from_a_best_effort_publisher(ros):
    feed = Feed(ros, qos=qos_profile_sensor_data)
    waiting = iter(frames(np.tile(talk(0), (50, 1))))
    ros.wait(lambda: feed.publisher.publish(audio_message(next(waiting))) or len(heard(feed.results)) > 5)
    assert abs(np.median(heard(feed.results))) < 15


def test_two_arrays_run_side_by_side(ros, tmp_path):
    azimuths = {"head": 40, "base": -120}
    results = {name: ros.listen(SpeakerArray, f"{name}/speakers") for name in azimuths}
    for name, azimuth in azimuths.items():
        file = talk_file(tmp_path / f"{name}.wav", azimuth)
        ros.start("localization", under=f"/{name}")
        ros.start("capture", under=f"/{name}", array=ARRAY, file=file, loop=True, frame_id=name)
    ros.wait(lambda: all(len(heard(each)) > 15 for each in results.values()))
    for name, azimuth in azimuths.items():
        assert np.median(heard(results[name])) == pytest.approx(azimuth, abs=10)
        assert {result.header.frame_id for result in results[name]} == {name}
