"""Recordings of talkers at known directions, for any test. Angles here are degrees."""

from functools import cache

import numpy as np

from ssl_bnp.angles import unit_vectors
from ssl_bnp.arrays.loading import load_array
from ssl_bnp.simulation.acoustics import render, room_responses
from ssl_bnp.simulation.speech import VOICES, load_voice

ROOM = (6.3, 5.4, 3.2)
CENTRE = np.array([3.0, 2.6, 1.3])
CROSS = [[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0], [0, -0.032, 0]]


def ring(count, radius=0.05):
    return radius * unit_vectors(np.arange(count) * 2 * np.pi / count)


@cache
def _responses(microphones, azimuth, elevation, rt60, sample_rate):
    source = CENTRE + 1.5 * unit_vectors(*np.radians([azimuth, elevation]))
    return room_responses(ROOM, rt60, CENTRE + microphones, source, sample_rate, max_order=10)


_voice = cache(load_voice)


def recording(
    array, azimuths, *, elevations=None, spans=None, seconds=2.0, rt60=0.2, snr=30, sample_rate=16000, seed=0
):
    """Float32 of shape (samples, device channels); channels without a microphone are zero.

    Talkers are 1.5 m away. `spans` gives each a (start, end) in seconds; otherwise all speak throughout.
    """
    array = load_array(array)
    microphones = tuple(map(tuple, array.microphones))
    rng = np.random.default_rng(seed)
    samples = round(seconds * sample_rate)
    heard = 10 ** (-snr / 20) * rng.standard_normal((len(microphones), samples))
    for index, azimuth in enumerate(azimuths):
        voice = _voice(VOICES[index % len(VOICES)], sample_rate)
        start, end = (round(t * sample_rate) for t in spans[index]) if spans else (0, samples)
        dry = np.zeros(samples, np.float32)
        dry[start:end] = np.resize(np.roll(voice, -seed * sample_rate), len(dry[start:end]))
        responses = _responses(microphones, azimuth, elevations[index] if elevations else 0, rt60, sample_rate)
        heard += render(dry, responses / np.linalg.norm(responses[0]))
    audio = np.zeros((samples, array.device_channels or max(array.channels) + 1), np.float32)
    audio[:, array.channels] = 0.03 * heard.T
    return audio
