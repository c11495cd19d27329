import fcntl
import math
import os
import pty
import re
import struct
import sys
import termios
import tracemalloc

import numpy as np
import pytest
import soundfile
from commands import finish, refusal, run, start
from rooms import recording
from rosbags.rosbag2 import Reader

from ssl_bnp import Result, Speaker
from ssl_bnp.cli import reports
from ssl_bnp.cli.main import COMMANDS
from ssl_bnp.io.audio_files import AudioFile
from ssl_bnp.io.bag_writer import BagWriter
from ssl_bnp.io.bags import AudioBag
from ssl_bnp.io.pcm import SECOND, Frame

ARRAY = ("--array", "respeaker_usb")


@pytest.fixture(scope="module")
def audio():
    return recording("respeaker_usb", [60, -100], spans=[(0.5, 2), (2.5, 4)], seconds=4.5)


@pytest.fixture
def wav(audio, tmp_path):
    soundfile.write(tmp_path / "talk.wav", audio, 16000, "FLOAT")
    return tmp_path / "talk.wav"


def write_bag(path, audio, starts=(1000,)):
    with BagWriter(path) as writer:
        for stream, second in enumerate(starts):
            for first in range(0, len(audio), 800):
                stamp = second * SECOND + first * SECOND // 16000
                writer.write_audio(Frame(audio[first : first + 800], 16000, stamp, "mics", stream, first))
    return path


def talkers(text):
    """(azimuth, seconds) from a summary."""
    rows = [line.split() for line in text.partition("speaking time\n")[2].splitlines()]
    return [(float(row[1]), float(row[3])) for row in rows]


def test_locate_says_who_spoke_from_where_and_when(wav):
    outcome = run("locate", wav, *ARRAY)
    assert (outcome.status, outcome.err) == (0, "")
    (first, first_time), (second, second_time) = talkers(outcome.out)
    assert (first, second) == pytest.approx((60, -100), abs=6)
    assert (first_time, second_time) == pytest.approx((1.5, 1.5), abs=0.7)
    turns = [line.split() for line in outcome.out.partition("\n\n")[0].splitlines()[1:]]
    assert "0:00.3" <= turns[0][0] <= "0:00.8" and "0:03.5" <= turns[-1][1] <= "0:04.5"


def test_json_is_one_line_for_each_result(wav):
    outcome = run("locate", wav, *ARRAY, "--json", "--method", "DMA")
    assert [r["time"] for r in outcome.results] == [round(0.064 * n, 3) for n in range(1, 71)]
    speaker = next(s for r in outcome.results for s in r["speakers"])
    assert list(speaker) == [
        "id",
        "azimuth_deg",
        "azimuth_std_deg",
        "elevation_deg",
        "confidence",
        "speaking",
        "distance_m",
        "distance_std_m",
    ]
    assert speaker["distance_m"] is speaker["distance_std_m"] is None
    assert speaker["elevation_deg"] is None and speaker["azimuth_deg"] == pytest.approx(60, abs=10)
    assert "speaking time" in outcome.err


def test_json_angles_stay_in_range_when_rounded():
    speaker = Speaker(1, True, math.pi - 1e-5, 0.1, math.nan, math.nan, 0.9, 0)
    assert '"azimuth_deg": -180.0' in reports.json_line(Result(0, (speaker,)))


def test_every_kind_of_input_gives_the_same_results(audio, wav, tmp_path):
    expected = run("locate", wav, *ARRAY, "--json").out
    audio.tofile(tmp_path / "talk.raw")
    for channel in range(6):
        soundfile.write(tmp_path / f"{channel}.wav", audio[:, channel], 16000, "FLOAT")
    soundfile.write(tmp_path / "four.wav", audio[:, 4:0:-1], 16000, "FLOAT")
    for source in (
        [tmp_path / "talk.raw", "--raw", "FLOAT_LE,16000,6"],
        [tmp_path / f"{channel}.wav" for channel in range(6)],
        [tmp_path / f"{channel}.wav" for channel in range(1, 5)],
        [tmp_path / "four.wav", "--channels", "3,2,1,0"],
        [write_bag(tmp_path / "bag", audio)],
    ):
        assert run("locate", *source, *ARRAY, "--json").out == expected
    assert finish(start("locate", "-", *ARRAY, "--json"), wav.read_bytes()).out == expected


