"""The localization node outlives whatever comes on its audio topic, and makes no ghost of it."""

from dataclasses import replace

import numpy as np
from probe import ARRAY, START, Feed, frames, heard, is_at, stamp, talk
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ssl_bnp import Localizer
from ssl_bnp.io.pcm import MAX_FRAME_VALUES, SECOND
from ssl_bnp.nodes.conversions import audio_message


def ids(results):
    return {speaker.id for result in results for speaker in result.speakers}


def test_lost_repeated_and_reordered_frames_are_counted_and_make_no_ghost(ros):
    sent = frames(talk(120, seconds=4.096))
    order = [*range(20), *range(23, 50), 49, 49, 50, 52, 51, *range(53, 80), *range(100, 128)]
    results = Feed(ros).send(sent[index] for index in order)
    assert is_at(results, 120) and len(ids(results)) == 1
    assert (np.diff([stamp(result) for result in results]) > 0).all()
    status = ros.status("localization")
    counts = [status[f"frames_{name}"] for name in ("received", "used", "late", "lost")]
    assert counts == [len(order), len(order) - 3, 3, 3 + 1 + 20]


def test_a_new_format_or_stream_or_a_jump_back_starts_afresh(ros):
    feed, seen = Feed(ros), set()
    for azimuth, rate, second, stream_id in [
        (0, 16000, 0, 1),
        (90, 48000, 3, 1),
        (180, 48000, 6, 2),
        (-90, 48000, 0, 2),
    ]:
        audio = talk(azimuth, sample_rate=rate)
        results = feed.send(frames(audio, rate=rate, start=START + second * SECOND, stream_id=stream_id, size=1536))
        assert is_at(results, azimuth) and not ids(results) & seen
        seen |= ids(results)
    assert ros.status("localization")["restarts"] == 3


def test_malformed_and_huge_frames_are_rejected_in_a_few_lines(ros):
    good = frames(talk(-45))
    ragged, unfinished = audio_message(good[0]), serialize_message(audio_message(good[0]))
    ragged.data.pop()
    bad = [
        ragged,
        unfinished[:100],
        unfinished.replace(b"mics", b"\xff\xfe\xfd\xfc"),
        replace(good[0], sample_rate=0),
        replace(good[0], samples=np.zeros((0, 6))),
        replace(good[0], samples=np.zeros((512, 1))),
        replace(good[0], samples=np.zeros((512, 4))),
        *[replace(good[0], samples=np.full((512, 6), np.nan))] * 20,
        replace(good[0], samples=np.zeros((MAX_FRAME_VALUES // 6 + 1, 6))),
    ]
    results = Feed(ros).send([*good[:30], *bad, *good[30:]])
    assert len(results) == 32 and is_at(results, -45) and len(ids(results)) == 1
    status = ros.status("localization")
    assert status["frames_rejected"] + status["frames_late"] == len(bad) and status["frames_lost"] == 0
    for reason in ("does not fill", "damaged", "sample_rate", "mono", "channels option", "over the limit"):
        assert reason in ros.log
    assert 1 <= ros.log.count("NaN") < 5


def test_a_topic_of_another_type_is_named(ros):
    ros.start("localization", array=ARRAY)
    ros.node.create_publisher(String, "audio", 1)
    ros.wait_for_log("carries std_msgs/msg/String; publish one of ssl_bnp/msg/AudioFrame")


def test_when_the_cpu_falls_behind_the_oldest_audio_is_dropped_and_counted(ros):
    feed = Feed(ros, max_delay=0.001)
    # Each holds a second, which no CPU localizes within that delay.
    sent = frames(np.tile(talk(30), (20, 1)), size=16384)
    for message in [serialize_message(audio_message(frame)) for frame in sent]:
        feed.publisher.publish(message)
    ros.wait(lambda: feed.results and stamp(feed.results[-1]) == sent[-1].end_stamp)
    status = ros.status("localization")
    assert status["frames_dropped"] > 0 and "the CPU is behind" in ros.log
    assert status["frames_used"] + status["frames_dropped"] == status["frames_received"]
    assert abs(np.median(heard(feed.results)) - 30) < 10


def test_without_a_limit_on_the_delay_a_burst_is_localized_whole(ros):
    sent = frames(talk(30, seconds=3.2), size=256)
    feed = Feed(ros, qos=len(sent))
    for message in [serialize_message(audio_message(frame)) for frame in sent]:
        feed.publisher.publish(message)
    ros.wait(lambda: feed.results and stamp(feed.results[-1]) == sent[-1].end_stamp)
    assert ros.status("localization")["frames_used"] == len(sent) == 200


def test_diagnostics_name_clipped_dead_and_duplicated_channels(ros):
    feed = Feed(ros)
    audio = talk(0, seconds=4.096)
    audio[:, 0] = 1.0  # carries no microphone
    feed.send(frames(audio)[:64])
    status = ros.status("localization")
    assert status["latency_p99_ms"] >= status["latency_median_ms"] > 0 and "frame_rate" in status
    assert " channels" not in ros.log

    audio[:, 1], audio[:, 2] = 0, audio[:, 3]
    audio[::3000, 4] = 1.0
    feed.send(frames(audio)[64:])
    feed.send(frames(audio[32768:], stream_id=2, start=START + 5 * SECOND))
    ros.wait_for_log("clipped channels: [4]")
    ros.status("localization")
    feed.send(frames(audio[32768:], stream_id=3, start=START + 10 * SECOND))
    ros.wait_for_log("dead channels: [1")
    ros.wait_for_log("duplicated channels: [2, 3]")


def test_an_inverted_microphone_is_a_warning_and_swapped_ones_are_an_error(ros):
    feed, audio = Feed(ros), talk(30, seconds=8.192)
    inverted = feed.send(frames(audio * [1, 1, -1, 1, 1, 1], size=4096))
    assert is_at(inverted[-40:], 30)
    ros.wait_for_log("inverted channels: [2]")
    assert "[ERROR]" not in ros.log

    swapped = audio[:, [0, 2, 1, 3, 4, 5]]
    fault = Localizer(ARRAY, 16000).push(swapped)[-1].fault
    sent = frames(np.tile(swapped, (30, 1)), start=START + 10 * SECOND, stream_id=2, size=4096)
    assert fault and not heard(feed.send(sent[:32])[-40:])
    # A problem shows for as long as it lasts, so the audio goes on.
    rest = iter(sent[32:])
    status = ros.status(
        "localization", lambda status: feed.publisher.publish(audio_message(next(rest))) or status["level"] == 2
    )
    assert fault in status["message"] and fault in ros.log
