"""The default method on clips."""

import numpy as np
import pytest
from rooms import CROSS, recording, ring
from scipy.spatial.transform import Rotation

from ssl_bnp import InputError, localize
from ssl_bnp.angles import wrap
from ssl_bnp.simulation.acoustics import diffuse_field, render, room_responses
from ssl_bnp.simulation.sounds import synthesise

RATE = 16000
GEOMETRIES = {
    "cross": CROSS,
    "ring of 32": ring(32, 0.08),
    "sparse triangle": ring(3, 0.115),
    "3 cm across": ring(4, 0.015),
    "50 cm across": ring(6, 0.25),
    "grid": [[0.04 * x, 0.05 * y, 0] for x in range(3) for y in range(2)],
    "solid": [[0.04, 0, 0], [-0.02, 0.035, 0], [-0.02, -0.035, 0], [0, 0, 0.055]],
    "off centre": np.add(ring(5), [0.1, -0.05, 0.02]),
}


def azimuths(result):
    return sorted(np.degrees([speaker.azimuth for speaker in result.speakers]))


def point_noise(kind, microphones, samples):
    centre = np.array([3.0, 2.6, 1.3])
    responses = room_responses((6.3, 5.4, 3.2), 0.25, centre + microphones, [3, 1, 1.5], RATE, max_order=8)
    heard = render(synthesise(kind, np.random.default_rng(1), samples, RATE), responses).T
    return heard / heard.std()


@pytest.mark.parametrize("name", GEOMETRIES)
def test_any_geometry_finds_two_talkers_and_no_ghost(name):
    microphones = np.array(GEOMETRIES[name], float)
    result = localize(recording(microphones - microphones.mean(0), [-123, 38]), RATE, microphones)
    assert azimuths(result) == pytest.approx([-123, 38], abs=4)
    assert all(0.5 < s.confidence <= 1 and 0 < s.azimuth_std < 0.12 for s in result.speakers)


@pytest.mark.parametrize("truth", [[179], [-150, -60, 15], [-130, -20, 10, 100]])
def test_the_count_is_found(truth):
    result = localize(recording(ring(8), truth, rt60=0.4, snr=20), RATE, ring(8))
    assert result.count == len(truth)
    assert all(np.abs(wrap(np.radians(np.subtract(azimuths(result), each)))).min() < 0.06 for each in truth)


@pytest.mark.parametrize("count", [2, 4])
def test_a_line_reports_the_angle_in_front_and_no_elevation(count):
    line = [[0, y, 0] for y in np.linspace(-0.05, 0.05, count)]
    (speaker,) = localize(recording(line, [145]), RATE, line).speakers
    assert np.degrees(speaker.azimuth) == pytest.approx(35, abs=4)
    assert np.isnan(speaker.elevation) and np.isnan(speaker.elevation_std)


@pytest.mark.parametrize(("name", "elevation"), [("cross", 45), ("cross", -35), ("solid", 30)])
def test_elevation_is_found_and_a_flat_array_reports_its_upper_side(name, elevation):
    array = GEOMETRIES[name]
    (speaker,) = localize(recording(array, [70], elevations=[elevation]), RATE, array).speakers
    assert np.degrees([speaker.azimuth, speaker.elevation]) == pytest.approx([70, abs(elevation)], abs=9)


def test_the_louder_talker_leads():
    quiet, loud = recording(CROSS, [10], seed=1), recording(CROSS, [120], seed=3)
    speakers = localize(0.5 * quiet + loud, RATE, CROSS).speakers
    assert np.degrees([s.azimuth for s in speakers]) == pytest.approx([120, 10], abs=4)


@pytest.mark.parametrize("seed", range(4))
def test_turning_and_shuffling_the_array_turns_the_answer(seed):
    rng, audio = np.random.default_rng(seed), recording(ring(6), [-40, 60])
    turn, order = rng.uniform(-100, 100), rng.permutation(6)
    turned = Rotation.from_euler("z", turn, degrees=True).apply(ring(6))
    expected = np.add(azimuths(localize(audio, RATE, ring(6))), turn)
    assert azimuths(localize(audio[:, order], RATE, turned[order])) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("gain", [1e-5, 1e-2, 3e4, 2e9])
def test_level_changes_nothing(gain):
    audio = recording(CROSS, [-40, 60])
    expected = azimuths(localize(audio, RATE, CROSS))
    assert azimuths(localize(gain * audio, RATE, CROSS)) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.int64, np.float16, np.float64])
def test_the_type_of_the_samples_changes_nothing(dtype):
    audio = np.rint(recording(CROSS, [-40, 60]) * 4000)
    expected = azimuths(localize(audio.astype(np.float32), RATE, CROSS))
    assert azimuths(localize(audio.astype(dtype), RATE, CROSS)) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("rate", [22050, 44100, 48000, 96000])
def test_any_sample_rate_serves(rate):
    result = localize(recording(CROSS, [-40, 60], sample_rate=rate), rate, CROSS)
    assert azimuths(result) == pytest.approx([-40, 60], abs=3)


def test_a_brief_talker_is_found_in_a_long_clip():
    audio = recording(CROSS, [-40, 60], spans=[(0, 20), (13, 14.5)], seconds=20)
    assert azimuths(localize(audio, RATE, CROSS)) == pytest.approx([-40, 60], abs=3)


@pytest.mark.parametrize(("gain", "start", "end"), [(1e-3, 0, 3200), (0, 15000, 17800)])
def test_a_hushed_start_or_a_dropout_loses_nobody(gain, start, end):
    audio = recording(CROSS, [-130, -40, 60], rt60=0.4, snr=10)
    audio[start:end] *= gain
    cut = localize(audio, RATE, CROSS)
    assert azimuths(cut) == pytest.approx([-130, -40, 60], abs=4)
    assert min(s.confidence for s in cut.speakers) > 0.8


