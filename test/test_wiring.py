"""Miswired arrays are mended or refused, and sound ones are left alone."""

from functools import cache

import numpy as np
import pytest
from rooms import CENTRE, CROSS, ROOM, recording, ring
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from ssl_bnp import Localizer, load_array, localize
from ssl_bnp.arrays.loading import preset_names
from ssl_bnp.frontend.front_end import ArrayStatus, FrontEnd
from ssl_bnp.frontend.stft import step_samples
from ssl_bnp.frontend.wiring import WiringWatch
from ssl_bnp.simulation.acoustics import render, room_responses
from ssl_bnp.simulation.speech import load_voice

RATE = 16000
SOUND = ArrayStatus()


def positions(name):
    return load_array(name).microphones


@cache
def talk(name, rate=RATE):
    """The microphones' channels. Talkers at 40 and 160 degrees take turns."""
    audio = recording(name, [40, 160], spans=[(0.3, 3), (3.3, 6)], seconds=6, rt60=0.35, sample_rate=rate)
    return audio[:, load_array(name).channels]


def statuses(audio, microphones, rate=RATE, front_end=None):
    front_end, size = front_end or FrontEnd(np.array(microphones), rate), step_samples(rate)
    found = []
    for start in range(0, len(audio) - size + 1, size):
        spectra = front_end(audio[start : start + size].T.astype(np.float32))
        assert not (spectra and front_end.status.fault)
        found.append(front_end.status)
    return found


def from_second(start, found):
    return set(found[round(start / 0.064) :])


def swapped(audio):
    return audio[:, [1, 0, *range(2, audio.shape[1])]]


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize("name", preset_names())
def test_an_inverted_microphone_is_found_and_a_sound_array_left_alone(name):
    audio, microphones = talk(name), positions(name)
    gains = 10 ** np.random.default_rng(0).uniform(-0.2, 0.2, len(microphones))
    assert set(statuses(audio * gains, microphones)) == {SOUND}
    gains[1] *= -1
    assert from_second(1, statuses(audio * gains, microphones)) == {ArrayStatus(inverted=(1,))}


def test_mending_gives_the_spectra_of_the_sound_array():
    audio, microphones = talk("respeaker_6mic").T, positions("respeaker_6mic")
    sound, mended = FrontEnd(microphones, RATE), FrontEnd(microphones, RATE)
    for step in np.split(audio[:, :20480], 20, axis=1):
        expected, spectra = sound(step), mended(step * np.float32([[-1], [1], [1], [-1], [1], [1]]))
    assert mended.status.inverted == (0, 3) and np.array_equal(spectra.stft, expected.stft)


@pytest.mark.parametrize("method", ["steered", "ahb", "dma"])
def test_every_method_hears_through_an_inverted_microphone(method):
    name = "ahb_paper" if method == "ahb" else "dma_paper"
    audio = talk(name)[: 3 * RATE].copy()
    audio[:, 2] *= -1
    result = localize(audio, RATE, name, method=method)
    assert result.inverted_channels == (2,) and np.degrees(result.speakers[0].azimuth) == pytest.approx(40, abs=8)


@pytest.mark.parametrize("name", sorted(set(preset_names()) - {"ahb_paper", "minidsp_uma16"}))
def test_two_swapped_channels_are_a_fault_that_lasts(name):
    faults = {status.fault for status in from_second(2.5, statuses(swapped(talk(name)), positions(name)))}
    assert len(faults) == 1 and "order" in faults.pop()


@pytest.mark.parametrize(
    ("true", "stated"),
    [("pepper", "respeaker_usb"), ("respeaker_usb", "kinect_v1"), ("respeaker_flex_linear", "respeaker_xvf3800")],
)
def test_the_wrong_preset_is_a_fault(true, stated):
    assert statuses(talk(true), positions(stated))[-1].fault


@pytest.mark.parametrize(("rate", "gain"), [(44100, 1e-4), (48000, 1e4)])
def test_rate_gain_and_rotation_change_no_finding(rate, gain):
    audio, turned = (
        gain * talk("respeaker_usb", rate),
        Rotation.random(random_state=1).apply(positions("respeaker_usb")),
    )
    assert set(statuses(audio, turned, rate)) == {SOUND}
    assert statuses(audio * [1, 1, -1, 1], turned, rate)[-1] == ArrayStatus(inverted=(2,))
    assert statuses(swapped(audio), turned, rate)[-1].fault


@pytest.mark.parametrize("spoil", [swapped, lambda audio: audio * [1, -1, 1, 1]])
def test_a_fault_that_comes_late_is_found_outlasts_a_restart_and_clears(spoil):
    audio, front_end = talk("respeaker_usb"), FrontEnd(positions("respeaker_usb"), RATE)
    assert statuses(audio, None, front_end=front_end)[-1] == SOUND
    found = statuses(spoil(np.tile(audio, (2, 1))), None, front_end=front_end)[-1]
    front_end.restart()
    assert found != SOUND and set(statuses(1e-3 * noise((RATE, 4)), None, front_end=front_end)) == {found}
    assert statuses(audio, None, front_end=front_end)[-1] == SOUND


