"""The circular-harmonics paper's baselines, for a uniform ring. Each is told the count.

TF-CHB follows Torres, Cobos, Pueo and Lopez (2012), CH-SS-PIV follows Moore, Evers and Naylor (2017), and
DPD-MUSIC follows Nadiri and Rafaely (2014), the last two with circular harmonics for spherical ones.
"""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, peak_cells, smooth
from ssl_bnp.doa.holography import (
    harmonic_encoders,
    highest_order,
    strongest_beam,
    virtual_ring_gains,
)
from ssl_bnp.doa.ring import Ring
from ssl_bnp.evidence import Observations


@dataclass(frozen=True)
class Settings:
    """What was tuned for each baseline."""

    band: tuple[float, float]  # Hz
    regularization: float  # of 1 / J
    share: float  # of the bins or regions: the loudest, which are used
    window: int  # cells, of the smoothing before peaks are picked
    region: tuple[int, int] = (1, 1)  # frames and bins that one covariance averages
    passing: float = 1.0  # the share of the regions used that passes the direct-path test


class Baseline:
    settings: Settings

    def __init__(self, ring: Ring, frequencies: np.ndarray) -> None:
        low, high = np.searchsorted(frequencies, self.settings.band)
        self._bins = slice(low, high - (high - low) % self.settings.region[1])
        self._ring, self._frequencies, self._order = ring, frequencies[self._bins], highest_order(ring)
        encoders = harmonic_encoders(ring, self._frequencies, self._order, self.settings.regularization)
        self._encoders = encoders.astype(np.complex64)

    def __call__(self, spectra: np.ndarray, count: int) -> np.ndarray:
        """The `count` highest peaks, or as many as there are, for `spectra` (mics, frames, bins)."""
        frames, bins = self.settings.region
        used = spectra[:, : spectra.shape[1] // frames * frames, self._bins]
        harmonics = self._encoders @ used.transpose(2, 0, 1)
        size = harmonics.shape[1]
        regions = harmonics.reshape(len(harmonics) // bins, bins, size, -1, frames).transpose(0, 3, 2, 1, 4)
        power = (np.abs(regions) ** 2).sum(axis=(2, 3, 4))
        loud = power >= np.quantile(power, 1 - self.settings.share)
        curve = self._curve(regions[loud].reshape(-1, size, bins * frames), np.nonzero(loud)[0])
        return np.asarray(CELL_AZIMUTHS[peak_cells(smooth(curve, self.settings.window))[:count]])

    def _curve(self, regions: np.ndarray, bands: np.ndarray) -> np.ndarray:
        """The evidence in each cell, from `regions` (regions, harmonics, snapshots) and the band of each."""
        raise NotImplementedError


def _tally(azimuth: np.ndarray) -> np.ndarray:
    return histogram(Observations(azimuth, np.ones(len(azimuth))))


def _decompose(regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each region's principal eigenvector, and its eigenvalue over the second."""
    values, vectors = np.linalg.eigh(regions @ regions.conj().transpose(0, 2, 1))
    return vectors[:, :, -1], values[:, -1] / np.maximum(values[:, -2], 1e-6 * values[:, -1] + 1e-30)


class TfChb(Baseline):
    """A histogram of the loudest circular-harmonics beam in each bin."""

    settings = Settings((400, 4700), 0.05, 0.2, 31)

    def _curve(self, regions: np.ndarray, bands: np.ndarray) -> np.ndarray:
        return _tally(strongest_beam(regions[:, :, 0]))


class TfAhb(Baseline):
    """The same with the virtual ring's beam: method ahb without its weights and its mixture."""

    settings = Settings((200, 6000), 0.05, 0.1, 31)

    def _curve(self, regions: np.ndarray, bands: np.ndarray) -> np.ndarray:
        gains = virtual_ring_gains(self._ring, self._frequencies, self._order).astype(np.float32)
        return _tally(strongest_beam(gains[bands] * regions[:, :, 0]))


class SubspacePiv(Baseline):
    """A histogram of the pseudo-intensity vector of each region's signal subspace."""

    settings = Settings((200, 2500), 0.05, 0.6, 31, (2, 4))

    def _curve(self, regions: np.ndarray, bands: np.ndarray) -> np.ndarray:
        below, pressure, above = _decompose(regions)[0].T[self._order - 1 : self._order + 2]
        return _tally(np.angle(below * pressure.conj() + pressure * above.conj()))


class DpdMusic(Baseline):
    """A histogram of MUSIC's peak in the regions in which one direction dominates."""

    settings = Settings((400, 4700), 0.05, 0.4, 31, (2, 4), 0.5)

    def __init__(self, ring: Ring, frequencies: np.ndarray) -> None:
        super().__init__(ring, frequencies)
        middles = slice(self.settings.region[1] // 2, None, self.settings.region[1])
        leads = (ring.offsets[:, None] * np.exp(-1j * CELL_AZIMUTHS)).real / SPEED_OF_SOUND
        steering = self._encoders[middles] @ np.exp(2j * np.pi * self._frequencies[middles, None, None] * leads)
        self._steering = (steering / np.linalg.norm(steering, axis=1, keepdims=True)).astype(np.complex64)

    def _curve(self, regions: np.ndarray, bands: np.ndarray) -> np.ndarray:
        signal, dominance = _decompose(regions)
        passed = dominance >= np.quantile(dominance, 1 - self.settings.passing)
        # With one signal, what of a unit steering vector is not in its subspace is in that of the noise.
        in_noise = 1 - np.abs(signal[passed, None].conj() @ self._steering[bands[passed]])[:, 0] ** 2
        return _tally(CELL_AZIMUTHS[in_noise.argmin(axis=1)])
