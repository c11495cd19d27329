"""Checks on the audio that callers hand in."""

import numpy as np
from numpy.typing import ArrayLike

from ssl_bnp.arrays.geometry import MAX_CHANNELS, MicArray
from ssl_bnp.errors import InputError

MAX_SAMPLE = 1e12  # leaves room to square a sample in float32


def check_channel_count(count: int, array: MicArray) -> None:
    """Refuse audio of `count` channels unless it is what the array's device gives."""
    if array.device_channels is None:
        if count <= max(array.channels):
            raise InputError(f"channels names channel {max(array.channels)}, but the audio has only {count} (from 0)")
    elif count != array.device_channels:
        raise InputError(
            f"the audio has {count} channel{'s' * (count != 1)}, but {array.name} gives {array.device_channels}; "
            f"if this is the right array, name its {len(array.channels)} microphones' channels with the "
            "channels option"
        )


def microphone_signals(audio: ArrayLike, array: MicArray) -> np.ndarray:
    """The microphones' channels of `audio` (samples, channels), as float32 of shape (mics, samples)."""
    try:
        samples = np.asarray(audio)
    except ValueError as error:
        raise InputError("audio must be an array of shape (samples, channels)") from error
    if samples.dtype.kind not in "fiu":
        raise InputError(f"audio must hold real numbers, not {samples.dtype}")
    if samples.ndim != 2:
        raise InputError(f"audio must have shape (samples, channels), not {samples.shape}")
    rows, columns = samples.shape
    if columns != array.device_channels and columns > MAX_CHANNELS and rows <= MAX_CHANNELS:
        raise InputError(f"audio of shape {samples.shape} looks like (channels, samples); transpose it")
    check_channel_count(columns, array)
    signals = samples if array.channels == tuple(range(columns)) else samples.take(array.channels, axis=1)
    if samples.dtype.kind == "f":
        wide = signals if signals.itemsize > 2 else signals.astype(np.float32)
        # Also false for NaN.
        if not float(np.vdot(wide, wide)) <= MAX_SAMPLE**2 * wide.size:
            raise InputError(f"the audio holds samples that are NaN, infinite or beyond {MAX_SAMPLE:g}")
        return wide.T.astype(np.float32, copy=False)
    full_scale = 2.0 ** (8 * min(samples.dtype.itemsize, 4) - 1)
    return (signals.T / full_scale - (samples.dtype.kind == "u")).astype(np.float32)
