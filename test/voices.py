"""Separated voices on the recording's time axis, and how well they match what was said."""

from itertools import pairwise

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.signal import correlate

from ssl_bnp.separation.voice import VOICE_RATE
from ssl_bnp.simulation.speech import VOICES, load_voice


def laid_out(voices, seconds):
    """One signal for each id."""
    signals = {}
    for id_ in sorted({voice.id for voice in voices}):
        own = [voice for voice in voices if voice.id == id_]
        assert all(one.end <= following.time for one, following in pairwise(own))
        signal = signals[id_] = np.zeros(round(seconds * VOICE_RATE))
        for voice in own:
            assert voice.samples.dtype == np.float32
            assert voice.time >= 0
            first = round(voice.time * VOICE_RATE)
            signal[first : first + len(voice.samples)] = voice.samples
    return signals


def said(index, span, seconds):
    """What talker `index` of `rooms.recording` says."""
    dry = np.zeros(round(seconds * VOICE_RATE))
    part = dry[round(span[0] * VOICE_RATE) : round(span[1] * VOICE_RATE)]
    part[:] = np.resize(load_voice(VOICES[index], VOICE_RATE), len(part))
    return dry


def sdr(dry, heard, start=0.0, end=None):
    """The signal to distortion ratio in dB between two times. Echoes within 64 ms count as signal."""
    span = slice(round(start * VOICE_RATE), end and round(end * VOICE_RATE))
    dry, heard = dry[span], heard[span].astype(float)
    own, cross = (correlate(signal, dry, method="fft")[len(dry) - 1 :][:1024] for signal in (dry, heard))
    own[0] *= 1 + 1e-9
    wanted = solve_toeplitz(own, cross) @ cross
    return 10 * np.log10(wanted / (heard @ heard - wanted))
