"""Bags through the replay and localization nodes."""

import json
import math
import subprocess
from importlib.util import find_spec

import numpy as np
import pytest
from bag_files import PERIOD, START, audio_records, info, message, write_bag
from probe import ARRAY, heard, is_at, stamp, talk
from rooms import recording
from rosgraph_msgs.msg import Clock
from ssl_bnp.msg import SpeakerArray, SpeakerPositionArray
from visualization_msgs.msg import MarkerArray

from ssl_bnp.io.bags import AudioBag
from ssl_bnp.io.frames import FrameStream
from ssl_bnp.io.pcm import FRAME_TYPE, SECOND


def records(audio, msgtype=FRAME_TYPE):
    return audio_records(np.rint(audio * 2**15).astype(np.int16), msgtype)


@pytest.mark.parametrize(("msgtype", "storage"), [(FRAME_TYPE, "mcap"), ("audio_common_msgs/msg/AudioData", "sqlite3")])
def test_the_node_gives_what_the_command_gives_and_loses_no_frame(ros, tmp_path, msgtype, storage):
    audio = recording(ARRAY, [90, -45], spans=[(0, 5), (3, 8)], seconds=8.192)
    mutes = [
        ("/robot_speaking", START + frame * PERIOD + 1, message("std_msgs/msg/Bool", state))
        for frame, state in [(61, True), (91, False)]
    ]
    bag = write_bag(tmp_path / "bag", [*records(audio, msgtype), *mutes, ("/audio_info", START, info(6))], storage)

    results = ros.listen(SpeakerArray, "speakers")
    replay = ros.start("replay", bag=bag, rate=0)
    ros.start("localization", max_delay=0)
    ros.wait_for_node("localization", "speakers")
    assert ros.status("replay")["frames_sent"] == 0, "without an array, localization has not subscribed"
    assert ros.set("localization", "array", ARRAY).successful
    assert ros.wait_for_exit(replay) == 0
    ros.wait(lambda: len(results) >= 128)
    status = ros.status("localization")
    assert (status["frames_used"], status["frames_lost"], len(results)) == (256, 0, 128)

    command = ["ssl-bnp", "locate", bag, "--array", ARRAY, "--json"]
    lines = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    printed = [speaker for line in lines for speaker in json.loads(line)["speakers"]]
    published = [speaker for result in results for speaker in result.speakers]
    assert len(heard(results)) > 50 and not heard(results[40:45])
    assert [(s.id, s.speaking) for s in published] == [(s["id"], s["speaking"]) for s in printed]
    degrees = [math.degrees(s.azimuth) for s in published]
    assert degrees == pytest.approx([s["azimuth_deg"] for s in printed], abs=0.06)


def test_loops_on_simulated_time_and_starts_each_pass_afresh(ros, tmp_path):
    bag = write_bag(tmp_path / "bag", records(talk(45)))
    results, clock = ros.listen(SpeakerArray, "speakers"), ros.listen(Clock, "/clock")
    ros.start("localization", array=ARRAY, max_delay=0, use_sim_time=True)
    ros.wait_for_node("localization", "speakers")
    ros.start("replay", bag=bag, rate=4, loop=True, use_sim_time=True)
    ros.wait(lambda: len(results) >= 64 and clock)
    first, second = results[:32], results[32:64]
    assert [stamp(result) for result in first] == [stamp(result) for result in second]
    assert is_at(second, 45) and heard(first) == heard(second)
    assert second[-1].speakers[0].id > first[-1].speakers[0].id
    assert {tick.clock.sec - START // SECOND for tick in clock} <= {0, 1, 2}


DRIVE = f"""
duration: 7.168
room: {{size: [7, 5, 3], rt60: 0.2}}
array:
  model: {ARRAY}
  path: [{{time: 0, position: [1.5, 2, 1]}}, {{time: 7, position: [5, 2, 1], rotation: [0, 0, 40]}}]
talkers: [{{speech: john, position: [3.5, 3.5, 1.5]}}]
"""


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "drive.yaml").write_text(DRIVE)
    subprocess.run(["ssl-bnp", "simulate", tmp_path / "drive.yaml", tmp_path / "drive", "--bag"], check=True)
    return tmp_path / "drive"


def test_the_recorded_poses_are_played_and_give_the_commands_distances_on_each_pass(ros, drive):
    transforms = ros.listen(pytest.importorskip("tf2_msgs.msg").TFMessage, "/tf")
    positions, markers = (
        ros.listen(SpeakerPositionArray, "speaker_positions"),
        ros.listen(MarkerArray, "speaker_markers"),
    )
    fixed_frame = "odom" if find_spec("tf2_ros") else ""
    ros.start("localization", array=ARRAY, max_delay=0, fixed_frame=fixed_frame)
    ros.wait_for_node("localization", "speakers")
    ros.start("replay", bag=drive, rate=0, loop=True)
    poses = ros.wait(lambda: len(transforms) > 112 and [each.transforms[0] for each in transforms])
    assert {(each.header.frame_id, each.child_frame_id) for each in poses} == {("odom", "microphone_array")}
    assert max(each.transform.translation.x for each in poses) == pytest.approx(5)
    if not fixed_frame:
        return

    with AudioBag(drive) as bag:
        expected = [each.result.speakers for each in bag.locate(FrameStream(ARRAY))]
    distances = [s.distance for speakers in expected for s in speakers if s.distance > 0]
    ros.wait(lambda: len(positions) >= 2 * len(expected))
    placed = [speaker for each in positions[: 2 * len(expected)] for speaker in each.speakers]
    assert [speaker.distance for speaker in placed] == pytest.approx(2 * distances, rel=0.02)
    last = positions[len(expected) - 1]
    talker = last.speakers[0]
    assert last.header.frame_id == "odom"
    assert math.dist([getattr(talker.position, axis) for axis in "xyz"], [3.5, 3.5, 1.5]) < 0.6
    tip = next(each for each in markers if stamp(each.markers[0]) == stamp(last)).markers[1].points[1]
    assert math.hypot(tip.x, tip.y, tip.z) == pytest.approx(talker.range)


def test_a_bag_that_is_not_there_ends_it_with_one_line(ros, tmp_path):
    assert ros.wait_for_exit(ros.start("replay", may_fail=True, bag=tmp_path / "absent")) == 2
    assert "absent: no such bag" in ros.log
