"""Turns and separated voices on the localization node's topics, and the example that prints them."""

import math
import os
import signal

import numpy as np
import pytest
from probe import ARRAY, START, Feed, frames, stamp, talk
from rooms import recording
from ssl_bnp.msg import AudioFrame, Turn, TurnAudio, Voice
from std_msgs.msg import Int16MultiArray
from std_srvs.srv import SetBool, Trigger

from ssl_bnp import Localizer
from ssl_bnp.io.pcm import SECOND, Frame
from ssl_bnp.nodes.conversions import stamp_of
from ssl_bnp.nodes.recogniser_formats import FORMATS
from ssl_bnp.nodes.transcribe import print_turn


def seconds(time):
    return (stamp_of(time) - START) / SECOND


def test_turns_and_voices_are_published_only_when_asked_and_never_in_a_pause(ros, capsys):
    turns, turn_audio = ros.listen(Turn, "turns"), ros.listen(TurnAudio, "turn_audio")
    pieces, leading = ros.listen(Voice, "voice_audio"), ros.listen(Int16MultiArray, "asr/audio")
    feed = Feed(ros, leading_voice_topic="asr/audio")
    assert not any(
        ros.node.count_publishers(f"{ros.namespace}/{t}") for t in ("turn_audio", "voice_audio", "asr/audio")
    )
    for topic, reason in [("audio", "another use"), ("robot_speaking", "another use"), ("a b", "name"), ("", "name")]:
        assert reason in ros.set("localization", "leading_voice_topic", topic).reason
    assert ros.set("localization", "separate", True).successful
    offered = ros.node.get_publishers_info_by_topic
    ros.wait(lambda: any("Int16" in each.topic_type for each in offered(f"{ros.namespace}/asr/audio")))
    ros.status("localization")

    # The second talker is still speaking at the reset.
    audio = recording(ARRAY, [40, -80], spans=[(0.5, 2.5), (2.2, 5)], seconds=4.096)
    feed.send(frames(audio))
    ros.call(Trigger, "reset_tracks")
    ros.wait(lambda: len(turn_audio) == 2 and len(turns) == 4)
    localizer = Localizer(ARRAY, 16000, separate=True)
    results = [*localizer.push(audio), localizer.flush()]
    voices = [voice for result in results for voice in result.voices]
    ros.wait(lambda: len(pieces) == len(voices))
    assert [(each.id, stamp(each)) for each in pieces] == [(v.id, START + round(v.time * SECOND)) for v in voices]
    assert [(turn.id, turn.ended) for turn in turns] == [(1, False), (2, False), (1, True), (2, True)]
    for message, told, turn in zip(turn_audio, turns[2:], [turn for r in results for turn in r.turns_ended]):
        assert (message.turn.header, message.turn.id, message.sample_rate) == (told.header, turn.id, 16000)
        assert (seconds(told.start), seconds(told.end), told.azimuth) == pytest.approx(
            (turn.start, turn.end, turn.azimuth)
        )
        own = [voice for voice in voices if voice.id == turn.id]
        first = round((seconds(message.header.stamp) - own[0].time) * 16000)
        assert len(message.data) > 16000 * (turn.end - turn.start)
        expected = np.concatenate([voice.samples for voice in own])[first:][: len(message.data)]
        assert np.asarray(message.data) == pytest.approx(expected, abs=1e-4)
    assert {len(chunk.data) for chunk in leading} == {512}
    assert np.rint(np.asarray(pieces[0].data) * 2**15).astype("i2").tobytes() in b"".join(c.data for c in leading)

    print_turn(turn_audio[1], lambda samples: f" {len(samples)} of {samples.dtype} ")
    print_turn(turn_audio[0], lambda samples: " ")
    said = f"{round(math.degrees(turns[3].azimuth))} degrees: {len(turn_audio[1].data)} of float32"
    assert capsys.readouterr().out == f"Talker 2 at {said}\n"

    before, paused, after = np.reshape(frames(talk(0, seconds=6.144), start=START + 10 * SECOND), (3, -1))
    feed.send(before)
    ros.call(SetBool, "pause_listening", data=True)
    counts = len(pieces), len(leading), 2
    feed.send(paused)
    assert (len(pieces), len(leading), len(turn_audio)) == counts and turns[-1].ended

    ros.call(SetBool, "pause_listening", data=False)
    feed.send(after)
    feed.process.send_signal(signal.SIGINT)
    ros.wait(lambda: len(turn_audio) == 3)
    assert stamp(turn_audio[2]) >= after[0].stamp and turn_audio[2].turn.ended
    ros.wait_for_exit(feed.process)


def test_each_recogniser_gets_its_format():
    common = pytest.importorskip("audio_common_msgs.msg")
    frame = Frame(np.float32([[0.25], [-3.0]]), 16000, START, "mics")
    make = {name.rpartition("/")[2]: make for name, make in FORMATS.items()}
    assert make["AudioFrame"](AudioFrame, frame).data.tolist() == [0.25, -3.0]
    assert make["Int16MultiArray"](Int16MultiArray, frame).data.tolist() == [2**13, -(2**15)]
    data = make["AudioData"](common.AudioData, frame)
    assert bytes(getattr(data, "int16_data", None) or data.data) == b"\x00\x20\x00\x80"
    if not hasattr(common, "AudioStamped"):
        pytest.skip("the installed audio_common_msgs is not that of whisper_ros")
    audio = make["AudioStamped"](common.AudioStamped, frame).audio
    assert audio.audio_data.float32_data.tolist() == [0.25, -3.0]
    assert (audio.info.format, audio.info.channels, audio.info.rate, audio.info.chunk) == (1, 1, 16000, 2)


def test_the_example_says_how_to_get_whisper(ros, tmp_path):
    (tmp_path / "transformers.py").write_text("raise ImportError('absent')")
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    assert ros.wait_for_exit(ros.start("transcribe", may_fail=True, env={"PYTHONPATH": path})) == 2
    assert "pip install transformers torch" in ros.log
