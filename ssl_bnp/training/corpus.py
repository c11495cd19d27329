"""Speech and other sounds for training: recordings, varied at random."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import resample_poly

from ssl_bnp.errors import InputError
from ssl_bnp.io.mono_files import audio_paths, read_mono
from ssl_bnp.training.signals import RATE, coloured, unit_power
from ssl_bnp.training.synthesis import synthetic_sound

_HOP = 160  # samples, of envelopes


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
    chances = np.array([_practice(clip) for clip in noises])
    return Corpus(_read_folder(speech_folder), noises, chances / chances.sum())


def _practice(noise: np.ndarray) -> float:
    """How often to draw it. Steady noise is soon learnt; sounds that come and go, or have a pitch, take longer."""
    frames = np.pad(noise, (0, -len(noise) % 512)).reshape(-1, 512) * np.hanning(512)
    power = np.abs(np.fft.rfft(frames)[:, 5:130]) ** 2 + 1e-12
    total = power.sum(1)
    peakedness = np.log(uniform_filter1d(power, 15).clip(1e-12) / power).mean(1) @ total / total.sum()  # 0.5 in noise
    bursts = min(0.2 + np.sqrt(total).std() / np.sqrt(total).mean(), 1.3)
    return float(len(noise) ** 0.4 * bursts * np.clip(peakedness, 0.6, 1.6))


def _excerpt(rng: np.random.Generator, clip: np.ndarray, samples: int, speed: float) -> np.ndarray:
    """The least silent of a few excerpts, played at about `speed`."""
    down = round(20 * speed)
    length = samples * down // 20 + 20
    parts = [clip.take(np.arange(start, start + length), mode="wrap") for start in rng.integers(len(clip), size=3)]
    return resample_poly(max(parts, key=lambda part: np.sqrt(np.abs(part[::16])).sum()), 20, down)[:samples]


def _envelope(signal: np.ndarray) -> np.ndarray:
    """The amplitude every `_HOP` samples."""
    return np.sqrt(uniform_filter1d(np.add.reduceat(signal**2, np.arange(0, len(signal), _HOP)), 3).clip(0))


def speech(rng: np.random.Generator, corpus: Corpus, samples: int) -> np.ndarray:
    """One talker, at unit power."""
    speed = rng.choice([1, np.exp(rng.uniform(-0.22, 0.3))], p=[0.25, 0.75])
    clip = corpus.voices[rng.integers(len(corpus.voices))]
    return coloured(rng, _excerpt(rng, clip, samples, speed), rng.choice([0.5, 2, 4]))


def word(rng: np.random.Generator, corpus: Corpus) -> np.ndarray:
    """0.2 to 1 s of speech round a loud syllable, cut where it is quietest."""
    signal = speech(rng, corpus, 2 * RATE)
    envelope = _envelope(signal)
    peak = 50 + int(envelope[50:-70].argmax())
    before, after = rng.integers(14, 45), rng.integers(22, 65)
    first = peak - before + int(envelope[peak - before : peak - 6].argmin())
    last = peak + 14 + int(envelope[peak + 14 : peak + after].argmin())
    return unit_power(faded(signal[first * _HOP : last * _HOP], 0.01, 0.03))


def faded(signal: np.ndarray, attack: float, release: float) -> np.ndarray:
    """With a fade of so many seconds at each end."""
    time = np.arange(len(signal), dtype=np.float32) / RATE
    return signal * np.minimum(np.minimum(time / attack, time[::-1] / release), 1)


def other_sound(rng: np.random.Generator, corpus: Corpus, samples: int) -> np.ndarray:
    """Anything but speech, at unit power."""
    if rng.random() < 0.38:
        signal = synthetic_sound(rng, samples)
    else:
        clip = corpus.noises[rng.choice(len(corpus.noises), p=corpus.noise_chances)]
        # Slowed down, a bark or a crow comes closest to a voice.
        signal = _excerpt(rng, clip, samples, np.exp(rng.normal(-0.05, 0.3)).clip(0.45, 2))
        signal = signal[::-1] if rng.random() < 0.1 else signal
    if rng.random() < 0.1:  # the rhythm of syllables alone must not pass for speech
        signal = signal * np.interp(np.arange(samples) / _HOP, *_rhythm(speech(rng, corpus, samples)))
    return coloured(rng, signal, rng.choice([1, 3, 6]))


def _rhythm(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    envelope = _envelope(signal)
    return np.arange(len(envelope)), envelope
