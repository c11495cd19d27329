"""A second opinion on a clip's peaks: does the sound from each direction, on its own, sound like speech?

Where a bark and a word overlap, the mixture's spectrum cannot say which direction gave which.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ssl_bnp.directions.grid import wavenumbers
from ssl_bnp.directions.steering import diffuse_whitening
from ssl_bnp.layers import Layers, Tensor
from ssl_bnp.loudness import BINS, FRAMES, LEVEL_MEAN, Levels
from ssl_bnp.methods.steered_bins import Bins
from ssl_bnp.weights.speech import BAND_EDGES, band_means, speech_features, speech_logits

_LOADING = 0.1
_BAND_MEANS = band_means(BAND_EDGES)
_THIRDS = np.eye(3, dtype=np.float32)[np.digitize(BAND_EDGES[:-1], [28, 80])]  # split at 0.9 and 2.5 kHz


@lru_cache(maxsize=8)
def _whitening(positions: bytes, frequencies: bytes) -> np.ndarray:
    return diffuse_whitening(np.frombuffer(positions).reshape(-1, 3), np.frombuffer(frequencies), _LOADING)[0]


def _shares(steps: Sequence[Bins], frequencies: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How much of each bin belongs to each direction: shape (directions, frames, BINS)."""
    microphones = steps[-1].microphones
    whitening = _whitening(microphones.tobytes(), frequencies.tobytes())
    spectra = np.concatenate([step.spectra.transpose(2, 0, 1) for step in steps], 2)
    white = whitening @ np.ascontiguousarray(spectra).view(np.float32)
    squares = np.einsum("bmf,bmf->bf", white, white)
    phases = wavenumbers(frequencies)[:, None, None] * (directions @ microphones.T)
    beams = np.exp(-1j * phases).astype(np.complex64) @ whitening
    beams /= np.linalg.norm(beams, axis=2, keepdims=True)
    fit = np.abs(beams @ white.view(np.complex64)) ** 2 / (squares[:, None, ::2] + squares[:, None, 1::2] + 1e-30)
    nearness = 1 / (1.02 - fit)
    nearness *= nearness * nearness
    sharp = np.square(np.square(np.square(fit + 1e-3)))
    return np.asarray(sharp * nearness / nearness.sum(1, keepdims=True)).transpose(1, 2, 0)


def voice_features(
    net: Layers, steps: Sequence[Bins], frequencies: np.ndarray, directions: np.ndarray, log_odds: Sequence[float]
) -> np.ndarray:
    """Shape (directions, features), for peaks toward the unit vectors `directions`."""
    steps = [step for step in steps if step.microphones is steps[-1].microphones]
    mixture = np.concatenate([step.power for step in steps])
    mixture /= (mixture @ LEVEL_MEAN).mean() + 1e-30
    floor = 0.1 * np.partition(mixture, len(mixture) // 20, 0)[len(mixture) // 20] + 1e-7
    power = _shares(steps, frequencies, directions) * mixture + floor
    power = power.reshape(len(directions), -1, FRAMES, BINS).swapaxes(0, 1)
    loudness = power @ LEVEL_MEAN
    level = np.log(loudness.mean((0, 2), keepdims=True))
    levels = Levels(np.log(power), np.log(1.5 * floor), level)
    logits = speech_logits(Layers(net.weights), speech_features(levels))

    # Means of the log-odds of speech, over what stands out from the floor.
    heard = np.square((np.log(power @ _BAND_MEANS) - levels.floor @ _BAND_MEANS - 1).clip(0))
    amount, verdict = ((part.sum((0, 2)) @ _THIRDS) for part in (heard, heard * logits[..., :-1]))
    amplitude = np.sqrt(loudness[..., 0])
    overall = verdict.sum(1) / (amount.sum(1) + 3)
    columns = [
        0.3 * np.asarray(log_odds),
        overall,
        overall - overall.max(),
        0.5 * level.ravel() + 1,
        *(verdict / (amount + 3)).T,
        *(0.4 * np.log1p(amount).T - 2),
        0.3 * (amplitude * logits[..., -1]).sum((0, 2)) / amplitude.sum((0, 2)),
        4 * amplitude.mean((0, 2)) / np.exp(level.ravel() / 2) - 2,  # low for sparse bursts
        np.full(len(directions), np.log(len(steps[-1].microphones) / 5)),
        np.full(len(directions), 0.5 * np.log(floor).mean() + 3),
        np.full(len(directions), 0.5 * sum(each > 0 for each in log_odds) - 1),
    ]
    return np.array(columns, np.float32).T


def revised_log_odds(net: Layers, features: Tensor) -> Tensor:
    correction = net.linear("voices.out", net.hidden("voices.hidden", features, 12), 1)
    return features[..., 0] / 0.3 + correction[..., 0]
