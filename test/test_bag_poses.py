"""The TF in a bag."""

import math
import tracemalloc

import numpy as np
import pytest
from bag_files import PERIOD, SIZE, START, audio_records, tf_record, write_bag
from commands import refusal, run
from scipy.spatial.transform import Rotation, Slerp
from turns import turn, yaw_at

from ssl_bnp import InputError
from ssl_bnp.io.bag_poses import BagPoses
from ssl_bnp.io.bags import AudioBag
from ssl_bnp.io.frames import FrameStream
from ssl_bnp.io.pcm import FRAME_TYPE, SECOND
from ssl_bnp.io.tf_chain import Chain, Sample
from ssl_bnp.io.transforms import Transform

ARRAY = ("--array", "respeaker_usb")


def silence(seconds, topic="/audio"):
    return audio_records(np.zeros((round(seconds * SECOND / PERIOD) * SIZE, 6), np.int16), FRAME_TYPE, topic)


def driving(parent, child, times, speed=1.0, **options):
    """Along x."""
    return [tf_record(parent, child, time, (speed * time, 0, 0), **options) for time in times]


def read(path, fixed_frame=None):
    """The fixed frame, the x of the array for each frame of audio, and the warnings."""
    with AudioBag(path) as bag:
        poses = BagPoses(bag, fixed_frame)
        xs = [pose.position[0] if pose else math.nan for _, pose in poses.deliveries()]
        return (
            poses.fixed_frame,
            np.array(xs),
            " ".join(poses.problems() + bag.problems(FrameStream("pepper").counters)),
        )


def ends(xs):
    return np.arange(1, len(xs) + 1) * PERIOD / SECOND


def matrix(position, rotation):
    return np.block([[rotation.as_matrix(), np.reshape(position, (3, 1))], [np.eye(4)[3]]])


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_chain_through_a_common_ancestor_is_interpolated_as_by_scipy(tmp_path, storage):
    rng, records, links = np.random.default_rng(0), silence(0.96), {}
    for number, (parent, child) in enumerate([("map", "odom"), ("odom", "base"), ("base", "head"), ("map", "table")]):
        times = np.linspace(0, 1, 6 + number)
        places, rotations = rng.normal(size=(len(times), 3)), Rotation.random(len(times), number)
        links[child] = times, places, Slerp(times, rotations)
        signs = rng.choice([-1, 1], (len(times), 1))
        rows = zip(times, places, signs * rotations.as_quat())
        records += [tf_record(parent, child, *row, delay=0.2) for row in rows]
    mount = (0.1, 0.2, 0.3), Rotation.from_rotvec([0.3, 0.2, 1])
    records.append(tf_record("/head", "/mics", 5, mount[0], mount[1].as_quat(), "/tf_static"))

    def at(child, time):
        times, places, slerp = links[child]
        return matrix([np.interp(time, times, axis) for axis in places.T], slerp(time))

    with AudioBag(write_bag(tmp_path / "bag", records, storage)) as bag:
        poses = [pose for _, pose in BagPoses(bag, "table").deliveries()]
    assert len(poses) == 30
    for time, pose in zip(ends(poses), poses):
        expected = np.linalg.inv(at("table", time)) @ at("odom", time) @ at("base", time) @ at("head", time)
        found = matrix(pose.position, Rotation.from_quat(pose.orientation))
        np.testing.assert_allclose(found, expected @ matrix(*mount), atol=1e-6)


@pytest.mark.parametrize(
    ("links", "expected", "speed"),
    [
        ([("map", "odom"), ("odom", "mics")], "odom", 1),
        ([("map", "r1/odom"), ("map", "odom"), ("r1/odom", "base"), ("base", "mics")], "r1/odom", 2),
        ([("world", "base"), ("base", "mics")], "world", 2),
        ([("mics", "voice_v1")], "", math.nan),
    ],
)
def test_the_fixed_frame_is_the_arrays_odom_or_else_its_root(tmp_path, links, expected, speed):
    records = [record for link in links for record in driving(*link, np.arange(12) / 10)]
    path = write_bag(tmp_path / "bag", records + silence(1))
    fixed_frame, xs, warnings = read(path)
    assert (fixed_frame, warnings) == (expected, "")
    np.testing.assert_allclose(xs, speed * ends(xs), atol=1e-6)
    assert np.isnan(read(path, "")[1]).all()


