"""`locate --turns` and `--voices`."""

import json
import math
import tracemalloc
import wave
from functools import cache

import numpy as np
import pytest
import soundfile
from bag_files import START, audio_records, write_bag
from commands import refusal, run
from rooms import recording

from ssl_bnp import Localizer, Result, Speaker, Turn, Voice
from ssl_bnp.cli.totals import Totals, TurnOrder
from ssl_bnp.io.bag_writer import BagWriter
from ssl_bnp.io.labels import read_labels
from ssl_bnp.io.pcm import FRAME_TYPE, SECOND, Frame
from ssl_bnp.io.turn_files import TurnFile
from ssl_bnp.io.voice_files import VoiceFiles, voices_output

ARRAY = ("--array", "respeaker_usb")


@cache
def audio():
    """The second talker speaks to the last sample."""
    return recording("respeaker_usb", [60, -100], spans=[(0.5, 2), (2.5, 4.5)], seconds=4.5)[:64000]


@cache
def library_results():
    localizer = Localizer("respeaker_usb", 16000, separate=True)
    return [*localizer.push(audio()), localizer.flush()]


@pytest.fixture
def wav(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("talk.wav", audio(), 16000, "FLOAT")
    return "talk.wav"


def rttm(path):
    """(talker, start, end) rows."""
    rows = [line.split() for line in path.read_text("utf-8").splitlines()]
    assert all(len(row) == 10 and row[0] == "SPEAKER" for row in rows)
    return np.array(
        [(int(row[7].removeprefix("talker_")), float(row[3]), float(row[3]) + float(row[4])) for row in rows]
    )


def turn(talker, start, end=math.nan, azimuth=0.0, spread=0.0):
    return Turn(
        Speaker(talker, True, azimuth, 0.1, math.nan, math.nan, 1, start), start, end, azimuth, spread, math.nan, 1
    )


def test_every_format_holds_the_librarys_turns(wav, tmp_path):
    expected = np.array([(t.id, t.start, t.end) for result in library_results() for t in result.turns_ended])
    assert expected == pytest.approx(np.array([(1, 0.5, 2), (2, 2.5, 4)]), abs=0.35)
    for name in "a.RTTM", "a.csv", "a.txt":
        assert run("locate", wav, *ARRAY, "--turns", name).status == 0
    assert rttm(tmp_path / "a.RTTM") == pytest.approx(expected, abs=1e-3)
    assert np.loadtxt("a.csv", delimiter=",", skiprows=1)[:, [4, 0, 1]] == pytest.approx(expected, abs=0.01)
    lines = [f"{start:.3f}\t{end:.3f}\ttalker_{talker:.0f}" for talker, start, end in expected]
    assert (tmp_path / "a.txt").read_text().splitlines() == lines


def test_evaluate_reads_the_csv_of_a_method_without_elevations(wav, tmp_path):
    run("locate", wav, *ARRAY, "--method", "dma", "--turns", "a.csv")
    (speaker,) = read_labels(tmp_path / "a.csv").truth_at(1.5).speakers
    assert math.isnan(speaker.elevation) and math.degrees(speaker.azimuth) == pytest.approx(60, abs=10)
    assert json.loads(run("evaluate", wav, *ARRAY, "--labels", "a.csv", "--json").out)["f1"] > 0.8


@pytest.mark.parametrize(
    ("name", "field"),
    [("my talk\n2", "my_talk_2"), ("=1+1", "_1+1"), ('"a";b', "_a__b"), ("Zoë-1.x", "Zoë-1.x"), ("a\udcff", "a_")],
)
def test_a_recordings_name_stays_one_field_of_text(tmp_path, name, field):
    TurnFile(tmp_path / "a.rttm", name).add([turn(1, 0, 1)])
    assert (tmp_path / "a.rttm").read_text("utf-8").split()[1] == field and len(rttm(tmp_path / "a.rttm")) == 1


def test_voices_are_the_librarys_on_the_recordings_time_axis(wav, tmp_path):
    assert run("locate", wav, *ARRAY).status == 0 and [path.name for path in tmp_path.iterdir()] == [wav]
    assert run("locate", wav, *ARRAY, "--voices", "voices").status == 0
    expected = np.zeros((2, len(audio())))
    for voice in (voice for result in library_results() for voice in result.voices):
        expected[voice.id - 1, round(voice.time * 16000) : round(voice.end * 16000)] = voice.samples
    assert expected[1, -800:].any()
    assert sorted(path.name for path in (tmp_path / "voices").iterdir()) == ["talker_1.wav", "talker_2.wav"]
    for talker, samples in enumerate(expected, 1):
        np.testing.assert_allclose(soundfile.read(f"voices/talker_{talker}.wav")[0], samples, atol=2**-15)
        with wave.open(f"voices/talker_{talker}.wav") as file:
            assert file.getparams()[:4] == (1, 2, 16000, len(audio()))


def test_a_loud_voice_is_clipped_and_does_not_wrap(tmp_path):
    files = VoiceFiles(tmp_path)
    files.add(Result(2 / 16000, (), voices=(Voice(1, 0.0, np.float32([1.5, -1.5])),)))
    files.finish()
    assert soundfile.read(tmp_path / "talker_1.wav", dtype="int16")[0].tolist() == [32767, -32768]


def test_earlier_voices_go_only_with_overwrite_and_then_all_of_them(wav, tmp_path):
    folder = tmp_path / "voices"
    folder.mkdir()
    for name in "talker_7.wav", "talker_7_edited.wav":
        (folder / name).write_text("earlier")
    assert "talker_7.wav exists" in refusal("locate", wav, *ARRAY, "--voices", folder)
    assert run("locate", wav, *ARRAY, "--voices", folder, "--overwrite").status == 0
    assert sorted(path.name for path in folder.iterdir()) == ["talker_1.wav", "talker_2.wav", "talker_7_edited.wav"]
    assert "holds the input" in refusal("locate", folder / "talker_1.wav", *ARRAY, "--voices", folder, "--overwrite")


def test_voices_that_appear_during_a_run_are_kept(tmp_path):
    with pytest.raises(ValueError, match="exists"), voices_output(tmp_path, overwrite=False):
        (tmp_path / "talker_1.wav").write_text("another run's")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["another run's"]


def test_audio_that_breaks_off_is_summed_up_and_changes_no_output(wav, tmp_path):
    soundfile.write(wav, np.vstack([audio(), np.full((100, 6), np.nan)]), 16000, "FLOAT")
    earlier = {tmp_path / "a.rttm", tmp_path / "talker_9.wav"}
    for path in earlier:
        path.write_text("earlier")
    outcome = run("locate", wav, *ARRAY, "--turns", "a.rttm", "--voices", ".", "--plot", "a.png", "--overwrite")
    assert outcome.status == 1 and "NaN" in outcome.err and "2 talkers" in outcome.out
    assert set(tmp_path.iterdir()) == {*earlier, tmp_path / wav}
    assert {path.read_text() for path in earlier} == {"earlier"}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("--turns", "a.json"), ".rttm, .csv, .txt"),
        (("--turns", "old.csv"), "--overwrite"),
        (("--turns", "gone/a.csv"), "no folder"),
        (("--turns", "a.txt", "--voices", "a.txt"), "a name of its own"),
        (("--voices", "old.csv", "--overwrite"), "not a folder"),
        (("--voices", "gone/voices"), "no folder"),
        (("--voices", ""), "name of a folder"),
        (("--fixed-frame", "odom"), "for bags"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(wav, tmp_path, arguments, reason):
    (tmp_path / "old.csv").touch()
    assert reason in refusal("locate", wav, *ARRAY, *arguments)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_recording_too_long_for_a_wav_file_is_refused(tmp_path):
    records = audio_records(np.zeros((1024, 6), np.int16), FRAME_TYPE)
    bag = write_bag(tmp_path / "bag", [records[0], ("/audio", START + 40 * 3600 * SECOND, records[1][2])])
    assert "40.0 hours" in refusal("locate", bag, *ARRAY, "--voices", tmp_path / "voices")


def twice(path, second, stream):
    """A bag of the talk, and of the same again from `second`."""
    with BagWriter(path) as writer:
        for start, stream_id in (0, 1), (second, stream):
            for first in range(0, len(audio()), 800):
                sample = start * 16000 + first
                writer.write_audio(Frame(audio()[first:][:800], 16000, sample * 62500, "mics", stream_id, sample))
    return path


def test_people_who_listen_for_an_hour_keep_their_ids_and_cost_no_memory(tmp_path):
    peaks = []
    for second in 60, 3600:
        bag, out = twice(tmp_path / str(second), second, stream=1), tmp_path / f"{second}.rttm"
        tracemalloc.start()
        run("locate", bag, *ARRAY, "--turns", out, "--voices", out.with_suffix(".voices"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert rttm(out)[:, 0].tolist() == [1, 2, 1, 2]
        assert [soundfile.info(path).duration for path in out.with_suffix(".voices").iterdir()] == [second + 4] * 2
    assert peaks[1] < peaks[0] + 2**20
    assert "4 talkers" in run("locate", bag, *ARRAY, "--hold-time", 30).out


def test_turns_and_voices_go_on_when_a_bags_stream_restarts(tmp_path):
    run("locate", twice(tmp_path / "bag", 10, stream=2), *ARRAY, "--turns", tmp_path / "a.rttm", "--voices", tmp_path)
    turns = rttm(tmp_path / "a.rttm")
    assert turns[2:] == pytest.approx(turns[:2] + np.array([2, 10, 10]), abs=1e-3)
    first, again = (soundfile.read(tmp_path / f"talker_{talker}.wav")[0] for talker in (2, 4))
    assert first.any() and not again[:160000].any()
    np.testing.assert_allclose(again[160000:], first[:64000], atol=2**-14)


def test_turns_come_in_order_of_their_start():
    order = TurnOrder()
    assert order.add(Result(1, (), turns_begun=(turn(1, 0), turn(2, 1)))) == []
    assert order.add(Result(3, (), turns_ended=(turn(2, 1, 2),))) == []
    ordered = order.add(Result(9, (), turns_begun=(turn(1, 8.9),), turns_ended=(turn(1, 0, 8),)))
    assert [(each.id, each.end) for each in ordered] == [(1, 8), (2, 2)]


def test_totals_average_on_the_circle_and_mark_who_moved():
    totals = Totals()
    still, jumper = (turn(1, 0, 2, 3.13), turn(1, 4, 6, -3.13)), (turn(2, 0, 1, 0), turn(2, 2, 3, 1))
    totals.add(Result(9, (), turns_ended=(*still, *jumper, turn(3, 0, 5, spread=0.5))))
    assert (abs(totals.talkers[1].azimuth), totals.talkers[1].seconds) == pytest.approx((math.pi, 4))
    assert [total.moved for total in totals.talkers.values()] == [False, True, True]