def test_an_echo_from_a_nearby_wall_is_no_talker():
    for seed in range(3):
        direct, echo = (recording(ring(6), [azimuth], seed=seed, snr=35) for azimuth in (20, -110))
        audio = direct[100:] + 0.5 * echo[:-100]
        assert azimuths(localize(audio, RATE, ring(6))) == pytest.approx([20], abs=3)


def test_a_mirrored_array_gives_the_mirrored_answer():
    audio = recording(ring(6), [-40, 60], rt60=0.4)
    plain, mirrored = (localize(audio, RATE, ring(6) * [1, side, 1]).speakers for side in (1, -1))
    assert [-s.azimuth for s in mirrored] == pytest.approx([s.azimuth for s in plain], abs=2e-3)


@pytest.mark.parametrize("azimuth", [-150, -70, 25])
def test_the_echoes_of_a_long_speech_do_not_pull_its_direction(azimuth):
    audio = recording(ring(8), [azimuth], seconds=4, rt60=0.7, snr=40)
    assert azimuths(localize(audio, RATE, ring(8))) == pytest.approx([azimuth], abs=2)


def test_silence_an_offset_and_diffuse_noise_hold_nobody():
    diffuse = diffuse_field(np.random.default_rng(0), ring(6), 2 * RATE, RATE).T
    for audio in (0 * diffuse, 0 * diffuse + 0.3, diffuse):
        assert localize(audio, RATE, ring(6)).speakers == ()


@pytest.mark.parametrize("kind", ["fan", "hum", "water", "clatter"])
def test_other_sounds_are_not_speakers_and_hide_none(kind):
    noise, talker = point_noise(kind, ring(6), 2 * RATE), recording(ring(6), [30])
    assert localize(noise + 0.01 * np.random.default_rng(0).normal(size=noise.shape), RATE, ring(6)).count == 0
    assert azimuths(localize(talker + 0.5 * talker.std() * noise, RATE, ring(6))) == pytest.approx([30], abs=3)


@pytest.mark.parametrize("fault", ["silent", "hissing", "stuck", "roaring"])
def test_a_broken_microphone_is_dropped_and_named(fault):
    audio = recording("respeaker_usb", [-40, 60])
    hiss = audio.std() * np.random.default_rng(0).normal(size=len(audio))
    audio[:, 3] = {"silent": 0, "hissing": hiss / 300, "stuck": 0.7, "roaring": 100 * hiss}[fault]
    result = localize(audio, RATE, "respeaker_usb")
    assert azimuths(result) == pytest.approx([-40, 60], abs=5)
    assert result.dropped_channels == (3,)


@pytest.mark.parametrize(("samples", "death"), [(32000, 16000), (32000, 7000), (33000, 8250), (16500, 4100)])
def test_a_microphone_that_dies_midway_makes_no_ghost_and_is_named(samples, death):
    audio = recording(ring(6), [60], seconds=samples / RATE)
    audio[death:, 2] = 0
    result = localize(audio, RATE, ring(6))
    assert azimuths(result) == pytest.approx([60], abs=3)
    assert result.dropped_channels == (2,)


def test_a_triangle_that_loses_a_microphone_reports_no_mirror_image():
    audio = recording(ring(3), [170]) * [0, 1, 1]
    result = localize(audio, RATE, ring(3))
    assert (result.speakers, result.dropped_channels) == ((), (0,))


def test_channels_filled_with_copies_give_no_direction():
    result = localize(recording(CROSS, [60])[:, [0, 1, 0, 1]], RATE, CROSS)
    assert (result.speakers, result.dropped_channels) == ((), (0, 1, 2, 3))


def test_channels_that_are_equal_by_symmetry_are_kept():
    line = [[0, y, 0] for y in (-0.06, -0.02, 0.02, 0.06)]
    result = localize(recording(line, [0])[:, [0, 0, 0, 0]], RATE, line)
    assert azimuths(result) == pytest.approx([0], abs=1)


def test_unequal_gains_offsets_and_clipping_are_borne():
    audio = recording(CROSS, [-40, 60]) * [1.5, 0.7, 1, 1.2]
    limit = np.quantile(np.abs(audio), 0.98)
    result = localize(np.add(audio.clip(-limit, limit), [0.3, -0.2, 0, 0.1]), RATE, CROSS)
    assert azimuths(result) == pytest.approx([-40, 60], abs=4)
    assert result.dropped_channels == ()


@pytest.mark.parametrize(
    ("audio", "reason"),
    [
        (np.zeros((RATE, 3)), "3 channels"),
        (np.zeros((4, RATE)), "transpose"),
        (np.zeros(RATE), "shape"),
        (np.zeros((0, 4)), "at least 0.25 s"),
        (np.full((RATE, 4), np.nan), "NaN"),
        (np.full((RATE, 4), 1e300), "beyond"),
        (np.zeros((RATE, 4), complex), "real numbers"),
        ("talk.wav", "real numbers"),
    ],
)
def test_bad_audio_is_refused(audio, reason):
    with pytest.raises(InputError, match=reason):
        localize(audio, RATE, CROSS)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sample_rate": 8000}, "16000"),
        ({"method": "music"}, "steered"),
        ({"min_confidence": 50}, "0.95"),
        ({"array": [[0, 0, 0.03 * z] for z in range(4)]}, "vertical line"),
    ],
)
def test_bad_settings_are_refused(changes, reason):
    with pytest.raises(InputError, match=reason):
        localize(np.zeros((RATE, 4)), **{"sample_rate": RATE, "array": CROSS} | changes)
