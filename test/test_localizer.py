"""Streams. Angles here are degrees."""

import tracemalloc

import numpy as np
import pytest
from rooms import CROSS, recording, ring
from scipy.spatial.transform import Rotation

from ssl_bnp import InputError, Localizer

RATE = 16000
every_method = pytest.mark.parametrize("method", ["steered", "ahb", "dma"])


def array_for(method):
    return ring(4, 0.02) if method == "dma" else ring(8)


def speaking(results, start, end):
    """The azimuths of each id that speaks between two times."""
    heard = {}
    for result in results:
        for speaker in result.speakers if start <= result.time <= end else ():
            if speaker.speaking:
                heard.setdefault(speaker.id, []).append(np.degrees(speaker.azimuth))
    return {number: np.median(azimuths) for number, azimuths in heard.items()}


def turns(array):
    """One talker, a second, silence, and the first again."""
    audio = recording(array, [40, -90], spans=[(0.5, 2), (2.5, 4)], seconds=5.5)
    return np.vstack([audio, recording(array, [40], seconds=1.5, seed=2)])


@every_method
def test_a_talker_keeps_their_id_through_another_talkers_turn(method):
    array = array_for(method)
    results = Localizer(array, RATE, method=method).push(turns(array))
    assert speaking(results, 0, 0.5) == {}
    assert speaking(results, 0.5, 2.4) == pytest.approx({1: 40}, abs=4)
    assert speaking(results, 2.7, 4.5) == pytest.approx({2: -90}, abs=4)
    assert speaking(results, 4.6, 5.5) == {}
    assert speaking(results, 5.5, 7) == pytest.approx({1: 40}, abs=4)
    assert [(s.id, s.speaking) for s in results[-1].speakers] == [(1, True), (2, False)]
    assert results[-1].count == 1


def test_a_new_talker_is_heard_within_a_fifth_of_a_second_while_another_speaks():
    delays = []
    for seed in range(5):
        audio = recording(CROSS, [40, -90], spans=[(0, 3), (2, 3)], seconds=3, seed=seed)
        results = Localizer(CROSS, RATE).push(audio)
        delays.append(min((r.time for r in results if len(r.speakers) == 2), default=9) - 2)
    assert min(delays) > 0 and np.median(delays) <= 0.2


def test_speaking_nearly_always_ends_within_0_6_s_while_another_goes_on():
    ends = []
    for seed in range(10):
        audio = recording(CROSS, [40, -90], spans=[(0, 3.5), (0, 2)], seconds=3.5, rt60=0.4, seed=seed)
        results = Localizer(CROSS, RATE).push(audio)
        ends.append(max(r.time for r in results if r.count == 2) + 0.064 - 2)
    assert np.quantile(ends, 0.85) < 0.6 and max(ends) < 1


@pytest.mark.parametrize("elevation", [35, 55, 65, 75])
def test_a_raised_talker_counts_once_and_their_elevation_is_found(elevation):
    for azimuth in (60, -100, 170):
        (speaker,) = Localizer(ring(6), RATE).push(recording(ring(6), [azimuth], elevations=[elevation]))[-1].speakers
        assert np.degrees(speaker.azimuth) == pytest.approx(azimuth, abs=8)
        assert np.degrees(speaker.elevation) == pytest.approx(elevation, abs=6)


def test_a_silent_talker_grows_uncertain_is_forgotten_and_returns_with_a_new_id():
    results = Localizer(CROSS, RATE, hold_time=2).push(turns(CROSS))
    held = [(r.time, s) for r in results for s in r.speakers if s.id == 1 and r.time > 2.6]
    assert np.all(np.diff([s.azimuth_std for _, s in held]) > 0)
    assert held[-1][0] - held[-1][1].last_spoke == pytest.approx(2, abs=0.07)
    assert list(speaking(results, 5.5, 7)) == [3]


@every_method
@pytest.mark.parametrize("seed", range(2))
def test_the_cut_into_blocks_changes_nothing(method, seed):
    array = array_for(method)
    audio = recording(array, [40, -90])
    cuts = np.sort(np.random.default_rng(seed).integers(len(audio), size=60))
    localizer = Localizer(array, RATE, method=method)
    pieces = [result for block in np.split(audio, [0, *cuts]) for result in localizer.push(block)]
    assert repr(pieces) == repr(Localizer(array, RATE, method=method).push(audio))
    assert pieces[-1].speakers


@pytest.mark.parametrize("rate", [16000, 22050, 44100, 48000, 96000, 192000])
def test_results_come_fifteen_times_a_second_in_silence(rate):
    results = Localizer(CROSS, rate).push(np.zeros((rate, 4)))
    assert np.diff([0, *(r.time for r in results), 1]).max() <= 1 / 15
    assert not any(r.speakers or r.dropped_channels for r in results)