def test_a_pipe_is_answered_while_it_is_open_and_may_be_left(audio):
    process = start("locate", "-", "--raw", "FLOAT_LE,16000,6", *ARRAY, "--json")
    process.stdin.write(audio[:2048].tobytes())
    process.stdin.flush()
    assert b'"time": 0.064' in process.stdout.readline()
    process.stdout.close()
    outcome = finish(process, audio[2048:].tobytes())
    assert (outcome.status, outcome.err) == (141, "")


def test_output_bag_is_never_overwritten_unasked(audio, tmp_path):
    bag, output = write_bag(tmp_path / "bag", audio, starts=(1000, 1010)), tmp_path / "speakers"
    results = run("locate", bag, *ARRAY, "--json", "--output-bag", output).results
    assert results[70]["time"] == pytest.approx(10.064)
    with Reader(output) as reader:
        assert reader.topics["/speakers"].msgcount == len(results) == 140
    assert "--overwrite" in refusal("locate", bag, *ARRAY, "--output-bag", output)
    assert "holds the input" in refusal("locate", bag, *ARRAY, "--output-bag", bag, "--overwrite")
    assert run("locate", bag, *ARRAY, "--output-bag", output, "--overwrite").status == 0


def test_check_reads_a_bag(audio, tmp_path):
    outcome = run("check", write_bag(tmp_path / "bag", audio * [1, 1, 0, 1, 1, 1]), *ARRAY, "--seconds", 3)
    assert outcome.status == 1 and "Checked 3.0 s" in outcome.out and "DEAD: channel 2" in outcome.out


def test_plot_is_never_overwritten_unasked(wav, tmp_path):
    assert run("locate", wav, *ARRAY, "--plot", tmp_path / "a.png").status == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "--overwrite" in refusal("locate", wav, *ARRAY, "--plot", tmp_path / "a.png")


