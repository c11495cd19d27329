from functools import cache

import numpy as np
import pytest
import soundfile
from commands import refusal, run
from rooms import CROSS, recording, ring

from ssl_bnp import load_array
from ssl_bnp.angles import unit_vectors
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.arrays.loading import preset_names
from ssl_bnp.diagnosis import levels
from ssl_bnp.diagnosis.checkup import check
from ssl_bnp.simulation.speech import load_voice

RNG = np.random.default_rng(0)


@cache
def talk(name="respeaker_usb", rate=16000):
    return recording(name, [20, 130], spans=[(0.3, 3), (3, 6)], seconds=6, sample_rate=rate)


def faults(audio, array="respeaker_usb"):
    return [(fault.kind, *fault.channels) for fault in check(audio, 16000, load_array(array)).faults]


def gated(signal):
    power = np.convolve(signal**2, np.ones(800), "same")
    return signal * np.where(power > np.median(power), 1, 0.05)


@pytest.mark.parametrize("name", preset_names())
def test_a_sound_array_has_no_fault(name):
    rate = 44100 if name == "pepper" else 16000
    checkup = check(talk(name, rate), rate, load_array(name))
    assert not checkup.faults and len(checkup.waves) >= 3


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("dead", lambda x: 0 * x + 0.2),
        ("dead", lambda x: 0.03 * x),
        ("clipped", lambda x: x.clip(-0.08, 0.08)),
        ("clipped", lambda x: x.clip(None, 0.08)),
        ("duplicated", lambda x: 0.5 * talk()[:, 1]),
        ("processed", lambda x: np.roll(x, 80)),
        ("processed", gated),
        ("unrelated", lambda x: np.roll(x, 3000)),
        ("unrelated", lambda x: RNG.normal(0, 0.01, len(x))),
        ("inverted", lambda x: -x),
        ("level", lambda x: 6 * x),
    ],
)
def test_a_spoilt_channel_is_named_alone(kind, spoil):
    audio = talk().copy()
    audio[:, 3] = spoil(audio[:, 3])
    assert faults(audio) == [(kind, 3)]


def test_order_and_size():
    microphones = load_array("respeaker_usb").microphones
    assert faults(talk()[:, [0, 2, 1, 3, 4, 5]]) == [("order",)]
    assert faults(talk()[:, 1:5], microphones / 2) == faults(talk()[:, 1:5], microphones * 2) == [("size",)]
    assert not faults(talk()[:, 1:5], microphones / 1.4)  # as on a solid head


def test_a_talker_overhead_is_not_a_small_array():
    audio = recording("respeaker_usb", [30], elevations=[60], seconds=4, rt60=0.4)
    checkup = check(audio, 16000, load_array("respeaker_usb"))
    assert not checkup.faults and len(checkup.waves) > 1 and max(wave.scale for wave in checkup.waves) < 0.6


def test_gains_offsets_and_few_bits_are_no_fault():
    assert not faults(talk() * [1, 0.7, 1.4, 1, 1.2, 1] + [0, 0.1, 0, -0.2, 0, 0])
    assert not levels.clipped(RNG.normal(0, 0.6, (4, 16000)).round() / 2**15)


def checked(tmp_path, audio, *arguments):
    soundfile.write(tmp_path / "a.wav", audio, 16000, "FLOAT")
    return run("check", tmp_path / "a.wav", "--array", "respeaker_usb", *arguments)


def heard(outcome):
    angles = outcome.out.partition("Sound came from ")[2].partition(" degrees")[0]
    return [int(angle) for angle in angles.split(", ")]


def test_command_says_where_the_sound_came_from(tmp_path):
    outcome = checked(tmp_path, talk())
    assert outcome.status == 0 and heard(outcome) == pytest.approx([20, 130], abs=6)


def test_command_gives_a_line_the_angle_in_front(tmp_path):
    outcome = checked(tmp_path, talk("kinect_v1"), "--array", "kinect_v1")
    assert heard(outcome) == pytest.approx([20, 50], abs=6)


def test_command_finds_the_raw_channels(tmp_path):
    audio = talk().copy()
    audio[:, 0] = np.roll(gated(audio[:, 1:5].mean(axis=1)), 900)
    outcome = checked(tmp_path, audio, "--channels", "0,1,2,3")
    assert outcome.status == 1 and "channel 0" in outcome.out and "--channels 1,2,3,4" in outcome.out


@pytest.mark.parametrize("shift", range(1, 8))
def test_the_advised_channels_follow_a_driver_that_starts_on_a_later_slot(shift):
    audio = np.roll(talk("respeaker_6mic")[:48000], shift, axis=1)
    advised = check(audio, 16000, load_array("respeaker_6mic")).raw_channels
    assert advised == tuple((channel + shift) % 8 for channel in range(6))


@pytest.mark.parametrize("azimuth", [0, 45])
def test_channels_that_a_noiseless_wave_reaches_together_are_no_copies(azimuth, tmp_path):
    speech = np.fft.rfft(np.pad(load_voice("john", 16000)[:56000], 4000))
    leads = np.array(CROSS) @ unit_vectors(np.radians(azimuth)) / SPEED_OF_SOUND
    audio = 0.03 * np.fft.irfft(speech[:, None] * np.exp(2j * np.pi * np.outer(np.arange(32001) / 4, leads)), axis=0)
    assert not faults(audio, CROSS)
    assert faults(audio[:, [0, 0, 0, 0]], CROSS) == [("duplicated", 1, 2, 3)]
    soundfile.write(tmp_path / "a.wav", audio, 16000)
    assert not run("locate", tmp_path / "a.wav", "--array", "dma_paper").err


def test_an_inverted_channel_of_a_wide_array_is_found():
    audio = recording(ring(4, 0.3), [20], spans=[(0.3, 3)], seconds=3)
    assert faults(audio * [1, 1, -1, 1], ring(4, 0.3)) == [("inverted", 2)]


def test_a_swap_that_the_talkers_own_delays_hide_is_found():
    audio = recording("respeaker_usb", [45], seconds=4, rt60=0.4)
    assert not faults(audio) and faults(audio[:, [0, 2, 1, 3, 4, 5]]) == [("order",)]


def test_command_suspects_the_firmware(tmp_path):
    assert "6-channel firmware" in checked(tmp_path, talk()[:, [1] * 6]).out
    assert "6-channel firmware" in checked(tmp_path, talk()[:, 1]).err


def test_command_passes_nothing_that_it_could_not_hear(tmp_path):
    assert "Too little speech" in checked(tmp_path, RNG.normal(0, 0.01, (64000, 6))).out
    assert "unmute" in checked(tmp_path, np.zeros((64000, 6))).out
    checked(tmp_path, talk()[:4000])
    assert "1 s is needed" in refusal("check", tmp_path / "a.wav", "--array", "respeaker_usb")