@pytest.mark.parametrize("gap", [160, 3 * RATE])
def test_a_gap_moves_the_time_and_keeps_the_ids(gap):
    audio, localizer = recording(CROSS, [40], seconds=3), Localizer(CROSS, RATE)
    localizer.push(audio[:20000])
    localizer.skip(gap)
    results = localizer.push(audio[24000:])
    assert results[-1].time == pytest.approx((44000 + gap) / RATE, abs=0.064)
    assert speaking(results, 0, 9) == pytest.approx({1: 40}, abs=3)


def test_a_reset_starts_afresh_without_reusing_ids():
    audio, localizer = recording(CROSS, [40]), Localizer(CROSS, RATE)
    first = localizer.push(audio)
    localizer.reset()
    second = localizer.push(audio)
    assert [r.time for r in second] == [r.time for r in first]
    assert speaking(second, 0, 2) == {2: speaking(first, 0, 2)[1]}


@every_method
def test_sound_after_digital_silence_makes_no_ghost(method):
    array = array_for(method)
    audio = np.pad(recording(array, [60]), ((8000, 0), (0, 0)))
    assert speaking(Localizer(array, RATE, method=method).push(audio), 0, 3) == pytest.approx({1: 60}, abs=4)


def test_the_whole_circle_can_be_ignored():
    assert not Localizer(CROSS, RATE, ignored_sectors=[(-np.pi, np.pi)]).push(recording(CROSS, [40]))[-1].speakers


def test_the_robots_own_voice_makes_no_speaker():
    audio = recording(CROSS, [40, -90], spans=[(0, 1.5), (2, 3)], seconds=3, rt60=0.5)
    localizer = Localizer(CROSS, RATE)
    results = localizer.push(audio[:24000], muted=True) + localizer.push(audio[24000:])
    assert speaking(results, 0, 3) == pytest.approx({1: -90}, abs=4)


def test_an_ignored_sector_may_span_the_back():
    localizer = Localizer(CROSS, RATE, ignored_sectors=[np.radians([150, -150])])
    assert speaking(localizer.push(recording(CROSS, [-170, 40])), 0, 2) == pytest.approx({1: 40}, abs=3)


@every_method
def test_talkers_stay_put_while_the_array_turns_at_sixty_degrees_a_second(method):
    array, block = array_for(method), RATE // 20
    localizer = Localizer(array, RATE, method=method)
    localizer.push(recording(array, [-100], spans=[(0, 1.5)], seconds=2.5), orientation=np.eye(3))
    for number, yaw in enumerate(np.clip(3 * np.arange(-20, 45), 0, 90)):
        audio = recording(array, [50 - int(yaw)], seconds=3.3)[number * block :][:block]
        for result in localizer.push(audio, orientation=Rotation.from_euler("z", yaw, degrees=True)):
            world = {s.id: (np.degrees(s.azimuth) + yaw + 180) % 360 - 180 for s in result.speakers}
            assert number < 15 or world == pytest.approx({1: -100, 2: 50}, abs=8)


def test_a_microphone_that_dies_and_returns_is_reported_for_that_time():
    audio = recording(ring(6), [40], seconds=6)
    audio[2 * RATE : 4 * RATE, 4] = 0
    results = Localizer(ring(6), RATE).push(audio)
    assert [results[int(t / 0.064)].dropped_channels for t in (1.9, 3.5, 5.5)] == [(), (4,), ()]
    assert speaking(results, 0, 6) == pytest.approx({1: 40}, abs=3)


def test_memory_stays_flat():
    audio, localizer = turns(CROSS), Localizer(CROSS, RATE)
    tracemalloc.start()
    try:
        sizes = []
        for _ in range(4):
            localizer.push(audio)
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 50_000


def test_a_bad_block_is_refused_and_changes_nothing():
    audio, localizer = recording(CROSS, [40]), Localizer(CROSS, RATE)
    results = localizer.push(audio[:9000])
    for block, options in (
        (np.full((512, 4), np.inf), {}),
        (audio[:512], {"orientation": [0, 0, 0, 0]}),
        (audio[:512], {"orientation": -np.eye(3)}),
        (audio[:512], {"orientation": 1.2}),
    ):
        with pytest.raises(InputError):
            localizer.push(block, **options)
    assert repr(results + localizer.push(audio[9000:])) == repr(Localizer(CROSS, RATE).push(audio))


@pytest.mark.parametrize("options", [{"ignored_sectors": [(150, 210)]}, {"ignored_sectors": [1]}, {"first_id": 0}])
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Localizer(CROSS, RATE, **options)
