"""Trains the networks that tell speech from other sounds."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ssl_bnp.doa.grid import in_phase_share
from ssl_bnp.frontend.noise_floor import BINS, FRAMES, Loudness, array_power, clip_levels, total_power
from ssl_bnp.frontend.stft import Stft
from ssl_bnp.networks.vad import BAND_EDGES, clip_speech, speech_features, stream_speech
from ssl_bnp.simulation.acoustics import render_mixture
from ssl_bnp.training import sounds
from ssl_bnp.training.fitting import fit
from ssl_bnp.training.rooms import random_site
from ssl_bnp.training.torch_layers import TorchLayers

STEPS, BATCH = 32, 40
_STORED_STEPS = 48
_PER_ROOM = 14
_FREQUENCIES = Stft(sounds.RATE).frequencies
_BANDS = np.searchsorted(BAND_EDGES, np.arange(BINS), "right") - 1
_BAND_MEANS = (np.eye(len(BAND_EDGES) - 1)[_BANDS] / np.diff(BAND_EDGES)).astype(np.float32)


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
            spectra = Stft(sounds.RATE)(heard)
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
        spectra = Stft(sounds.RATE)(rng.standard_normal((mics, 2**19), np.float32))
        spectra /= spectra.std()
        in_phase = np.less(_FREQUENCIES, rng.uniform(500, 3000)).astype(np.float32)
        variants.append(array_power(total_power(spectra), spectra, in_phase))
        variants.append(array_power(total_power(spectra), spectra * np.sqrt(mics, dtype=np.float32), in_phase))
    return np.array(variants)


def speech_losses(
    net: TorchLayers, rng: np.random.Generator, mixtures: list[tuple[np.ndarray, np.ndarray]]
) -> torch.Tensor:
    """The loss of the network for streams, and of the one for clips."""
    voice, other = (np.stack([each.reshape(STEPS, FRAMES, BINS) for each in part], 1) for part in zip(*mixtures))
    power, loudness = voice + other, Loudness()
    levels = [loudness(step) for step in power]
    voice, bands = voice @ _BAND_MEANS, power @ _BAND_MEANS
    share = voice / bands
    # Bins near the noise floor give no direction, so their labels matter little.
    floor = np.exp(np.stack([each.floor for each in levels]) @ _BAND_MEANS)
    weight = (np.log(bands / floor) / 3).clip(0.1, 1)
    labels = torch.from_numpy(np.concatenate([share, (share > 0.6).sum(-1, keepdims=True) >= 2], -1))
    weights = torch.from_numpy(np.concatenate([weight, 3 * np.ones_like(weight[..., :1])], -1))
    clip = power[: min(rng.integers(4, 2 * STEPS), STEPS)]
    logits = (
        stream_speech(net, torch.from_numpy(np.stack([speech_features(each) for each in levels]))),
        clip_speech(net, torch.from_numpy(speech_features(clip_levels(clip)))),
    )
    return torch.stack([cross_entropy(each, labels[: len(each)], weights[: len(each)]) for each in logits])


def train_speech(seed: np.random.SeedSequence, rooms: list[np.ndarray], updates: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    hiss = _hiss(rng)
    tones = np.array([sounds.tone_curve(rng, _FREQUENCIES, 2) ** 2 for _ in range(4096)])

    def loss(net: TorchLayers, rng: np.random.Generator) -> torch.Tensor:
        return speech_losses(net, rng, [_mixture(rng, rooms, hiss, tones) for _ in range(BATCH)]).sum()

    return fit(loss, seed, updates, "speech networks")
