"""The short-time Fourier transform (STFT; Allen and Rabiner, 1977), with the same bins and timing at every rate.

    X[frame, bin] = sum over n of window[n] x[(frame + 1) hop - size + n] exp(-2 pi j bin n / size)

A hop lasts 16 ms. At higher sample rates a longer FFT, cut off at 8 kHz, stands in for resampling. The inverse
is weighted overlap-add (Crochiere, 1980).
"""

import math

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


def _hann(share: np.ndarray) -> np.ndarray:
    """The window at each `share` of a frame's length."""
    return (1 - np.cos(2 * np.pi * share)) / 2


class Stft:
    """Frames of one stream, each `hops` hops long, scaled so that a sinusoid's bin has half its amplitude.

    The window is Hann's to the power of `taper`.
    """

    def __init__(self, sample_rate: float, hops: int = 2, taper: float = 1.0) -> None:
        self.sample_rate, self.taper = sample_rate, taper
        self.hop = step_samples(sample_rate) // FRAMES
        self.size = hops * self.hop
        self.frequencies = np.arange(BINS * hops // 2) * sample_rate / self.size
        window = _hann(np.arange(self.size) / self.size) ** taper
        self.scale = 1 / window.sum()
        self._window = (self.scale * window).astype(np.float32)
        self._past: np.ndarray | None = None

    def __call__(self, audio: np.ndarray) -> np.ndarray:
        """Spectra (mics, frames, bins), one frame for each whole hop of float32 `audio` (mics, samples)."""
        count, overlap = audio.shape[1] // self.hop, self.size - self.hop
        # Mirroring the start keeps a DC offset from looking like a click.
        past = audio[:, overlap - 1 :: -1] if self._past is None else self._past
        joined = np.concatenate([past, audio[:, : count * self.hop]], 1, dtype=np.float32)
        self._past = joined[:, -overlap:].copy()
        joined = np.ascontiguousarray(joined)
        row, sample = joined.strides
        frames = np.ndarray((len(audio), count, self.size), np.float32, joined, 0, (row, self.hop * sample, sample))
        return fft.rfft(frames * self._window)[:, :, : len(self.frequencies)]


class InverseStft:
    """Turns one channel of `stft`'s spectra into sound at `output_rate`, which is twice `TOP_FREQUENCY` or more.

    Each frame is evaluated at the output's own instants, so the output keeps time with any input rate.
    `start` is the input sample at which the first frame's newest hop begins. Earlier output fades in.
    """

    def __init__(self, stft: Stft, output_rate: float, start: int = 0) -> None:
        self._stft, self._ratio = stft, output_rate / stft.sample_rate
        self._frame_start = start + stft.hop - stft.size
        self._length = stft.size * output_rate / stft.sample_rate  # of a frame, in output samples
        self._tail = np.zeros(0, np.float32)
        self._undelayed_window, self._chirp = self._window(0.0), None
        if self._length % 1:
            from scipy.signal import CZT  # slow to import, and most rates need none

            self._chirp = CZT(len(stft.frequencies), math.ceil(self._length), np.exp(2j * np.pi / self._length))

    def __call__(self, spectra: np.ndarray) -> tuple[int, np.ndarray]:
        """Take the next `spectra` (frames, bins). Returns the index of the first sample that they complete, and all."""
        stft = self._stft
        exact = (self._frame_start + stft.hop * np.arange(len(spectra) + 1)) * self._ratio
        starts = np.ceil(exact - 1e-4).astype(int)
        self._frame_start += stft.hop * len(spectra)
        frames = self._frames(spectra * (stft.frequencies < TOP_FREQUENCY), (starts - exact)[:-1, None])
        offsets, width = (starts - starts[0]).tolist(), frames.shape[1]
        sound = np.zeros(offsets[-1] + width, np.float32)
        sound[: len(self._tail)] = self._tail
        for offset, frame in zip(offsets, frames):
            sound[offset : offset + width] += frame
        self._tail = sound[offsets[-1] :].copy()
        return int(starts[0]), sound[: offsets[-1]]

    def _frames(self, spectra: np.ndarray, delays: np.ndarray) -> np.ndarray:
        """Windowed frames, whose first samples lie `delays` (frames, 1) output samples after their starts."""
        window = self._undelayed_window
        if delays.any():
            spectra = spectra * np.exp(2j * np.pi / self._length * delays * np.arange(spectra.shape[1]))
            window = self._window(delays)
        if self._chirp is None:
            return np.asarray(fft.irfft(spectra, len(self._undelayed_window), norm="forward") * window)
        return np.asarray((2 * self._chirp(spectra).real - spectra[:, :1].real) * window)

    def _window(self, delays: np.ndarray | float) -> np.ndarray:
        """With the analysis window it makes Hann's, whose overlapping copies sum to a constant."""
        stft, share = self._stft, (np.arange(math.ceil(self._length)) + delays) / self._length
        window = _hann(share) ** (1 - stft.taper) * (share < 1)
        return np.asarray(window * (2 * stft.hop / stft.size**2 / stft.scale), np.float32)
