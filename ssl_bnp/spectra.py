"""Short-time spectra with the same bins and timing at every sample rate."""

import numpy as np
from scipy import fft

STEP_SECONDS = 0.064  # a stream gives one result a step
TOP_FREQUENCY = 8000.0  # Hz


def step_samples(sample_rate: float) -> int:
    """Samples in a step: as near to `STEP_SECONDS` as a quick FFT allows, and a multiple of 8."""
    eighth = round(sample_rate * STEP_SECONDS / 8)
    return 8 * min((fft.next_fast_len(n) for n in range(eighth * 9 // 10, eighth + 1)), key=lambda n: abs(n - eighth))


class Stft:
    """Half-overlapping Hann frames of a stream. Longer FFTs at higher rates stand in for resampling."""

    def __init__(self, sample_rate: float, *, frames_per_step: int) -> None:
        self.hop = step_samples(sample_rate) // frames_per_step
        size = 2 * self.hop
        bins = round(2 * TOP_FREQUENCY * STEP_SECONDS / frames_per_step)
        self.frequencies = np.arange(bins) * sample_rate / size
        self._window = ((1 - np.cos(2 * np.pi * np.arange(size) / size)) / size).astype(np.float32)
        self._tail: np.ndarray | None = None

    def __call__(self, audio: np.ndarray) -> np.ndarray:
        """Spectra (mics, frames, bins), one frame for each whole hop of float32 `audio` (mics, samples)."""
        hop, frames = self.hop, audio.shape[1] // self.hop
        signal = np.empty((len(audio), (frames + 1) * hop), np.float32)
        # Mirroring the first hop keeps a DC offset from looking like a click.
        signal[:, :hop] = audio[:, hop - 1 :: -1] if self._tail is None else self._tail
        signal[:, hop:] = audio[:, : frames * hop]
        self._tail = signal[:, -hop:]
        strides = signal.strides[0], hop * signal.itemsize, signal.itemsize
        overlapping = np.ndarray((len(audio), frames, 2 * hop), np.float32, signal, strides=strides)
        return fft.rfft(overlapping * self._window)[:, :, : len(self.frequencies)]
