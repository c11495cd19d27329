"""Turns, as results tell of them. Angles here are degrees."""

import numpy as np
import pytest
from candidates import candidate, updates
from rooms import recording, ring

from ssl_bnp import Localizer
from ssl_bnp.tracking.tracker import Tracker

RATE = 16000


def ended(told):
    return [turn for each in told for turn in each.turns_ended]


@pytest.mark.parametrize("method", ["steered", "ahb"])
def test_turns_have_their_true_times_and_directions(method):
    audio = recording(ring(8), [40, -90], spans=[(0.5, 2), (2.5, 4)], seconds=5.5)
    localizer = Localizer(ring(8), RATE, method=method)
    results = localizer.push(np.vstack([audio, recording(ring(8), [40], seconds=1.5, seed=2)]))
    assert [turn.id for turn in ended(results)] == [1, 2]
    turns = ended([*results, localizer.flush()])
    assert [turn.id for turn in turns] == [1, 2, 1]
    assert np.array([(t.start, t.end) for t in turns]) == pytest.approx(
        np.array([(0.5, 2), (2.5, 4), (5.5, 7)]), abs=0.2
    )
    assert np.degrees([turn.azimuth for turn in turns]) == pytest.approx([40, -90, 40], abs=4)
    begun = [(result, turn) for result in results for turn in result.turns_begun]
    assert [(turn.id, turn.start) for _, turn in begun] == [(turn.id, turn.start) for turn in turns]
    assert all(
        np.isnan(turn.end) and turn.speaker in result.speakers[: result.count]
        for result, turn in begun
        if method == "steered"
    )


def test_a_flush_ends_each_turn_once_and_the_stream_may_go_on():
    audio, localizer = recording(ring(6), [40], seconds=3), Localizer(ring(6), RATE)
    assert localizer.flush().turns_ended == ()
    localizer.push(audio[:24000])
    result = localizer.flush()
    assert (result.time, result.count, len(result.turns_ended)) == (1.5, 0, 1)
    assert localizer.flush().turns_ended == ()
    (turn,) = ended([*localizer.push(audio[24000:]), localizer.flush()])
    assert turn.id == 1 and turn.start >= result.turns_ended[0].end


def test_a_long_gap_ends_a_turn():
    audio, localizer = recording(ring(6), [40]), Localizer(ring(6), RATE)
    results = localizer.push(audio)
    localizer.skip(10 * RATE)
    first, second = ended([*results, *localizer.push(audio), localizer.flush()])
    assert first.end <= 2 and second.start > 11.9


@pytest.mark.parametrize(("pause", "count"), [(0.5, 1), (1.2, 2)])
def test_only_a_long_pause_parts_two_turns(pause, count):
    assert len(ended(updates(lambda t: [candidate(0)] * (t < 1 or 1 + pause < t < 3), 5).values())) == count


def test_a_turn_starts_before_its_talker_got_an_id_and_ends_before_the_detector_lets_go():
    def heard(time):
        return [candidate(0, 0.8, existence=float(time > 1.6), strength=float(time < 3))] * (1.1 < time < 3.4)

    (turn,) = ended(updates(heard, 5).values())
    assert (turn.start, turn.end) == pytest.approx((1.05, 2.95), abs=0.07)


def test_the_turn_of_a_talker_who_is_forgotten_at_once_still_ends():
    (turn,) = ended(updates(lambda t: [candidate(20 * t)] * (t < 3), 5, tracker=Tracker(0.5, 0, 1)).values())
    assert np.degrees([turn.azimuth, turn.azimuth_spread, turn.speaker.azimuth]) == pytest.approx([30, 17, 60], abs=4)
