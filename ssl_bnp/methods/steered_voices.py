"""A second opinion on a clip's peaks: does the sound from each direction, on its own, sound like speech?

Where a bark and a word overlap, the mixture's spectrum cannot say which direction gave which.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from ssl_bnp.directions.grid import wavenumbers
from ssl_bnp.directions.steering import diffuse_whitening
from ssl_bnp.layers import Layers
from ssl_bnp.loudness import BINS, FRAMES, LEVEL_MEAN, Levels
from ssl_bnp.methods.steered_bins import Bins
from ssl_bnp.weights.speech import BAND_EDGES, band_means, speech_features, speech_logits

_LOADING = 0.1
_BAND_MEANS = band_means(BAND_EDGES)
_NEUTRAL = 0.2  # the mean log-odds of speech that say nothing either way
_DOUBT = 1000.0  # a direction heard this much has half its say
_SAY = 3.5
_FAINT = 1.2  # the mass of a peak that has half its say: the mask of a faint one lets other sounds through
_PASSED = 0.35  # an echo of a talker is speech too, so sounding like it counts for little


@lru_cache(maxsize=8)
def _whitening(positions: bytes, frequencies: bytes) -> np.ndarray:
    return diffuse_whitening(np.frombuffer(positions).reshape(-1, 3), np.frombuffer(frequencies), _LOADING)[0]


def _shares(steps: Sequence[Bins], frequencies: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How much of each bin belongs to each direction: shape (directions, frames, BINS)."""
    microphones = steps[-1].microphones
    whitening = _whitening(microphones.tobytes(), frequencies.tobytes())
    spectra = np.empty((BINS, len(microphones), len(steps) * FRAMES), np.complex64)
    np.concatenate([step.spectra.transpose(2, 0, 1) for step in steps], 2, out=spectra)
    white = whitening @ spectra.view(np.float32)
    squares = np.einsum("bmf,bmf->bf", white, white)
    phases = wavenumbers(frequencies)[:, None, None] * (directions @ microphones.T)
    beams = np.exp(-1j * phases).astype(np.complex64) @ whitening
    beams /= np.linalg.norm(beams, axis=2, keepdims=True)
    fit = np.abs(beams @ white.view(np.complex64)) ** 2 / (squares[:, None, ::2] + squares[:, None, 1::2] + 1e-30)
    nearness = 1 / (1.02 - fit)
    nearness *= nearness * nearness
    sharp = np.square(np.square(np.square(fit + 1e-3)))
    return np.asarray(sharp * nearness / nearness.sum(1, keepdims=True)).transpose(1, 2, 0)


def voice_log_odds(
    weights: Mapping[str, np.ndarray],
    steps: Sequence[Bins],
    frequencies: np.ndarray,
    directions: np.ndarray,
    mass: np.ndarray,
) -> np.ndarray:
    """What to add to the log-odds of the peaks of this `mass`, toward the unit vectors `directions`."""
    steps = [step for step in steps if step.microphones is steps[-1].microphones]
    mixture = np.concatenate([step.power for step in steps])
    mixture /= (mixture @ LEVEL_MEAN).mean() + 1e-30
    floor = 0.1 * np.partition(mixture, len(mixture) // 20, 0)[len(mixture) // 20] + 1e-7
    power = _shares(steps, frequencies, directions) * mixture + floor
    power = power.reshape(len(directions), -1, FRAMES, BINS).swapaxes(0, 1)
    level = np.log((power @ LEVEL_MEAN).mean((0, 2), keepdims=True))
    levels = Levels(np.log(power), np.log(1.5 * floor), level)
    speech = speech_logits(Layers(weights), speech_features(levels))[..., :-1] - _NEUTRAL
    heard = np.square((np.log(power @ _BAND_MEANS) - levels.floor @ _BAND_MEANS - 1).clip(0))
    verdict = (heard * speech).sum((0, 2, 3)) / (heard.sum((0, 2, 3)) + _DOUBT)
    # Where no direction sounds like speech, the masks have failed or the peaks are already doubted.
    working = 0.5 + 0.5 * np.tanh(2 * verdict.max())
    return np.asarray(_PASSED + _SAY * working * np.minimum(verdict, 0) * mass / (mass + _FAINT))
