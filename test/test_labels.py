import math

import numpy as np
import pytest

from ssl_bnp import InputError, Result, Speaker, load_array
from ssl_bnp.evaluation.metrics import score_stream
from ssl_bnp.evaluation.truth import ArrayView
from ssl_bnp.io.labels import Label, read_labels, write_labels


def read(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(tmp_path / "labels.csv")


def summary(labels, time):
    return [(s.id, s.speaking, round(math.degrees(s.azimuth), 1)) for s in labels.truth_at(time).speakers]


@pytest.mark.parametrize(
    "text",
    [
        "start,end,azimuth_deg\n0.5,2,30.5\n1,3,-90\n4,5,30.5\n",
        "\ufeffStart; End; Azimuth deg\r\n0,5; 2; 30,5\r\n;;\r\n1; 3; \N{MINUS SIGN}90\r\n4;5;30,5",
        "Kitchen, take 2\n\nnote\ttalker\tazimuth_deg\tend\tstart\n"
        "\tAda\t30.5\t5\t4\nx\tBo\t270\t3\t1\n\tADA.\t30.5\t2\t.5\n",
        '"start","end","azimuth_deg","elevation_deg",\n"0.5","2","30.5",,\n1,3,-90,10\n4,5,30.5\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    labels = read(tmp_path, text)
    assert summary(labels, 0.2) == []
    assert summary(labels, 1.5) == [(1, True, 30.5), (2, True, -90)]
    assert summary(labels, 4.5) == [(1, True, 30.5), (2, False, -90)]


def test_written_labels_read_back(tmp_path):
    write_labels(tmp_path / "a.csv", [Label(1, 2, 0.5, 0.25, "1"), Label(2, 3, 1.0, 0.25, "1")])
    (speaker,) = read_labels(tmp_path / "a.csv").truth_at(2.5).speakers
    assert (speaker.azimuth, speaker.elevation) == pytest.approx((1.0, 0.25), abs=1e-3)


def test_overlapping_labels_of_one_talker_leave_no_gap(tmp_path):
    assert summary(read(tmp_path, "start,end,azimuth_deg\n0,9,30\n2,3,30\n"), 5) == [(1, True, 30)]


@pytest.mark.parametrize("column", ["talker", "Speaker", "speaker id"])
def test_a_talker_who_changes_seats_keeps_their_id(tmp_path, column):
    labels = read(tmp_path, f"start,end,azimuth_deg,{column}\n0,1,30,Ada L\n5,6,90,Ada \tL\n9,10,30,Ben\n")
    assert [summary(labels, time) for time in (5.5, 9.5, 0.5)] == [[(1, True, 90)], [(2, True, 30)], [(1, True, 30)]]


def test_labels_for_each_frame_score_the_same_without_their_talkers(tmp_path):
    """Two people walk round the array, 8 degrees apart."""
    rows = [(f"{n / 50},{(n + 1) / 50},{n * 0.17 + 8 * who:.2f}", who) for n in range(1500) for who in (0, 1)]
    named = read(tmp_path, "start,end,azimuth_deg,talker\n" + "".join(f"{row},{who}\n" for row, who in rows))
    unnamed = read(tmp_path, "start,end,azimuth_deg\n" + "".join(f"{row}\n" for row, _ in rows))
    score = score_stream([named.truth_at(0.064 * n) for n in range(1, 460)], unnamed.truth_at)
    assert (score.f1, score.rmse, score.utterances, score.id_switches) == (1, 0, 2, 0)


def test_a_seat_that_a_walker_has_left_is_someone_elses(tmp_path):
    labels = read(tmp_path, "start,end,azimuth_deg\n0,1,30\n1,2,38\n2,9,46\n4,5,30\n")
    assert summary(labels, 4.5) == [(1, True, 46), (2, True, 30)]


def test_the_truth_does_not_grow_with_the_talkers_that_have_been(tmp_path):
    labels = read(tmp_path, "start,end,azimuth_deg\n" + "".join(f"{n},{n}.5,{n / 10}\n" for n in range(3000)))
    assert summary(labels, 1000.2) == [(999, False, 99.8), (1000, False, 99.9), (1001, True, 100)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("start,end,azimuth_deg\n" + "".join(f"0,1,{n}\n" for n in range(65)), "limit of 64", id="crowd"),
        ("", "column named start"),
        ("0,1,30\n", "column named start"),
        ("start,end,azimuth\n0,1,0.5\n", "column named azimuth_deg"),
        ("start,end,azimuth_deg\n0,1,30\n2,1,30\n", "line 3: end must be a number from 2"),
        ("start,end,azimuth_deg\n0:05,0:09,30\n", "line 2: start .*'0:05'"),
        ("start,end,azimuth_deg\n0,1,nan\n", "line 2: azimuth_deg"),
        ("start,end,azimuth_deg\n0,5,1,5,30\n", "line 2: .*with a point"),
        ("start,end,azimuth_deg\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("array", "told"),
    [
        ("respeaker_usb", [150, 60]),
        ("playstation_eye", [14.48, -60]),
        ([[0, 0.05, 0], [0, -0.05, 0], [0, 0, 0.08]], [30, -60]),
        ([[0.05, 0, 0], [0, 0.05, 0], [-0.05, 0, 0], [0, 0, 0.05]], [150, -60]),
    ],
)
def test_the_truth_is_folded_to_what_the_array_can_tell(array, told):
    truth = Result(0, (Speaker(1, True, math.radians(150), 0, math.radians(-60), 0, 1, 0),))
    (speaker,) = ArrayView(load_array(array).microphones)(truth).speakers
    assert np.degrees([speaker.azimuth, speaker.elevation]) == pytest.approx(told, abs=0.01)
