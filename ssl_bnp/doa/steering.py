"""Steering vectors for any geometry, whitened against reverberation, for narrow bands of bins.

With the coherence of a diffuse field, G[m, n] = sinc(k |p[m] - p[n]|), a wave from direction d gives

    a(d) = W exp(j k p . d) / |W exp(j k p . d)|,   W = (G + LOADING I)^(-1/2)
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ssl_bnp.arrays.geometry import distances, radius, wavenumbers
from ssl_bnp.arrays.mounting import Mounting, mounting
from ssl_bnp.doa.grid import Grid, direction_grid

# In bins. All of a band share one steering vector, so low bands are narrower.
_WIDTHS = np.repeat([4, 8, 12], [4, 5, 15])
_NARROWEST = 3
BANDS = len(_WIDTHS)
_LOWEST_BIN = 4
_MOST_PHASE = 13.0  # radians from centre to rim; shorter waves would need too many directions
_MAIN_LOBE = 2.4  # radians at the rim between a direction and the edge of its lobe
LOADING = 0.3  # the microphones' own noise and errors, against the diffuse field's power


@dataclass(frozen=True)
class Steering:
    mounting: Mounting
    grid: Grid
    edges: np.ndarray  # (BANDS + 1,) bins
    frequencies: np.ndarray  # (BANDS,) at the bands' centres
    rim_phase: np.ndarray  # (BANDS,) radians from the array's centre to its rim
    whitening: np.ndarray  # (BANDS, mics, mics): W
    vectors: np.ndarray  # (BANDS, mics, points): a(d)
    alias: np.ndarray  # (BANDS,) the height of the highest false peak, against the true one
    diffuse_fit: np.ndarray  # (BANDS,) how well a diffuse field fits any one direction


def steering(microphones: np.ndarray, bin_frequencies: np.ndarray) -> Steering:
    """`bin_frequencies` are those of the STFT."""
    return _steering(microphones.astype(float).tobytes(), bin_frequencies.tobytes())


@lru_cache(maxsize=8)
def _steering(positions: bytes, spectrum: bytes) -> Steering:
    microphones, bin_frequencies = np.frombuffer(positions).reshape(-1, 3), np.frombuffer(spectrum)
    shape = mounting(microphones)
    centred = (microphones - microphones.mean(0)) @ shape.levelling.T
    usable = np.searchsorted(wavenumbers(bin_frequencies) * radius(centred), _MOST_PHASE) - _LOWEST_BIN
    widths = np.maximum(np.rint(np.clip(usable / _WIDTHS.sum(), 0.5, 1) * _WIDTHS), _NARROWEST)
    edges = np.r_[_LOWEST_BIN, widths].cumsum().astype(int)
    frequencies = (bin_frequencies[edges[:-1]] + bin_frequencies[edges[1:] - 1]) / 2
    k = wavenumbers(frequencies)[:, None, None]
    grid = direction_grid(shape, k[-1] * centred)

    values, bases = np.linalg.eigh(np.sinc(k * distances(centred) / np.pi) + LOADING * np.eye(len(centred)))
    whitening = ((bases / np.sqrt(values)[:, None]) @ bases.swapaxes(1, 2)).astype(np.float32)
    phases = (k * (centred @ grid.vectors)).astype(np.float32)
    vectors = whitening @ np.cos(phases) + 1j * (whitening @ np.sin(phases))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rim_phase, heard = k.ravel() * radius(centred), 1 - LOADING / values
    alias, diffuse_fit = _alias_heights(vectors, grid, rim_phase), (heard**2).sum(1) / heard.sum(1) ** 2
    return Steering(shape, grid, edges, frequencies, rim_phase, whitening, vectors, alias, diffuse_fit)


def _alias_heights(vectors: np.ndarray, grid: Grid, rim_phase: np.ndarray) -> np.ndarray:
    """For waves from near the horizon, the best fit outside the main lobe."""
    x, y, z = grid.vectors
    probes = np.argsort(np.abs(np.hypot(x, y) - 0.95) + np.abs(z), kind="stable")[:24]
    fit = np.abs(vectors[:, :, probes].conj().swapaxes(1, 2) @ vectors) ** 2
    apart = np.linalg.norm(grid.vectors[:, probes, None] - grid.vectors[:, None], axis=0)
    return np.asarray((fit * (rim_phase[:, None, None] * apart > _MAIN_LOBE)).max((1, 2)))
