"""Which parts of the spectrum are speech: small recurrent networks on the array's power spectrum."""

import numpy as np

from ssl_bnp.frontend.noise_floor import Levels
from ssl_bnp.frontend.stft import BINS, FRAMES
from ssl_bnp.networks.layers import Layers, Tensor

BAND_EDGES = np.r_[0, 8:64:4, 64:128:8, 128:237:12, BINS]
BANDS = len(BAND_EDGES) - 1
_FINE = 64  # single bins up to 2 kHz show the harmonics of a voice; groups of bins do above
_GROUP = 8
_GROUP_MEAN = np.full(_GROUP, 1 / _GROUP, np.float32)
# For each band, the bands around it; for the whole frame, those under 2 kHz.
_NEARBY = np.c_[np.abs(np.arange(BANDS + 1)[:, None] - np.arange(BANDS)) <= 5, BAND_EDGES < _FINE]
_NEARBY[-1] = False
_NEARBY_MEANS = (_NEARBY / _NEARBY.sum(0)).astype(np.float32)


def _grouped(bins: np.ndarray) -> np.ndarray:
    return bins.reshape(-1, _GROUP).dot(_GROUP_MEAN).reshape(*bins.shape[:-1], -1)


def speech_features(levels: Levels) -> np.ndarray:
    """Shape (..., FRAMES, features). The lowest bins hold any DC offset, and the highest the converter's filter."""
    loudness, clearance = levels.power - levels.level, levels.power - levels.floor
    parts = loudness[..., 2:_FINE], _grouped(loudness)[..., _FINE // _GROUP : -1], _grouped(clearance)[..., 1:-1]
    return np.concatenate(parts, -1)


def stream_speech(net: Layers, features: Tensor) -> Tensor:
    """Log-odds (..., FRAMES, BANDS + 1) that each band is speech, then that the frame holds any."""
    frames = net.relu(net.dense("stream.frame", net.relu(net.linear("stream.spectrum", features, 80)), 32))
    past = net.recurrent("stream.past", frames.reshape(*features.shape[:-2], 1, FRAMES * 32), 56)
    mixed = net.relu(net.dense("stream.sound", frames, 48) + net.dense("stream.history", past, 48))
    return net.dense("stream.speech", mixed, BANDS + 1)


def clip_speech(net: Layers, features: Tensor) -> Tensor:
    """The same with hindsight, which tells the start of a word from that of a bark."""
    frames = net.relu(net.linear("clip.frame", net.relu(net.linear("clip.spectrum", features, 128)), 64))
    step = net.relu(net.linear("clip.step", frames.reshape(*features.shape[:-2], 1, FRAMES * 64), 96))
    past = net.recurrent("clip.past", step, 64)
    future = net.xp.flip(net.recurrent("clip.future", net.xp.flip(step, (0,)), 64), (0,))
    history = net.linear("clip.history", net.join([step, past, future]), 96)
    return net.linear("clip.speech", net.relu(net.dense("clip.sound", frames, 96) + history), BANDS + 1)


def with_contrasts(logits: np.ndarray) -> np.ndarray:
    """A clip's log-odds (steps, FRAMES, outputs), then how far they lie above their usual, alone and with nearby bands.

    A talker's bins fall where a band is more like speech than usual, and another sound's where it is less.
    """
    unusual = logits - logits.mean((0, 1))
    return np.concatenate([logits, unusual, unusual @ _NEARBY_MEANS], -1)