def test_missing_extra_is_named(wav, monkeypatch):
    monkeypatch.delitem(sys.modules, "ssl_bnp.evaluation.plots", raising=False)
    for name in ["matplotlib", *(name for name in sys.modules if name.startswith("matplotlib."))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert "pip install matplotlib" in refusal("locate", wav, *ARRAY, "--plot", wav.with_suffix(".png"))


def test_ignored_sector(wav):
    ((azimuth, _),) = talkers(run("locate", wav, *ARRAY, "--ignore", "-130", "-70").out)
    assert azimuth == pytest.approx(60, abs=6)


def test_dropped_microphone_is_reported_once(audio, wav):
    soundfile.write(wav, audio * [1, 1, 0, 1, 1, 1], 16000)
    assert run("locate", wav, *ARRAY).err.count("left out channel 2") == 1


def test_locate_shows_progress_on_a_terminal(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros((40 * 16000, 6)), 16000)
    terminal, its_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    outcome = finish(start("locate", tmp_path / "long.wav", "--array", "respeaker_usb", stderr=its_end))
    assert outcome.out == "Nobody spoke in 0:40.0.\n" and b"%|" in os.read(terminal, 4096)
    os.close(terminal)
    os.close(its_end)


def test_memory_does_not_grow_with_the_file(audio, wav):
    def peak(repeats):
        soundfile.write(wav, np.tile(audio, (repeats, 1)), 16000)
        tracemalloc.start()
        assert run("locate", wav, *ARRAY).status == 0
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    short = peak(1)
    assert peak(6) < short + audio.nbytes


@pytest.mark.parametrize(
    ("change", "rate", "arguments", "reason"),
    [
        (lambda a: a[:, :4], 16000, ARRAY, "4 channels, but respeaker_usb gives 6; .*channels option"),
        (lambda a: a[:, :1], 16000, ARRAY, "firmware"),
        (lambda a: a[:, :4], 16000, ("--array", "kinect_v1", "--method", "ahb"), "steered"),
        (lambda a: a * np.nan, 16000, ARRAY, "NaN"),
        (lambda a: a[:0], 16000, ARRAY, "0.00 s of audio"),
        (lambda a: a[:1600], 16000, (*ARRAY, "--json"), "0.10 s of audio"),
        (lambda a: a, 8000, ARRAY, "from 16000"),
        (lambda a: a, 16000, ("--array", "nothing"), "respeaker_usb"),
        (lambda a: a, 16000, (), "--array"),
        (lambda a: a, 16000, (*ARRAY, "--method", "music"), "steered, ahb, dma"),
        (lambda a: a, 16000, (*ARRAY, "--min-confidence", "2"), "0.05 to 0.95"),
        (lambda a: a, 16000, (*ARRAY, "--channels", "1,x"), "such as 1,2,3,4"),
        (lambda a: a, 16000, (*ARRAY, "--output-bag", "out"), "needs a bag"),
    ],
)
def test_bad_input_gets_one_line(audio, wav, change, rate, arguments, reason):
    soundfile.write(wav, change(audio), rate, "FLOAT")
    assert re.search(reason, refusal("locate", wav, *arguments))


def test_unreadable_files_get_one_line(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio\n" * 20)
    for name, reason in (
        ("empty.wav", "is empty"),
        ("text.wav", "raw option"),
        ("no.wav", "No such"),
        ("", "directory"),
    ):
        assert reason in refusal("locate", tmp_path / name, *ARRAY)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    outcome = run(command, "--help")
    if "of the training extra" in outcome.err:
        pytest.skip("PyTorch is not installed")
    assert outcome.status == 0 and f"ssl-bnp {command}" in outcome.out


@pytest.mark.parametrize("as_bag", [False, True])
def test_channels_that_alsa_filled_with_copies_are_named(audio, tmp_path, as_bag):
    copies = np.vstack([np.zeros((20000, 6), np.float32), audio[:16000, [1, 2, 1, 2, 1, 2]]])
    soundfile.write(tmp_path / "copies.wav", copies, 16000)
    outcome = run("locate", write_bag(tmp_path / "bag", copies) if as_bag else tmp_path / "copies.wav", *ARRAY)
    assert outcome.err.count("channels 1, 2, 3, 4 hold copies") == 1


def test_a_sector_past_a_turn_is_refused_in_degrees(wav):
    assert "360 degrees" in refusal("locate", wav, *ARRAY, "--ignore", 400, 10)


def test_a_tilde_that_the_shell_left_is_the_home_folder(audio, wav, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with AudioFile("~/talk.wav") as file, AudioBag(f"~/{write_bag(tmp_path / 'bag', audio).name}") as bag:
        assert file.samples == sum(len(frame.samples) for frame in bag.frames()) == len(audio)
    assert "cannot read" in refusal("simulate", "~no_such_user/scene.yaml")


def test_arrays_names_every_kind_of_file():
    assert all(kind in run("arrays", "--help").out for kind in ("YAML", ".cfg", ".xml"))


def test_a_name_that_the_locale_cannot_show(tmp_path):
    path = tmp_path / "array.yaml"
    path.write_text("description: Zoë's\nmicrophones: [[0, 0, 0], [0, 0.1, 0]]", "utf-8")
    outcome = finish(start("arrays", path, env={"PYTHONIOENCODING": "ascii"}))
    assert (outcome.status, outcome.err) == (0, "") and r"Zo\xeb's" in outcome.out
