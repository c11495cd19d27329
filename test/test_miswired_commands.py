"""What the commands say and keep when an array is miswired."""

import json

import numpy as np
import pytest
import soundfile
from commands import finish, run, start
from rooms import recording
from rosbags.rosbag2 import Reader

from ssl_bnp.io.bag_writer import BagWriter
from ssl_bnp.io.pcm import SECOND, Frame

ARRAY = ("--array", "respeaker_usb")
SWAP = [0, 2, 1, 3, 4, 5]


@pytest.fixture(scope="module")
def audio():
    return recording("respeaker_usb", [10, 170], spans=[(0.5, 4), (4.5, 8)], seconds=8)


def saved(folder, audio):
    soundfile.write(folder / "talk.wav", audio, 16000)
    return folder / "talk.wav"


def says_the_fault_once(outcome):
    lines = [line for line in outcome.err.splitlines() if "stopped reporting" in line]
    return outcome.status == 1 and len(lines) == 1 and "order" in lines[0] and "Traceback" not in outcome.err


def test_an_inverted_channel_is_named_once_and_is_no_failure(audio, tmp_path):
    outcome = run("locate", saved(tmp_path, audio * [1, 1, 1, -1, 1, 1]), *ARRAY, "--json")
    assert outcome.status == 0 and outcome.err.count("inverted polarity of channel 3") == 1
    assert outcome.results[-1]["inverted_channels"] == [3]
    assert list(outcome.results[0]) == ["time", "count", "speakers"]


def test_locate_fails_on_swapped_channels_but_keeps_its_outputs(audio, tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        writer.write_audio(Frame(audio[:, SWAP], 16000, SECOND))
    outputs = "--plot", tmp_path / "a.png", "--output-bag", tmp_path / "speakers"
    outcome = run("locate", tmp_path / "bag", *ARRAY, "--json", *outputs)
    assert says_the_fault_once(outcome) and "Nobody spoke" not in outcome.err
    faulty = [result for result in outcome.results if "fault" in result]
    assert faulty[0]["fault"] in outcome.err and not any(result["count"] for result in faulty)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with Reader(tmp_path / "speakers") as reader:
        assert reader.message_count == len(outcome.results) == 125


def test_evaluate_fails_on_swapped_channels_but_gives_its_scores(audio, tmp_path):
    (tmp_path / "talk.truth.csv").write_text("start,end,azimuth_deg\n0.5,4,10\n4.5,8,170\n")
    outcome = run("evaluate", saved(tmp_path, audio[:, SWAP]), *ARRAY, "--json")
    assert says_the_fault_once(outcome) and json.loads(outcome.out)["utterances"] == 2


def test_listen_says_the_fault_at_once_and_fails_at_the_end(audio, sound_card, tmp_path):
    sound_card.play(saved(tmp_path, np.tile(audio[:, SWAP], (15, 1))))
    process = start("listen", "--json", "--seconds", 100, env=sound_card.env)
    while b'"fault"' not in (process.stdout.readline() or pytest.fail(finish(process).err)):
        pass
    process.terminate()
    assert says_the_fault_once(finish(process))
