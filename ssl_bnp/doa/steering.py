"""Steering vectors for any geometry, whitened against reverberation, for narrow bands of bins."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.arrays.geometry import distances
from ssl_bnp.doa.grid import Grid, direction_grid, radius, wavenumbers

# In bins. All of a band share one steering vector, so low bands are narrower.
_WIDTHS = np.repeat([4, 8, 12], [4, 5, 15])
_NARROWEST = 3
BANDS = len(_WIDTHS)
_LOWEST_BIN = 4
_MOST_PHASE = 13.0  # radians from centre to rim; shorter waves would need too many directions
_LOADING = 0.3  # the microphones' own noise and errors, against the diffuse field's power


@dataclass(frozen=True)
class Steering:
    """Complex values are stored as real parts, then imaginary parts, along the microphones' axis."""

    grid: Grid
    edges: np.ndarray  # (BANDS + 1,) bins
    frequencies: np.ndarray  # (BANDS,) at the bands' centres
    phase: np.ndarray  # (BANDS,) radians from the array's centre to its rim
    beams: np.ndarray  # (BANDS, 2 mics, directions + mics); the last outputs are the whitened microphones
    alias: np.ndarray  # (BANDS,) the height of the highest false peak, against the true one
    diffuse_fit: np.ndarray  # (BANDS,) how well a diffuse field fits any one direction


def _diffuse_whitening(microphones: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, ...]:
    """Matrices (frequencies, mics, mics) that make a diffuse field white, and that field's eigenvalues."""
    diffuse = np.sinc(wavenumbers(frequencies)[:, None, None] * distances(microphones) / np.pi)
    values, vectors = np.linalg.eigh(diffuse + _LOADING * np.eye(len(microphones)))
    return ((vectors / np.sqrt(values)[:, None]) @ vectors.transpose(0, 2, 1)).astype(np.float32), values


def steering(microphones: np.ndarray, bin_frequencies: np.ndarray) -> Steering:
    """`bin_frequencies` are those of the spectrum's 256 bins."""
    rim_phase = wavenumbers(bin_frequencies) * radius(microphones)
    share = np.clip((np.searchsorted(rim_phase, _MOST_PHASE) - _LOWEST_BIN) / _WIDTHS.sum(), 0.5, 1)
    edges = np.r_[_LOWEST_BIN, np.maximum(np.rint(share * _WIDTHS), _NARROWEST)].cumsum().astype(int)
    frequencies = (bin_frequencies[edges[:-1]] + bin_frequencies[edges[1:] - 1]) / 2
    grid = direction_grid(microphones, frequencies[-1])

    k = wavenumbers(frequencies)[:, None, None]
    centred = microphones - microphones.mean(0)
    whitening, values = _diffuse_whitening(centred, frequencies)
    phases = (k * (centred @ grid.vectors.reshape(-1, 3).T)).astype(np.float32)
    real, imaginary = whitening @ np.cos(phases), whitening @ np.sin(phases)
    waves = np.concatenate([real, imaginary], 1)
    scale = 1 / np.linalg.norm(waves, axis=1, keepdims=True)
    beams = np.concatenate([whitening @ real, whitening @ imaginary], 1) * scale
    beams = np.concatenate([beams, np.concatenate([whitening, 0 * whitening], 1)], 2)
    heard = 1 - _LOADING / values
    return Steering(
        grid,
        edges,
        frequencies,
        k.ravel() * radius(microphones),
        beams,
        _alias_heights((real + 1j * imaginary) * scale, grid, k.ravel() * radius(microphones)),
        (heard**2).sum(1) / heard.sum(1) ** 2,
    )


def _alias_heights(waves: np.ndarray, grid: Grid, phase: np.ndarray) -> np.ndarray:
    """For waves from the horizon, the best fit outside the main lobe."""
    vectors = grid.vectors.reshape(-1, 3)
    if grid.front is not None:  # its mirror image is no alias
        facing = np.array([np.cos(grid.front), np.sin(grid.front), 0])
        vectors = vectors - np.outer(vectors @ facing, facing)
    columns = grid.vectors.shape[1]
    probes = np.argmin(np.abs(grid.elevations[::-1])) * -columns + len(vectors) - columns + np.arange(columns)
    fit = np.abs(waves[:, :, probes].conj().transpose(0, 2, 1) @ waves) ** 2
    apart = np.linalg.norm(vectors[probes, None] - vectors, axis=-1)
    return np.asarray((fit * (phase[:, None, None] * apart > 2.4)).max((1, 2)))
