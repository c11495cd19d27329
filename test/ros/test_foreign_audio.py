"""Audio from other packages' drivers, whose message packages `make test` declares if they are absent."""

import array

import numpy as np
import pytest
from probe import Feed, frames, is_at, stamp, talk
from std_msgs.msg import Header

from ssl_bnp.nodes.conversions import time_message

common = pytest.importorskip("audio_common_msgs.msg")
utils = pytest.importorskip("audio_utils_msgs.msg")

SENT = frames(talk(75))


def pcm(frame):
    return array.array("B", np.rint(frame.samples * 2**15).astype("<i2").tobytes())


def describe(ros, publisher, channels, coding):
    info = common.AudioInfo(channels=channels, sample_rate=16000, sample_format="S16LE", coding_format=coding)
    publisher.publish(info)
    ros.status("localization")


def test_audio_utils_frames(ros):
    results = Feed(ros, kind=utils.AudioFrame).send(
        utils.AudioFrame(
            header=Header(stamp=time_message(frame.end_stamp)),
            format="signed_16",
            channel_count=6,
            sampling_frequency=16000,
            frame_sample_count=512,
            data=pcm(frame),
        )
        for frame in SENT
    )
    assert is_at(results, 75) and stamp(results[-1]) == SENT[-1].end_stamp


def test_stamped_audio_common_on_a_remapped_topic(ros):
    feed = Feed(ros, "-r", "audio:=mics/audio_stamped", kind=common.AudioDataStamped, topic="mics/audio_stamped")
    describe(ros, ros.publisher(common.AudioInfo, "mics/audio_info"), 6, "wave")
    results = feed.send(
        common.AudioDataStamped(header=Header(stamp=time_message(frame.stamp)), audio=common.AudioData(data=pcm(frame)))
        for frame in SENT
    )
    assert is_at(results, 75) and stamp(results[-1]) == SENT[-1].end_stamp


def test_unstamped_audio_common_and_what_to_change_if_it_is_compressed_or_mono(ros):
    feed = Feed(ros, kind=common.AudioData)
    info = ros.publisher(common.AudioInfo, "audio_info")
    messages = [common.AudioData(data=pcm(frame)) for frame in SENT]
    for channels, coding, advice in [(6, "mp3", "format:=wave"), (1, "wave", "the audio is mono")]:
        describe(ros, info, channels, coding)
        assert not feed.send(messages[:2]) and advice in ros.log
    describe(ros, info, 6, "wave")
    before = ros.node.get_clock().now().nanoseconds
    results = feed.send(messages)
    assert is_at(results, 75) and stamp(results[0]) > before
    assert np.median(np.diff([stamp(result) for result in results])) == 64_000_000
