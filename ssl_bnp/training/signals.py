"""Random curves and filters, with which training varies its sounds."""

import numpy as np
from scipy import fft

RATE = 16000


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def unit_power(signal: np.ndarray) -> np.ndarray:
    return (signal / (signal.std() + 1e-9)).astype(np.float32)


def smooth_curve(rng: np.random.Generator, knots: int, points: int) -> np.ndarray:
    return np.interp(np.linspace(0, knots - 1, points), np.arange(knots), rng.standard_normal(knots))


def tone_curve(rng: np.random.Generator, frequencies: np.ndarray, ripple_db: float) -> np.ndarray:
    """A random smooth gain over `frequencies`: a tilt and ripples, and at times a band limit."""
    octaves = np.log2((frequencies + 80) / 1000)
    knots = np.linspace(-3.7, 3.1, 9)
    gain = 10 ** (np.interp(octaves, knots, ripple_db * (rng.normal(0, 1, 9) + rng.normal(0, 0.6) * knots)) / 20)
    if rng.random() < ripple_db / 16:  # a small loudspeaker
        gain *= 1 / np.sqrt(1 + (rng.uniform(150, 900) / (frequencies + 1)) ** 4)
    if rng.random() < ripple_db / 30:
        gain *= 1 / np.sqrt(1 + (frequencies / rng.uniform(3000, 7000)) ** 16)
    return gain.astype(np.float32)


def coloured(rng: np.random.Generator, signal: np.ndarray, ripple_db: float, slope: float = 0) -> np.ndarray:
    """`signal` through a random `tone_curve`; its power also falls as frequency to the `slope`."""
    size = fft.next_fast_len(signal.shape[-1] + 256, real=True)
    frequencies = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    gain = tone_curve(rng, frequencies, ripple_db) / (frequencies + 100) ** float(slope / 2)
    return unit_power(fft.irfft(fft.rfft(signal.astype(np.float32), size) * gain, size)[..., : signal.shape[-1]])
