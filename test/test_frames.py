from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from rooms import recording, ring

from ssl_bnp import InputError, Localizer
from ssl_bnp.angles import wrap
from ssl_bnp.io.frames import FrameStream
from ssl_bnp.io.pcm import SECOND, Frame

ARRAY = ring(6)
START = 1_700_000_000 * SECOND
SIZE, PERIOD = 512, 32_000_000
AZIMUTH = 70


@cache
def audio(sample_rate=16000):
    return recording(ARRAY, [AZIMUTH], seconds=2.048, sample_rate=sample_rate)


def frames(start=START, stream_id=1, counted=True, sample_rate=16000):
    size = SIZE * sample_rate // 16000
    return [
        Frame(block, sample_rate, start + n * PERIOD, "mics", stream_id, n * size if counted else None)
        for n, block in enumerate(audio(sample_rate).reshape(-1, size, len(ARRAY)))
    ]


def run(stream, sequence):
    return [stamped for frame in sequence for stamped in stream.push(frame)]


def summary(stamped):
    return [(s.stamp, [(t.id, t.speaking, t.azimuth) for t in s.result.speakers]) for s in stamped]


@cache
def clean():
    return summary(run(FrameStream(ARRAY), frames()))


def ids(stamped):
    return {speaker.id for s in stamped for speaker in s.result.speakers}


def assert_only_the_talker(stamped):
    errors = [wrap(t.azimuth - np.radians(AZIMUTH)) for s in stamped for t in s.result.speakers]
    assert len(errors) > 10
    assert np.abs(errors).max() < np.radians(15)


def test_results_are_the_localizers_on_the_audios_clock():
    stamped = run(FrameStream(ARRAY), frames())
    plain = Localizer(ARRAY, 16000).push(audio())
    assert [[t.azimuth for t in s.result.speakers] for s in stamped] == [[t.azimuth for t in r.speakers] for r in plain]
    assert [s.stamp for s in stamped] == [START + 2 * PERIOD * n for n in range(1, 33)]
    assert stamped[-1].frame_id == "mics"
    assert stamped[-1].stamp_of(1.0) == START + SECOND
    assert_only_the_talker(stamped)


@pytest.mark.parametrize("counted", [True, False])
def test_repeated_frames_change_nothing(counted):
    stream, sent = FrameStream(ARRAY), frames(counted=counted)
    repeated = [frame for n in range(len(sent)) for frame in (sent[n], sent[n], sent[max(n - 5, 0)])]
    assert summary(run(stream, repeated)) == clean()
    assert (stream.counters.used, stream.counters.late, stream.counters.lost) == (64, 128, 0)


@pytest.mark.parametrize("counted", [True, False])
def test_lost_frames_are_counted_and_keep_the_time(counted):
    stream = FrameStream(ARRAY)
    stamped = run(stream, [f for n, f in enumerate(frames(counted=counted)) if n not in (9, 30, 31, 32)])
    assert (stream.counters.used, stream.counters.lost, stream.counters.restarts) == (60, 4, 0)
    assert all(s.stamp - START == round(s.result.time * SECOND) for s in stamped)
    assert len(ids(stamped)) == 1
    assert_only_the_talker(stamped)


@pytest.mark.parametrize("seed", range(3))
def test_every_frame_of_a_bad_network_is_accounted_for(seed):
    rng, sent, stream = np.random.default_rng(seed), frames(), FrameStream(ARRAY)
    middle = [n for n in range(1, 63) for _ in range(rng.choice([0, 1, 2], p=[0.05, 0.85, 0.1]))]
    order = [0, *sorted(middle, key=lambda n: n + rng.normal(0, 0.4)), 63]
    stamped = run(stream, [sent[n] for n in order])
    assert stream.counters.used + stream.counters.late == len(order)
    assert stream.counters.used + stream.counters.lost == 64
    assert np.all(np.diff([s.stamp for s in stamped]) > 0)
    assert_only_the_talker(stamped)


@pytest.mark.parametrize(
    "second",
    [
        pytest.param({}, id="a bag loops"),
        pytest.param({"start": START + 3 * SECOND, "stream_id": 2}, id="the device reopens"),
        pytest.param({"start": START + 3 * SECOND, "sample_rate": 48000}, id="the rate changes"),
        pytest.param({"start": START + 10**5 * SECOND}, id="a day passes"),
    ],
)
def test_a_new_stream_gets_new_ids(second):
    stream = FrameStream(ARRAY)
    before, (ending, *after) = run(stream, frames()), run(stream, frames(**second))
    assert (ending.flushed, ending.stream, ending.stamp) == (True, 0, before[-1].stamp)
    assert {turn.id for turn in ending.result.turns_ended} == ids(before)
    assert {(s.flushed, s.stream) for s in after} == {(False, 1)}
    assert min(ids(after)) > max(ids(before))
    assert after[0].stamp == second.get("start", START) + 2 * PERIOD
    assert (stream.counters.used, stream.counters.restarts, stream.counters.lost) == (128, 1, 0)
    assert_only_the_talker(after)


