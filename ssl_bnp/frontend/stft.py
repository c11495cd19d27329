"""The short-time Fourier transform (STFT; Allen and Rabiner, 1977), with the same bins and timing at every rate.

    X[frame, bin] = sum over n of hann[n] x[(frame - 1) hop + n] exp(-2 pi j bin n / size),  size = 2 hop

Frames last 32 ms. At higher sample rates a longer FFT, cut off at 8 kHz, stands in for resampling.
"""

import numpy as np
from scipy import fft

STEP_SECONDS = 0.064  # a stream gives one result a step
FRAMES = 4  # in a step
BINS = 256  # up to `TOP_FREQUENCY`
TOP_FREQUENCY = 8000.0  # Hz


def step_samples(sample_rate: float) -> int:
    """Samples in a step: as near to `STEP_SECONDS` as a quick FFT allows, and a multiple of 8."""
    eighth = round(sample_rate * STEP_SECONDS / 8)
    return 8 * min((fft.next_fast_len(n) for n in range(eighth * 9 // 10, eighth + 1)), key=lambda n: abs(n - eighth))


class Stft:
    """Half-overlapping Hann frames of one stream, scaled so that a sinusoid's bin has half its amplitude."""

    def __init__(self, sample_rate: float) -> None:
        self.hop = step_samples(sample_rate) // FRAMES
        size = 2 * self.hop
        self.frequencies = np.arange(BINS) * sample_rate / size
        self._window = ((1 - np.cos(2 * np.pi * np.arange(size) / size)) / size).astype(np.float32)
        self._last_hop: np.ndarray | None = None

    def __call__(self, audio: np.ndarray) -> np.ndarray:
        """Spectra (mics, frames, BINS), one frame for each whole hop of float32 `audio` (mics, samples)."""
        hops = audio[:, : audio.shape[1] // self.hop * self.hop].reshape(len(audio), -1, self.hop)
        frames = np.empty((*hops.shape[:2], 2 * self.hop), np.float32)
        # Mirroring the first hop keeps a DC offset from looking like a click.
        frames[:, 0, : self.hop] = hops[:, 0, ::-1] if self._last_hop is None else self._last_hop
        frames[:, 1:, : self.hop], frames[:, :, self.hop :] = hops[:, :-1], hops
        self._last_hop = hops[:, -1].copy()
        frames *= self._window
        return fft.rfft(frames)[:, :, :BINS]
