"""The speech that comes with the package."""

from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

VOICE_FOLDER = Path(__file__).with_name("voices")
VOICES = ("ljspeech", "john", "cori", "john_low")


def load_voice(name: str, sample_rate: int = 16000) -> np.ndarray:
    """About 12 s of one of `VOICES`, as float32 at unit power."""
    signal, rate = soundfile.read(VOICE_FOLDER / f"{name}.ogg", dtype="float32")
    return resample_poly(signal / signal.std(), sample_rate, rate).astype(np.float32)