def test_a_straggler_of_the_old_stream_does_not_end_the_new_one():
    stream, old, new = FrameStream(ARRAY), frames(), frames(START + 64 * PERIOD, stream_id=2)
    run(stream, [*old[:63], *new[:5], old[63], *new[5:]])
    assert (stream.counters.restarts, stream.counters.late) == (1, 1)


@pytest.mark.parametrize("lead", [PERIOD // 2, -PERIOD // 2, 100 * SECOND])
def test_of_two_interleaved_streams_one_is_followed_until_it_stops(lead):
    stream, stamped, refused = FrameStream(ARRAY), [], 0
    older = [replace(frame, samples=frame.samples[:, ::-1]) for frame in frames()]
    newer = frames(START + lead, stream_id=2)
    for frame in [each for pair in zip(older, newer) for each in pair]:
        try:
            stamped += stream.push(frame)
        except InputError as error:
            refused += "two sources" in str(error)
    assert len(ids(stamped)) == 1 and stream.counters.restarts <= 1 and stream.counters.used <= 66
    assert refused + stream.counters.late + stream.counters.used == 128

    passed_over = newer if stamped[-1].stamp == older[-1].end_stamp else older
    after = []
    for frame in frames(passed_over[-1].end_stamp, passed_over[-1].stream_id):
        with suppress(InputError):
            after += stream.push(frame)
    assert_only_the_talker([s for s in after if not s.flushed])


@pytest.mark.parametrize(
    "restamp",
    [
        pytest.param(lambda n, f: replace(f, first_sample=0), id="the count is never filled in"),
        pytest.param(lambda n, f: replace(f, stamp=f.stamp - (n > 30) * SECOND // 2), id="the clock is set back"),
        pytest.param(
            lambda n, f: replace(f, first_sample=None, stamp=START + n // 4 * 4 * PERIOD), id="sent in bursts"
        ),
        pytest.param(lambda n, f: replace(f, first_sample=None, stamp=f.stamp + n % 3 * 9_000_000), id="stamps jitter"),
    ],
)
def test_careless_publishers_lose_nothing(restamp):
    stream = FrameStream(ARRAY)
    stamped = run(stream, [restamp(n, frame) for n, frame in enumerate(frames())])
    assert [speakers for _, speakers in summary(stamped)] == [speakers for _, speakers in clean()]
    assert stream.counters.lost == 0


@pytest.mark.parametrize("samples", [np.full((SIZE, 6), np.nan), np.zeros((SIZE, 4))])
def test_a_bad_frame_leaves_the_stream_as_it_was(samples):
    stream, sent = FrameStream(ARRAY), frames()
    stamped = run(stream, sent[:30])
    with pytest.raises(InputError):
        stream.push(Frame(samples, 48000, 5, "other", 9, 0))
    assert summary(stamped + run(stream, sent[30:])) == clean()
    assert stream.counters.rejected == 1


def test_settings_change_or_are_refused_whole():
    stream, sent = FrameStream(ARRAY, first_id=40), frames()
    before = run(stream, sent[:16])
    with pytest.raises(InputError, match="min_confidence"):
        stream.configure(ARRAY, min_confidence=7)
    before += run(stream, sent[16:32])
    stream.configure(ARRAY, hold_time=1.0)
    assert ids(before) == {40}
    assert ids(run(stream, sent[32:])) == {41}
    stream.reset()
    assert ids(run(stream, sent[40:])) == {42}


def test_muted_frames_make_no_speaker():
    stream = FrameStream(ARRAY)
    stamped = [s for frame in frames() for s in stream.push(frame, muted=True)]
    assert len(stamped) == 32
    assert not ids(stamped)


@pytest.mark.parametrize("end", [FrameStream.flush, FrameStream.reset, lambda stream: stream.configure(ARRAY)])
def test_turns_and_voices_are_ended_once(end):
    stream, sent = FrameStream(ARRAY, separate=True), frames()[:45]
    (begun,) = [turn for s in run(stream, sent) for turn in s.result.turns_begun]
    (ending,) = end(stream)
    assert [(turn.id, turn.start) for turn in ending.result.turns_ended] == [(begun.id, begun.start)]
    assert [ending.stamp_of(voice.end) for voice in ending.result.voices] == [sent[-1].end_stamp]
    assert stream.flush() == []


def test_the_pose_reaches_the_localizer_and_a_bad_one_ends_nothing():
    stream, plain, sent = FrameStream(ARRAY), Localizer(ARRAY, 16000), frames()
    for n, frame in enumerate(sent):
        pose = {"orientation": np.eye(3), "position": (0.02 * n, 0, 0)}
        results, expected = [s.result for s in stream.push(frame, **pose)], plain.push(frame.samples, **pose)
        assert repr(results) == repr(expected)
        with pytest.raises(InputError, match="position"):
            stream.push(replace(frame, stamp=frame.end_stamp, stream_id=2), position=(np.nan, 0, 0))
    assert stream.counters.restarts == 0
