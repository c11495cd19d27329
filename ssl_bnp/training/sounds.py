"""Speech and other sounds for training: recordings, varied at random, and synthetic music and machines."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import fft
from scipy.signal import lfilter, oaconvolve, resample_poly

from ssl_bnp.errors import InputError
from ssl_bnp.io.mono_files import audio_paths, read_mono

RATE = 16000


def _read_folder(folder: Path) -> list[np.ndarray]:
    """Every recording under `folder`, as mono at `RATE`."""
    clips = [clip for path in audio_paths(folder) if (clip := read_mono(path, RATE)).any()]
    if not clips:
        raise InputError(f"{folder} holds no WAV, FLAC or OGG file with sound in it")
    return clips


@dataclass(frozen=True)
class Corpus:
    voices: list[np.ndarray]
    noises: list[np.ndarray]
    noise_chances: np.ndarray


@cache
def read_corpus(speech_folder: Path, noise_folder: Path) -> Corpus:
    noises = _read_folder(noise_folder)
    # Steady noise is soon learnt; sounds that come and go like speech need more practice.
    levels = (np.sqrt(np.add.reduceat(clip**2, np.arange(0, len(clip), 512))) for clip in noises)
    chances = np.sqrt([len(clip) for clip in noises]) * [min(0.2 + each.std() / each.mean(), 1.3) for each in levels]
    return Corpus(_read_folder(speech_folder), noises, chances / chances.sum())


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


def _excerpt(rng: np.random.Generator, clip: np.ndarray, samples: int, speed: float) -> np.ndarray:
    """The least silent of a few excerpts, played at about `speed`."""
    down = round(20 * speed)
    length = samples * down // 20 + 20
    parts = [clip.take(np.arange(start, start + length), mode="wrap") for start in rng.integers(len(clip), size=3)]
    return resample_poly(max(parts, key=lambda part: np.sqrt(np.abs(part[::16])).sum()), 20, down)[:samples]


def speech(rng: np.random.Generator, corpus: Corpus, samples: int) -> np.ndarray:
    speed = rng.choice([1, np.exp(rng.uniform(-0.2, 0.25))], p=[0.3, 0.7])
    clip = corpus.voices[rng.integers(len(corpus.voices))]
    return coloured(rng, _excerpt(rng, clip, samples, speed), rng.choice([0.5, 2, 4]))


def other_sound(rng: np.random.Generator, corpus: Corpus, samples: int) -> np.ndarray:
    """Anything but speech."""
    if rng.random() < 0.35:
        synthesise = (_music, _music, _music, _clicks, _motor)[rng.integers(5)]
        signal = synthesise(rng, samples)
    else:
        clip = corpus.noises[rng.choice(len(corpus.noises), p=corpus.noise_chances)]
        signal = _excerpt(rng, clip, samples, np.exp(rng.normal(0, 0.3)).clip(0.45, 2))
        signal = signal[::-1] if rng.random() < 0.1 else signal
    return coloured(rng, signal, rng.choice([1, 3, 6]))


def _periodic(rng: np.random.Generator, harmonics: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """A tone that follows `pitch` (Hz, for each sample), with these strengths of its harmonics."""
    audible = harmonics[: max(1, int(0.48 * RATE / pitch.max()))]
    cycle = fft.irfft(np.r_[0, audible * np.exp(2j * np.pi * rng.random(len(audible)))], 4096)
    return unit_power(cycle)[(np.cumsum(pitch) * (4096 / RATE)).astype(int) % 4096]


def _timbre(rng: np.random.Generator) -> np.ndarray:
    number = np.arange(1, 121)
    return number ** -rng.uniform(0.4, 2.5) * np.exp(rng.normal(0, 0.7, 120) - number / rng.uniform(3, 80))


def _music(rng: np.random.Generator, samples: int) -> np.ndarray:
    """A few plucked, struck or bowed voices on one beat, at times with drums."""
    signal, beat = np.zeros(samples + 3 * RATE), int(RATE * rng.uniform(0.1, 0.45))
    for _ in range(rng.integers(1, 5)):
        timbre, root, gain = _timbre(rng), 55 * 2 ** rng.uniform(0, 4), 10 ** rng.uniform(-0.6, 0)
        attack, decay = 10 ** rng.uniform(-2.7, -1), 10 ** rng.uniform(-1, 0.5)
        vibrato, ringing = rng.choice([0, 0, 0.01]) * rng.random(), rng.choice([1, 1, 2])
        start = rng.integers(3) * beat
        while start < samples:
            length = beat * rng.choice([1, 1, 2, 3])
            time = np.arange(length * ringing) / RATE
            pitch = root * 2 ** (rng.integers(13) / 12) * (1 + vibrato * np.sin(35 * time))
            fade = np.exp(-time / decay)
            bright, mellow = _periodic(rng, timbre, pitch), _periodic(rng, timbre[:4], pitch)
            edges = np.minimum(time / attack, (time[-1] - time) / 0.03).clip(0, 1)
            note = gain * rng.uniform(0.4, 1) * edges * fade * (fade * bright + (1 - fade) * mellow)
            signal[start : start + len(note)] += note
            start += length
    drums = rng.uniform(0, 0.7) * signal.std() * _clicks(rng, samples, beat) if rng.random() < 0.35 else 0
    return signal[:samples] + drums


def _clicks(rng: np.random.Generator, samples: int, beat: int = 0) -> np.ndarray:
    """Keys, steps, knocks or drums: short resonant bursts, on a `beat` or at random."""
    signal = np.zeros(samples)
    for _ in range(3):
        strikes = np.zeros(samples)
        times = np.arange(0, samples, beat) if beat else rng.integers(samples, size=rng.integers(1, 20))
        strikes[times] = np.exp(rng.normal(0, 0.6, len(times))) * (rng.random(len(times)) < 0.8)
        burst = rng.standard_normal(3000) * np.exp(-np.arange(3000) / 10 ** rng.uniform(1.3, 2.9))
        pole = rng.uniform(0.5, 0.995) * np.exp(2j * np.pi * 10 ** rng.uniform(1.9, 3.8) / RATE)
        signal += oaconvolve(strikes, unit_power(lfilter([1], [1, -pole], burst).real))[:samples]
    return unit_power(signal)


def _motor(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Fans, engines, servos and beeps: a wandering or switched tone with rushing noise."""
    wander = 10 ** rng.uniform(-3, -0.7) * smooth_curve(rng, int(rng.integers(2, 8)), samples)
    tone = _periodic(rng, _timbre(rng), 10 ** rng.uniform(1.3, 3.2) * np.exp(wander))
    throb = 1 + rng.random() * np.sin(np.arange(samples) * 10 ** rng.uniform(0.7, 2.5) / RATE)
    signal = tone + 10 ** rng.uniform(-1.5, 1) * throb * coloured(rng, rng.standard_normal(samples), 6)
    if rng.random() < 0.4:
        signal *= (0.5 + 8 * smooth_curve(rng, int(rng.integers(4, 25)), samples)).clip(0.01, 1)
    return signal
