import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rosbags.highlevel import AnyReader
from scene_files import DRIVE, TALKER, driving, write_scene

from ssl_bnp.cli.main import main
from ssl_bnp.io.bags import AudioBag


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path, duration=3, talkers=[TALKER | {"when": [0.5, 3]}])


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main(line.split()) == status
        out, error = capsys.readouterr()
        assert error.count("\n") == status
        return error if status else out

    return run


def names():
    return sorted(path.name for path in Path().iterdir())


def test_the_same_seed_gives_the_same_file(run):
    for name, seed in ("a", 5), ("b", 5), ("c", 6):
        run(f"simulate scene.yaml {name}.wav --seed {seed}")
    assert Path("a.wav").read_bytes() == Path("b.wav").read_bytes() != Path("c.wav").read_bytes()


@pytest.mark.parametrize(("option", "storage"), [("--bag", "scene_bag.db3"), ("--mcap", "scene_bag.mcap")])
def test_a_bag_holds_the_files_audio_and_the_truth(run, option, storage):
    run("simulate scene.yaml out.flac")
    run(f"simulate scene.yaml {option}")
    with AudioBag(Path("scene_bag", storage)) as bag:
        audio = np.vstack([frame.samples for frame in bag.frames()])
    assert np.abs(audio - soundfile.read("out.flac")[0]).max() < 2**-22
    with AnyReader([Path("scene_bag")]) as reader:
        truth = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages() if c.topic == "/truth"]
    assert (truth[0].count, truth[-1].header.stamp.sec) == (0, 3)
    assert np.degrees(truth[-1].speakers[0].azimuth) == pytest.approx(45)
    assert Path("scene_bag.truth.csv").read_text() == Path("out.truth.csv").read_text()


def test_a_moving_arrays_bag_has_each_pose_before_its_audio(run, tmp_path):
    write_scene(tmp_path, **DRIVE)
    run("simulate scene.yaml --bag")
    with AnyReader([Path("scene_bag")]) as reader:
        messages = [(c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()]
    assert [topic for topic, _ in messages] == ["/tf"] + 32 * ["/tf", "/audio", "/truth"]
    for (pose,) in (message.transforms for topic, message in messages if topic == "/tf"):
        time, place, turn = pose.header.stamp, pose.transform.translation, pose.transform.rotation
        seconds = time.sec + time.nanosec / 1e9
        assert (pose.header.frame_id, pose.child_frame_id) == ("odom", "microphone_array")
        assert (place.x, place.y, place.z) == pytest.approx((3 + seconds, 2, 1.2))
        assert np.degrees(2 * np.arctan2(turn.z, turn.w)) == pytest.approx(45 * seconds)
    assert seconds == 2


def test_distances_are_scored_where_the_array_moves(run, tmp_path):
    assert "distance" not in run("evaluate scene.yaml").lower()
    route = driving((0, [2, 1.3, 1.2], 0), (7, [5.5, 1.3, 1.2], 40))
    write_scene(tmp_path, duration=7, **route)
    scores = json.loads(run("evaluate scene.yaml --json"))
    assert scores["distance_known"] > 0.2 and scores["distance_error"] < 0.15 and scores["id_switches"] == 0


@pytest.mark.parametrize("rate", [16000, 44100])
def test_separation_is_scored_when_asked(run, tmp_path, rate):
    talkers = [TALKER, {"speech": "cori", "position": [1.8, 2.5, 1.2]}]
    write_scene(tmp_path, duration=4, sample_rate=rate, talkers=talkers)
    scores = json.loads(run("evaluate scene.yaml --array matrix_voice --separate --json"))
    assert scores["sdr_gain_db"] > 4
    assert scores["sdr_db"] - scores["sdr_gain_db"] == pytest.approx(0, abs=0.7)  # each is the other's distortion


def test_a_scene_too_long_to_score_its_voices_is_refused(run, tmp_path):
    write_scene(tmp_path, duration=601)
    assert "up to 600 s" in run("evaluate scene.yaml --separate", 1)


@pytest.mark.parametrize("name", ["scene.wav", "scene.truth.csv"])
def test_nothing_is_overwritten_unasked(run, name):
    Path(name).write_text("mine")
    assert "--overwrite" in run("simulate scene.yaml", 1)
    assert (Path(name).read_text(), names()) == ("mine", sorted([name, "scene.yaml"]))
    run("simulate scene.yaml --overwrite")
    assert soundfile.info("scene.wav").frames == 48000


def test_a_scenes_own_speech_is_never_overwritten(run, tmp_path):
    soundfile.write("scene.wav", np.ones(99) / 2, 16000)
    write_scene(tmp_path, talkers=[TALKER | {"speech": "scene.wav"}])
    assert "input" in run("simulate scene.yaml --overwrite", 1)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("simulate scene.yaml out.mp3", ".wav"),
        ("simulate scene.yaml out.wav --bag", "leave out"),
        ("simulate scene.yaml out.flac --array ahb_paper", "up to 8 channels"),
        ("simulate scene.yaml gone/out.wav", "no folder"),
        ("simulate scene.yaml --seed -1", "seed"),
        ("simulate kitchn", "did you mean kitchen"),
        ("evaluate kitchn", "did you mean kitchen"),
        ("evaluate scene.yaml --labels a.csv", "--labels does not apply"),
        ("evaluate scene.yaml --method dma --array ahb_paper", "steered"),
        ("evaluate gone.wav --separate", "--separate does not apply"),
        ("evaluate gone.wav --array dma_paper", "no such"),
    ],
)
def test_bad_requests_get_one_line_and_write_nothing(run, line, advice):
    assert advice in run(line, 1)
    assert names() == ["scene.yaml"]


def test_a_scene_scores_the_same_as_its_file_and_its_bag(run):
    run("simulate scene.yaml")
    run("simulate scene.yaml --bag")
    sources = ("scene.yaml", "scene.wav", "scene_bag", "scene_bag/metadata.yaml", "scene_bag/scene_bag.db3")
    direct, *others = (json.loads(run(f"evaluate {s} --array dma_paper --method dma --json")) for s in sources)
    assert direct["f1"] > 0.8
    assert direct["rmse_deg"] < 5
    assert direct["elevation_error_deg"] is None
    for other in others:
        assert other == pytest.approx(direct, abs=0.01)
    assert f"{direct['f1']:.1%}" in run("evaluate scene.yaml --method dma")


def test_a_recording_is_scored_against_the_users_labels(run):
    run("simulate scene.yaml")
    Path("scene.truth.csv").unlink()
    assert "--array" in run("evaluate scene.wav", 1)
    assert "--labels" in run("evaluate scene.wav --array dma_paper", 1)
    command = "evaluate scene.wav --array dma_paper --method dma --labels mine.csv --json"
    Path("mine.csv").write_text("start,end,azimuth_deg\n0.5,3,70\n")
    assert json.loads(run(command))["f1"] == 0
    assert json.loads(run(f"{command} --tolerance 40"))["rmse_deg"] == pytest.approx(25, abs=4)
    Path("mine.csv").write_text("start,end,azimuth_deg\n500,3000,45\n")
    assert "times are seconds" in run(command, 1)
