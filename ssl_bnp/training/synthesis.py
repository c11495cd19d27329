"""Synthetic sounds that are not speech: music, ringtones, knocks, machines, creaks, rustles, water and animals."""

import numpy as np
from scipy import fft
from scipy.signal import lfilter, oaconvolve

from ssl_bnp.training.signals import RATE, coloured, log_uniform, smooth_curve, unit_power


def synthetic_sound(rng: np.random.Generator, samples: int) -> np.ndarray:
    kinds = {music: 0.17, clicks: 0.1, motor: 0.06, servo: 0.12, buzzer: 0.07}
    kinds |= {creak: 0.11, animal: 0.14, rustle: 0.15, bubbles: 0.08}
    return list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))](rng, samples)


def _periodic(rng: np.random.Generator, harmonics: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """A tone that follows `pitch` (Hz, for each sample), with these strengths of its harmonics."""
    audible = harmonics[: max(1, int(0.48 * RATE / pitch.max()))]
    cycle = fft.irfft(np.r_[0, audible * np.exp(2j * np.pi * rng.random(len(audible)))], 4096)
    return unit_power(cycle)[(np.cumsum(pitch) * (4096 / RATE)).astype(int) % 4096]


def _timbre(rng: np.random.Generator) -> np.ndarray:
    number = np.arange(1, 121)
    return number ** -rng.uniform(0.4, 2.5) * np.exp(rng.normal(0, 0.7, 120) - number / rng.uniform(3, 80))


def music(rng: np.random.Generator, samples: int) -> np.ndarray:
    """A few plucked, struck or bowed voices on one beat, at times with drums."""
    signal, beat = np.zeros(samples + 3 * RATE), int(RATE * log_uniform(rng, 0.07, 0.45))
    for _ in range(rng.integers(1, 5)):
        timbre, root, gain = _timbre(rng), 55 * 2 ** rng.uniform(0, 4.8), 10 ** rng.uniform(-0.6, 0)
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
    drums = rng.uniform(0, 0.7) * signal.std() * clicks(rng, samples, beat) if rng.random() < 0.35 else 0
    return signal[:samples] + drums


def clicks(rng: np.random.Generator, samples: int, beat: int = 0) -> np.ndarray:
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


def motor(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Fans, engines, servos and beeps: a wandering or switched tone with rushing noise."""
    wander = 10 ** rng.uniform(-3, -0.7) * smooth_curve(rng, int(rng.integers(2, 8)), samples)
    tone = _periodic(rng, _timbre(rng), 10 ** rng.uniform(1.3, 3.2) * np.exp(wander))
    throb = 1 + rng.random() * np.sin(np.arange(samples) * 10 ** rng.uniform(0.7, 2.5) / RATE)
    signal = tone + 10 ** rng.uniform(-1.5, 1) * throb * coloured(rng, rng.standard_normal(samples), 6)
    if rng.random() < 0.4:
        signal *= (0.5 + 8 * smooth_curve(rng, int(rng.integers(4, 25)), samples)).clip(0.01, 1)
    return signal


def _bursts(rng: np.random.Generator, samples: int, length: float, gap: float) -> list[tuple[slice, np.ndarray]]:
    """Spans of about `length` and `gap` seconds, each with a ramp from 0 to 1 over its whole length."""
    spans, start = [], 0
    while start < samples:
        size = int(RATE * length * rng.uniform(0.7, 1.4))
        spans.append((slice(start, start + size), np.linspace(0, 1, size)[: samples - start]))
        start += size + int(RATE * gap * rng.exponential())
    return spans


def _resonant(rng: np.random.Generator, signal: np.ndarray, lowest: float = 250) -> np.ndarray:
    """Through a few resonances that, unlike a mouth's, stay where they are."""
    heard = 0.1 * rng.random() * unit_power(signal)
    for _ in range(rng.integers(1, 5)):
        pole = np.exp((2j * log_uniform(rng, lowest, 5000) - log_uniform(rng, 30, 700)) * np.pi / RATE)
        heard += rng.uniform(0.2, 1) * unit_power(lfilter([1, -1], [1, -2 * pole.real, abs(pole) ** 2], signal))
    return heard


def servo(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Gears that speed up, run and slow down, in short moves."""
    speed = np.full(samples, 1e-3)
    for span, ramp in _bursts(rng, samples, log_uniform(rng, 0.15, 1.3), log_uniform(rng, 0.05, 0.6)):
        edge = rng.uniform(0.03, 0.5)
        speed[span] += rng.uniform(0.5, 1) * np.minimum(np.minimum(ramp, 1 - ramp) / edge, 1) ** 0.7
    pitch = log_uniform(rng, 90, 1500) * (speed + rng.choice([0, 0.5, 3])) / rng.choice([1, 2])
    pitch *= 1 + 0.01 * rng.random() * smooth_curve(rng, samples // 300, samples)
    gears = _periodic(rng, _timbre(rng), pitch) + rng.random() * _periodic(
        rng, _timbre(rng), pitch * rng.uniform(0.2, 1)
    )
    return speed * _resonant(rng, gears + log_uniform(rng, 0.03, 1.5) * rng.standard_normal(samples))


def buzzer(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Beeps, buzzes, sirens and warbling telephones."""
    time, number = np.arange(samples) / RATE, np.arange(1, 121)
    warble = np.tanh(rng.choice([1, 20]) * np.sin(2 * np.pi * log_uniform(rng, 0.5, 25) * time))
    pitch = log_uniform(rng, 50, 3500) * np.exp(rng.choice([0, 0, 0.1, 0.3]) * warble)
    harmonics = np.abs(np.sin(np.pi * number * rng.choice([0.5, rng.uniform(0.05, 0.5)]))) / number ** rng.uniform(
        0.3, 2
    )
    gate = np.zeros(samples)
    for span, _ in _bursts(rng, samples, log_uniform(rng, 0.05, 1.2), log_uniform(rng, 0.04, 0.5)):
        gate[span] = 1
        pitch[span] *= 2 ** (rng.integers(-3, 4) / 12) if rng.random() < 0.3 else 1
    tone = gate * _periodic(rng, harmonics, pitch)
    return _resonant(rng, tone) if rng.random() < 0.5 else tone


def creak(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Doors, chairs and rubber: a surface that sticks and slips at a wandering rate."""
    rate = log_uniform(rng, 20, 900) * np.exp(rng.uniform(0.1, 0.7) * smooth_curve(rng, samples // 4000 + 2, samples))
    rate *= np.exp(log_uniform(rng, 0.01, 0.2) * smooth_curve(rng, samples // 150, samples))
    slips = np.diff(np.floor(np.cumsum(rate) / RATE), prepend=0) * (1 + 0.4 * rng.standard_normal(samples))
    return _resonant(rng, slips * (0.6 + smooth_curve(rng, samples // 3000 + 2, samples)).clip(0.01), lowest=150)


def animal(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Barks, yelps, crows and chirps: one arching, rough call over and over."""
    length = log_uniform(rng, 0.08, 0.9)
    arch, peak, attack = rng.uniform(0.1, 1.6), rng.uniform(0.1, 0.7), rng.uniform(0.03, 0.4)
    root = log_uniform(rng, 260 if length < 0.3 else 450, 1100) if rng.random() < 0.8 else log_uniform(rng, 1000, 4000)
    pitch, envelope = np.full(samples, root), np.zeros(samples)
    for span, ramp in _bursts(rng, samples, length, log_uniform(rng, 0.1, 0.7)):
        pitch[span] *= np.exp(rng.normal(0, 0.06) - arch * (ramp - peak) ** 2)
        envelope[span] = rng.uniform(0.5, 1) * np.minimum(ramp / attack, 1) * (1 - ramp) ** rng.uniform(0.3, 2)
    pitch *= np.exp(log_uniform(rng, 0.005, 0.12) * smooth_curve(rng, samples // 60, samples))
    call = _periodic(rng, _timbre(rng), pitch) + log_uniform(rng, 0.03, 2) * rng.standard_normal(samples)
    return _resonant(rng, envelope * call, lowest=400)


def rustle(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Paper, cloth, drawers, doors and steps: swells and thuds of noise, whose colour changes as they go."""
    signal, length = np.zeros(samples), log_uniform(rng, 0.06, 0.7)
    for _ in range(rng.integers(2, 5)):
        envelope, attack, decay = np.zeros(samples), log_uniform(rng, 0.02, 0.6), rng.uniform(0.5, 4)
        for span, ramp in _bursts(rng, samples, length, log_uniform(rng, 0.05, 0.8)):
            envelope[span] = rng.random() * np.minimum(ramp / attack, 1) * (1 - ramp) ** decay
        grain = np.exp(rng.uniform(0, 1.2) * smooth_curve(rng, samples // int(rng.integers(40, 600)), samples))
        signal += unit_power(_resonant(rng, envelope * grain * rng.standard_normal(samples), lowest=80))
    return signal


def bubbles(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Drops, gurgles and pouring: each bubble rings briefly, and its pitch rises."""
    signal, typical, spread = np.zeros(samples), log_uniform(rng, 200, 2000), rng.uniform(0.15, 0.9)
    damping, rise = log_uniform(rng, 0.02, 0.2), rng.uniform(-0.05, 0.3)
    for start in rng.integers(samples, size=int(log_uniform(rng, 2, 60) * samples / RATE) + 1):
        pitch = min(typical * np.exp(rng.normal(0, spread)), 4000)
        decays = np.arange(min(int(4 * RATE / (damping * pitch)), 4000, samples - start)) * (damping * pitch / RATE)
        phase = 2 * np.pi / damping * (decays + rise * decays**2 / 2)
        signal[start : start + len(decays)] += rng.random() ** 2 * np.exp(-decays) * np.sin(phase)
    return signal + rng.choice([0, 0.5]) * signal.std() * coloured(rng, rng.standard_normal(samples), 6)
