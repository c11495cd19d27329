"""Trains the network that tells speech from other sounds."""

import numpy as np
import torch

from ssl_bnp.directions.grid import in_phase_share
from ssl_bnp.loudness import BINS, FRAMES, Loudness, array_power, total_power
from ssl_bnp.simulation.acoustics import render_mixture
from ssl_bnp.spectra import Stft
from ssl_bnp.training import sounds
from ssl_bnp.training.rooms import random_site
from ssl_bnp.training.torch_layers import TorchLayers, fit
from ssl_bnp.weights.speech import BAND_EDGES, band_means, speech_features, speech_logits

STEPS, BATCH = 32, 40
_STORED_STEPS = 48
_PER_ROOM = 14
_FREQUENCIES = Stft(sounds.RATE, frames_per_step=FRAMES).frequencies


def spectrograms(seed: np.random.SeedSequence, corpus: sounds.Corpus) -> np.ndarray:
    """Power spectra (2, _PER_ROOM, frames, BINS) of single voices, then of other sounds, in one room."""
    rng = np.random.default_rng(seed)
    room = random_site(rng)
    responses = room.responses[:, : rng.integers(3, 7)]
    in_phase = in_phase_share(room.microphones, _FREQUENCIES)
    powers = []
    for draw in (sounds.speech, sounds.other_sound):
        for _ in range(_PER_ROOM):
            signal = draw(rng, corpus, _STORED_STEPS * 1024)
            heard = render_mixture(signal[None], responses[rng.integers(len(responses))][None])
            spectra = Stft(sounds.RATE, frames_per_step=FRAMES)(heard)
            power = array_power(total_power(spectra), spectra, in_phase)
            powers.append(power / (power.mean() + 1e-20))
    return np.array(powers, np.float32).reshape(2, _PER_ROOM, -1, BINS)


def _mixture(
    rng: np.random.Generator, rooms: list[np.ndarray], hiss: np.ndarray, tones: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The power of speech and of everything else. Powers are added, which is cheap and near enough."""
    frames = STEPS * FRAMES
    parts = np.zeros((2, frames, BINS), np.float32)
    counts = rng.choice([0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 4]), rng.choice([0, 1, 1, 1, 1, 1, 2, 2])
    for kind, (count, decibels) in enumerate(zip(counts, ((-4, 4), (-14, 4)))):
        for _ in range(count):
            stored = rooms[rng.integers(len(rooms))][kind, rng.integers(_PER_ROOM)]
            late = rng.integers(frames) if rng.random() < 0.2 else 0
            start = 0 if late else rng.integers(len(stored) - frames)
            gain = tones[rng.integers(len(tones))] * 10 ** (rng.uniform(*decibels) / 10)
            parts[kind, late:] += stored[start : start + frames - late] * gain
    floor = tones[rng.integers(len(tones))] / (_FREQUENCIES + 100) ** max(0, rng.integers(-1, 3))
    floor *= 10 ** (rng.uniform(-38, 2) / 10) / floor.mean()
    start = rng.integers(hiss.shape[1] - frames)
    parts[1] += floor.astype(np.float32) * hiss[rng.integers(len(hiss)), start : start + frames]
    return parts[0], parts[1]


def _hiss(rng: np.random.Generator) -> np.ndarray:
    """Power spectra of steady noise as arrays of several sizes average it."""
    variants = []
    for mics in (2, 4, 4, 6, 8, 12):
        spectra = Stft(sounds.RATE, frames_per_step=FRAMES)(rng.standard_normal((mics, 2**19), np.float32))
        spectra /= spectra.std()
        in_phase = np.less(_FREQUENCIES, rng.uniform(500, 3000)).astype(np.float32)
        variants.append(array_power(total_power(spectra), spectra, in_phase))
        variants.append(array_power(total_power(spectra), spectra * np.sqrt(mics, dtype=np.float32), in_phase))
    return np.array(variants)


def train_speech(rng: np.random.Generator, rooms: list[np.ndarray], updates: int) -> dict[str, np.ndarray]:
    net, hiss, means = TorchLayers(), _hiss(rng), band_means(BAND_EDGES)
    tones = np.array([sounds.tone_curve(rng, _FREQUENCIES, 2) ** 2 for _ in range(4096)])

    def loss() -> torch.Tensor:
        voice, other = (
            np.stack(part).reshape(BATCH, STEPS, FRAMES, BINS)
            for part in zip(*(_mixture(rng, rooms, hiss, tones) for _ in range(BATCH)))
        )
        loudness = Loudness()
        levels = [loudness(voice[:, step] + other[:, step]) for step in range(STEPS)]
        features = np.stack([speech_features(each) for each in levels])
        voice, other = (part.swapaxes(0, 1) @ means for part in (voice, other))
        share = voice / (voice + other)
        # Bins near the noise floor give no direction, so their labels matter little.
        floor = np.exp(np.stack([each.floor for each in levels]) @ means)
        weight = (np.log((voice + other) / floor) / 3).clip(0.1, 1)
        anywhere = (share > 0.6).sum(-1, keepdims=True) >= 2
        return torch.nn.functional.binary_cross_entropy_with_logits(
            speech_logits(net, torch.from_numpy(features)),
            torch.from_numpy(np.concatenate([share, anywhere], -1)),
            torch.from_numpy(np.concatenate([weight, 3 * np.ones_like(weight[..., :1])], -1)),
        )

    fit(net, loss, updates, rate=0.006, label="speech network")
    return net.arrays()
