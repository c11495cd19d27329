"""Everyday noises, synthesised so that scenes need no download."""

from collections.abc import Callable

import numpy as np
from scipy import fft


def _shaped(rng: np.random.Generator, samples: int, rate: int, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Noise at unit power whose spectrum follows `gain` of the frequency. Its end joins its start."""
    noise = fft.irfft(fft.rfft(rng.standard_normal(samples)) * gain(fft.rfftfreq(samples, 1 / rate)), samples)
    return np.asarray(noise / noise.std())


def _white(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    return rng.standard_normal(samples)


def _pink(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    return _shaped(rng, samples, rate, lambda f: np.sqrt(f) / (f + 30))


def _hum(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    """A motor on 50 Hz mains."""
    phase = 2 * np.pi * 50 * np.arange(rate) / rate  # one second, which then repeats
    tone = np.sum([rng.uniform(0.3, 1) / n * np.sin(n * phase + rng.uniform(0, 7)) for n in range(2, 18)], 0)
    return np.asarray(np.resize(tone / tone.std(), samples) + 0.2 * _pink(rng, samples, rate))


def _fan(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    return _shaped(rng, samples, rate, lambda f: f / (f + 80) / np.hypot(f, 700)) + 0.3 * _hum(rng, samples, rate)


def _water(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    """A running tap: a hiss that flutters."""
    flutter = np.exp(0.4 * _shaped(rng, samples, rate, lambda f: 1 / (1 + (f / 25) ** 4)))
    return np.asarray(flutter * _shaped(rng, samples, rate, lambda f: f / (f**2 + 2000**2)))


def _clatter(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    """Dishes: two knocks a second, each ringing at a few frequencies."""
    time = np.arange(rate // 3) / rate
    signal = np.zeros(samples + len(time))
    for start in rng.integers(samples, size=1 + 2 * samples // rate):
        pitches, decays = rng.uniform(900, 6500, (5, 1)), rng.uniform(0.01, 0.06, (5, 1))
        ringing = np.sum(np.sin(2 * np.pi * pitches * time) * np.exp(-time / decays), 0)
        knock = 2 * rng.standard_normal(len(time)) * np.exp(-time / 0.003)
        signal[start : start + len(time)] += rng.uniform(0.3, 1) * (ringing + knock)
    return signal[:samples]


def _motor(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    """A geared drive: a whine whose pitch wavers, over the rumble of wheels."""
    pitch = rng.uniform(180, 320) * (1 + 0.02 * _shaped(rng, samples, rate, lambda f: 1 / (1 + (f / 2) ** 4)))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    whine = sum(rng.uniform(0.3, 1) / n**0.7 * np.sin(n * phase + rng.uniform(0, 7)) for n in range(1, 13))
    return np.asarray(whine / np.std(whine) + _shaped(rng, samples, rate, lambda f: f / (f + 60) / np.hypot(f, 500)))


SOUNDS = {
    "white": _white,
    "pink": _pink,
    "fan": _fan,
    "hum": _hum,
    "water": _water,
    "clatter": _clatter,
    "motor": _motor,
}


def synthesise(kind: str, rng: np.random.Generator, samples: int, sample_rate: int) -> np.ndarray:
    """One of `SOUNDS`, as float32 at unit power."""
    signal = SOUNDS[kind](rng, samples, sample_rate)
    return (signal / signal.std()).astype(np.float32)


def add_noise(clean: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    """`clean` with `noise` of the same shape, scaled to lie `snr_db` below it."""
    return np.asarray(clean + noise * (clean.std() / noise.std() * 10 ** (-snr_db / 20)), np.float32)
