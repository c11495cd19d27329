"""How a room carries sound to the microphones. Scenes, training and evaluation all render through here."""

import numpy as np
import pyroomacoustics as pra
from numpy.typing import ArrayLike
from scipy import fft
from scipy.signal import oaconvolve

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND, distances


def room_responses(
    size: ArrayLike, rt60: float, microphones: np.ndarray, source: ArrayLike, sample_rate: int, *, max_order: int
) -> np.ndarray:
    """Image-method impulse responses (mics, taps) of a box room; positions are metres from its corner."""
    absorption, order = pra.inverse_sabine(rt60, size)
    room = pra.ShoeBox(size, fs=sample_rate, materials=pra.Material(absorption), max_order=min(order, max_order))
    room.add_microphone_array(microphones.T)
    room.add_source(source)
    room.compute_rir()
    taps = int((rt60 + 0.05) * sample_rate)
    return np.array([np.pad(rir[0], (0, taps))[:taps] for rir in room.rir], np.float32)


def render(signal: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """A mono `signal` as the microphones hear it, shape (mics, samples)."""
    return oaconvolve(signal[None], responses, axes=1)[:, : len(signal)]


def diffuse_field(rng: np.random.Generator, microphones: np.ndarray, samples: int, sample_rate: int) -> np.ndarray:
    """White noise from all directions alike, shape (mics, samples), at unit power."""
    size, bands = fft.next_fast_len(samples, real=True), 128
    frequencies = (np.arange(bands) + 0.5) * sample_rate / (2 * bands)
    values, vectors = np.linalg.eigh(np.sinc(2 * frequencies[:, None, None] * distances(microphones) / SPEED_OF_SOUND))
    mixing = (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.transpose(0, 2, 1)
    shape = bands, len(microphones), 2 * (size // (2 * bands) + 1)
    spectrum = (mixing.astype(np.float32) @ rng.standard_normal(shape, np.float32)).view(np.complex64)
    noise = fft.irfft(spectrum.transpose(1, 0, 2).reshape(len(microphones), -1), size)[:, :samples]
    return noise / noise.std()


def with_diffuse_tail(
    rng: np.random.Generator,
    responses: np.ndarray,
    microphones: np.ndarray,
    sample_rate: int,
    *,
    start: float,
    rt60: float,
) -> np.ndarray:
    """`responses` continued from `start` seconds by decaying diffuse noise, far cheaper than more images."""
    taps, first = responses.shape[1], int(start * sample_rate)
    if first >= taps:
        return responses
    span = sample_rate // 50
    decay = 10 ** (-3 * (np.arange(first, taps) - first + span / 2) / (rt60 * sample_rate))
    level = responses[:, first - span : first].std()
    tail = diffuse_field(rng, microphones, max(taps - first, 512), sample_rate)[:, : taps - first]
    return np.hstack([responses[:, :first], level * decay * tail]).astype(np.float32)


def render_mixture(signals: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The sum of `render` over `signals` (sources, samples) and `responses` (sources, mics, taps)."""
    samples = signals.shape[1]
    size = fft.next_fast_len(samples + responses.shape[2], real=True)
    spectra = fft.rfft(responses, size)
    spectra *= fft.rfft(signals, size)[:, None]
    return np.asarray(fft.irfft(spectra.sum(0), size)[:, :samples])
