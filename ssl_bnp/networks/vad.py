"""Voice activity detection (VAD) on the array's power spectrum: which bands are speech, and whether anybody speaks.

One small network looks at each band alike, and a recurrent one at the whole spectrum (after the sub-band and
full-band models of Hao et al., 2021).
"""

from typing import NamedTuple

import numpy as np

from ssl_bnp.frontend.noise_floor import Levels
from ssl_bnp.frontend.stft import BINS, FRAMES
from ssl_bnp.networks.layers import Layers, Tensor

BAND_EDGES = np.r_[0:128:8, 128:BINS:16, BINS]
BANDS = len(BAND_EDGES) - 1
BAND_OF_BIN = np.searchsorted(BAND_EDGES, np.arange(BINS), "right") - 1
BAND_MEANS = (np.eye(BANDS)[BAND_OF_BIN] / np.diff(BAND_EDGES)).astype(np.float32)  # (BINS, BANDS)

# Single bins up to 4 kHz show the harmonics of a voice; pairs do above. The lowest bins hold any DC offset.
_PATCH_BINS = (BAND_EDGES[:-1, None] + np.arange(-4, 12) * np.diff(BAND_EDGES)[:, None] // 8).clip(2, BINS - 6)
_NEIGHBOURS = (np.arange(BANDS)[:, None] + [-1, 0, 1]).clip(0, BANDS - 1)
_FINE = slice(2, 66)


class VadInput(NamedTuple):
    patches: Tensor  # (..., BANDS, features)
    frames: Tensor  # (..., FRAMES, features)


class VadOutput(NamedTuple):
    """Log-odds."""

    bands: Tensor  # (..., BANDS, FRAMES): that speech is the louder part
    step: Tensor  # (..., 1, 2): that somebody speaks now, and that speech has been heard beyond doubt


def vad_input(levels: Levels) -> VadInput:
    """Free of the recording's gain."""
    loudness = levels.power - levels.level
    log_snr = (levels.power - levels.floor) @ BAND_MEANS
    patches = np.concatenate([loudness.take(_PATCH_BINS, -1), log_snr[..., None]], -1).swapaxes(-3, -2)
    frames = np.concatenate([loudness[..., _FINE], loudness @ BAND_MEANS[:, 8:-1], log_snr[..., :-1]], -1)
    return VadInput(patches.reshape(*patches.shape[:-2], -1), frames)


def vad(net: Layers, features: VadInput) -> VadOutput:
    leading = features.frames.shape[:-2]
    local = net.relu(net.linear("vad.patch", features.patches, 48) + net.embedding("vad.band", BANDS, 48))
    local = net.relu(net.dense("vad.local", local, 24))
    frames = net.relu(net.dense("vad.frame", net.relu(net.linear("vad.spectrum", features.frames, 96)), 32))
    past = net.gated("vad.band_memory", local, 16)
    local = net.relu(net.dense("vad.near", net.gather(net.join([local, past]), _NEIGHBOURS), 32))
    summary = net.dense("vad.summary", local, 12).reshape(*leading, 1, -1)
    x = net.relu(net.linear("vad.step", net.join([summary, frames.reshape(*leading, 1, -1)]), 112))
    for layer in ("vad.first", "vad.second"):
        x = x + net.relu(net.dense(layer, net.join([x, net.gated(layer + ".memory", x, 80)]), x.shape[-1]))
    spread = net.dense("vad.spread", x, BANDS * 6).reshape(*leading, BANDS, 6)
    mixed = net.relu(net.dense("vad.mixed", net.join([local, spread]), 32) + net.dense("vad.context", x, 32))
    return VadOutput(net.dense("vad.bands", mixed, FRAMES), net.linear("vad.out", x, 2))
