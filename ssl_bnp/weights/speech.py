"""Which parts of the spectrum are speech: a small recurrent network on the array's power spectrum."""

import numpy as np

from ssl_bnp.layers import Layers, Tensor
from ssl_bnp.loudness import BINS, FRAMES, Levels

# Single bins up to 2 kHz show the harmonics of a voice; wider bands do above.
_INPUT_EDGES = np.r_[2:64, 64:128:4, 128:249:8]
BAND_EDGES = np.r_[0, 6:32:2, 32:64:4, 64:128:8, 128, 152, 184, 216, BINS]
BANDS = len(BAND_EDGES) - 1


def band_means(edges: np.ndarray) -> np.ndarray:
    """The matrix (BINS, bands) that averages the bins between `edges`."""
    bins = np.arange(BINS)[:, None]
    return (((bins >= edges[:-1]) & (bins < edges[1:])) / np.diff(edges)).astype(np.float32)


_INPUT_MEANS = 0.3 * band_means(_INPUT_EDGES)


def speech_features(levels: Levels) -> np.ndarray:
    """Shape (..., FRAMES, features)."""
    power = levels.power @ _INPUT_MEANS
    return np.concatenate([power - 0.3 * (levels.level - 3), power - levels.floor @ _INPUT_MEANS], -1)


def speech_logits(net: Layers, features: Tensor) -> Tensor:
    """Log-odds (steps, ..., FRAMES, BANDS + 1) that each band is speech, then that the frame holds any."""
    outer = features.shape[:-2]
    frames = net.hidden("speech.frame", net.hidden("speech.spectrum", features, 96), 48)
    step = net.hidden("speech.step", frames.reshape(*outer, 1, -1), 96)
    context = net.linear("speech.context", net.join([step, net.recurrent("speech.memory", step, 96)]), 64)
    mixed = net.relu(net.linear("speech.local", frames, 64) + context)
    return net.linear("speech.out", mixed, BANDS + 1).reshape(*outer, FRAMES, BANDS + 1)