def test_a_robot_takes_the_tf_of_its_own_namespace(tmp_path):
    records = silence(0.5, "/a/head/audio")
    for speed, topic in enumerate(["/tf", "/b/tf", "/a/tf"]):
        records += driving("odom", "mics", [0, 0.3, 0.6], speed, topic=topic)
    xs = read(write_bag(tmp_path / "bag", records))[1]
    np.testing.assert_allclose(xs, 2 * ends(xs), atol=1e-6)


def test_tf_that_stops_or_is_invalid_gives_no_pose_and_a_warning(tmp_path):
    bad = [tf_record("odom", "mics", 0, (0, 0, 0), (0, 0, 0, 0)), tf_record("odom", "mics", 0.55, (math.nan, 0, 0))]
    _, xs, warnings = read(
        write_bag(tmp_path / "bag", bad + driving("odom", "mics", np.arange(11) / 10) + silence(3.2))
    )
    np.testing.assert_allclose(xs, np.where(ends(xs) <= 1.5, ends(xs).clip(0, 1), math.nan), atol=1e-6)
    assert "1.7 s of audio have no transform to odom" in warnings and "passed over: 2" in warnings


def test_frames_that_are_not_linked_are_named(tmp_path):
    loop = driving("a", "mics", [0]) + driving("mics", "a", [0])
    path = write_bag(tmp_path / "bag", driving("odom", "base", [0]) + silence(0.3))
    assert "does not link odom to the audio's frame 'mics'" in run("locate", path, *ARRAY).err
    assert "its frames are base, odom" in refusal("locate", path, *ARRAY, "--fixed-frame", "map")
    with pytest.raises(InputError, match="does not link"):
        read(write_bag(tmp_path / "loop", loop + silence(0.3)), "odom")
    assert "no /tf" in refusal("locate", write_bag(tmp_path / "bare", silence(0.3)), *ARRAY, "--fixed-frame", "odom")


def test_a_chain_keeps_little_and_follows_a_clock_that_starts_again():
    def sample(seconds, x, child="mics"):
        return Sample("odom", child, round(seconds * SECOND), Transform((x, 0.0, 0.0)), False)

    chain = Chain({"mics": sample(0, 0)}, "odom", "mics")
    tracemalloc.start()
    for second in range(3600):
        chain.add(sample(second, second))
        chain.add(sample(second, 0, f"tag_{second}"))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 50_000 and chain.pose_at(3595 * SECOND + SECOND // 4).position[0] == 3595.25
    for seconds in 1, 3, 2:
        chain.add(sample(seconds, -seconds))
    assert chain.pose_at(SECOND * 5 // 2).position[0] == -2.5


def test_a_talker_keeps_their_id_while_the_recorded_robot_turns(tmp_path):
    records = audio_records((turn(30, speaks_while_turning=False) * 2**15).astype(np.int16), FRAME_TYPE)
    for time in np.arange(0, 5.7, 0.05):
        quaternion = Rotation.from_euler("z", yaw_at(time), degrees=True).as_quat()
        records.append(tf_record("odom", "mics", time, (0, 0, 0), quaternion, delay=0.1))
    path = write_bag(tmp_path / "bag", records)
    assert "1 talker in" in run("locate", path, *ARRAY).out
    assert "2 talkers in" in run("locate", path, *ARRAY, "--fixed-frame", "").out
    with AudioBag(path) as bag:
        *_, last = bag.locate(FrameStream("respeaker_usb"))
    (speaker,) = last.result.speakers
    assert last.stamp > START and math.degrees(speaker.azimuth) == pytest.approx(-60, abs=6)


def test_a_robot_that_drives_past_a_talker_shows_their_distance(tmp_path):
    (tmp_path / "past.yaml").write_text(
        "duration: 7\nroom: {size: [8, 6, 3], rt60: 0.2}\n"
        "array: {model: respeaker_usb, path: [{time: 0, position: [2, 2, 1]}, {time: 7, position: [5.5, 2, 1]}]}\n"
        "talkers: [{speech: john, position: [4, 4, 1.5], when: [[0.3, 7]]}]"
    )
    assert run("simulate", tmp_path / "past.yaml", tmp_path / "bag", "--bag").status == 0
    header, *_, last = run("locate", tmp_path / "bag", *ARRAY).out.partition("\n\n")[0].splitlines()
    assert header.endswith("distance") and float(last.split()[6]) == pytest.approx(2.5, rel=0.25)
    outcome = run("locate", tmp_path / "bag", *ARRAY, "--json")
    first, *_, last = (speaker for result in outcome.results for speaker in result["speakers"])
    assert first["distance_m"] is None and "NaN" not in outcome.out
    assert last["distance_m"] == pytest.approx(2.5, rel=0.25) and 0 < last["distance_std_m"] < 1
