"""A talker heard by an array that turns left by 90 degrees, at 60 degrees a second. Angles are degrees."""

import numpy as np

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.arrays.loading import load_array
from ssl_bnp.simulation.speech import load_voice

RATE = 16000
BEGIN, END, SECONDS = 2.0, 3.5, 5.632
_FINER = 8


def yaw_at(seconds):
    return np.interp(seconds, [BEGIN, END], [0, 90])


def turn(azimuth, *, speaks_while_turning):
    """Audio of a respeaker_usb in the open air, with the talker at `azimuth` in the world."""
    array = load_array("respeaker_usb")
    times = np.arange(round(SECONDS * RATE)) / RATE
    voice = load_voice("john", _FINER * RATE)
    seen = np.radians(azimuth - yaw_at(times))
    leads = array.microphones[:, :2] @ [np.cos(seen), np.sin(seen)] / SPEED_OF_SOUND
    signals = np.interp((times + leads) * _FINER * RATE, np.arange(len(voice)), voice)
    if not speaks_while_turning:
        signals[:, (times > BEGIN - 0.2) & (times < END + 0.2)] = 0
    audio = np.zeros((len(times), array.device_channels), np.float32)
    audio[:, array.channels] = 0.03 * signals.T + 1e-3 * np.random.default_rng(0).standard_normal(signals.T.shape)
    return audio