def test_nobody_is_reported_while_the_delays_fit_no_direction():
    audio, localizer = talk("respeaker_6mic"), Localizer(positions("respeaker_6mic"), RATE)
    assert all(result.fault and not result.speakers for result in localizer.push(swapped(audio))[16:])
    last = localizer.push(audio)[-1]
    assert not last.fault and np.degrees([s.azimuth for s in last.speakers if s.speaking]) == pytest.approx(
        [160], abs=6
    )


@pytest.mark.parametrize(("level", "hears"), [(3, False), (1, False), (0.1, False), (0.03, False), (0.7, True)])
def test_a_hissing_microphone_stays_out(level, hears):
    audio = talk("respeaker_usb").copy()
    audio[:, 2] = hears * audio[:, 2] + level * audio.std() * noise(len(audio))
    assert from_second(1.2, statuses(audio, positions("respeaker_usb"))) == {ArrayStatus(dropped=(2,))}


def test_a_microphone_that_stops_hissing_comes_back():
    audio = np.tile(talk("respeaker_usb"), (2, 1))
    audio[: 3 * RATE, 2] = audio.std() * noise(3 * RATE)
    found = statuses(audio, positions("respeaker_usb"))
    assert found[40].dropped == (2,) and from_second(8, found) == {SOUND}


@pytest.mark.parametrize("name", ["respeaker_usb", "minidsp_uma8", "minidsp_uma16", "kinect_v1"])
@pytest.mark.parametrize("offset", [(0.01, 0, 0.15), (0.15, 0.1, -0.1), (0.1, 0, 1.5)], ids=str)
def test_a_talker_close_by_or_overhead_is_no_fault(name, offset):
    responses = room_responses(ROOM, 0.3, CENTRE + positions(name), CENTRE + offset, RATE, max_order=6)
    audio = render(np.pad(load_voice("john", RATE)[: 3 * RATE], (4000, 0)), responses).T
    assert set(statuses(audio / audio.std() + 0.01 * noise(audio.shape), positions(name))) == {SOUND}


@pytest.mark.parametrize("name", ["pepper", "respeaker_6mic"])
def test_a_body_that_lengthens_the_delays_and_rough_positions_are_no_fault(name):
    stated = positions(name) / 1.5 + 0.002 * noise(positions(name).shape) * [1, 1, 0]
    assert set(statuses(talk(name), stated)) == {SOUND}


def test_wind_is_no_fault():
    audio = talk("respeaker_usb")
    gusts = lfilter([1], [1, -0.97], noise(audio.shape), axis=0) * np.sin(np.c_[: len(audio)] / 3000).clip(0) ** 2
    assert set(statuses(audio / audio.std() + 2 * gusts / gusts.std(), positions("respeaker_usb"))) == {SOUND}


@pytest.mark.parametrize("signs", [(1, -1, 1, 1), (1, 1, -1, -1)])
def test_a_tone_with_a_node_between_the_microphones_inverts_none(signs):
    time = np.arange(6 * RATE) / RATE
    beeps = np.sin(2 * np.pi * 330 * time) * np.sin(np.pi * time).clip(0) ** 2
    assert set(statuses(np.outer(beeps, signs) + 1e-3 * noise((len(time), 4)), CROSS)) == {SOUND}


def test_the_watch_looks_seldom_at_a_sound_array_and_never_in_a_quiet_room(monkeypatch):
    looks, look = [], WiringWatch._look
    monkeypatch.setattr(WiringWatch, "_look", lambda *arguments: looks.append(1) or look(*arguments))
    statuses(noise((6 * RATE, 6)), ring(6))
    assert not looks
    steps = len(statuses(np.tile(talk("respeaker_6mic"), (5, 1)), positions("respeaker_6mic")))
    assert 0 < len(looks) < steps / 10


def test_rounding_in_silence_drops_no_microphone():
    audio = np.zeros((RATE, 4))
    audio[:, [0, 2]] = noise((RATE, 2)).clip(-1, 1).round() / 2**15
    assert set(statuses(audio, CROSS)) == {SOUND}


@pytest.mark.parametrize("azimuth", [20, 90, -135])
def test_a_wide_array_is_mended_too(azimuth):
    microphones = ring(4, 0.3)
    audio = recording(microphones, [azimuth], spans=[(0.3, 3)], seconds=3, rt60=0.4, snr=15)
    assert set(statuses(audio, microphones)) == {SOUND}
    assert from_second(1.5, statuses(audio * [1, 1, -1, 1], microphones)) == {ArrayStatus(inverted=(2,))}
