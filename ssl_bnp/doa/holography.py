"""DOA by acoustic-holography beamforming on a ring (SongGong, Chen and Wang, 2021, section IV).

For M microphones at the angles phi_m, the wavenumber k, the radius r and a virtual ring's radius R:

    harmonic[n] = mean over m of P_m exp(-j n phi_m) / (j^n J_n(kr))
    azimuth = argmax over a of |sum over n of J_n(kR)^2 harmonic[n] exp(j n a)|
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import jv

from ssl_bnp.angles import wrap
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.doa.ring import Ring

REGULARIZATION = 0.05  # 1/J becomes J / (J^2 + this)
VIRTUAL_RADIUS = 2.0  # over the real one
BEAMS = 48
LEAST_RIM = 0.75  # the share of the ring's microphones that must work
_BEAM_STEP = math.tau / BEAMS


def highest_order(ring: Ring) -> int:
    """The highest circular harmonic that the ring can tell from the others."""
    return min((len(ring.rim) - 1) // 2, 7)


def highest_kr(ring: Ring) -> float:
    """The wavenumber times the radius above which higher harmonics pass for those that the ring has."""
    return 1.1 + 0.65 * highest_order(ring)


def harmonic_encoders(ring: Ring, frequencies: np.ndarray, order: int, regularization: float) -> np.ndarray:
    """Matrices (bins, 2 order + 1, mics) that turn a plane wave from azimuth a into exp(-j n a).

    On an ideal ring this is equation (10). Least squares also takes in a centre microphone, and the
    rounding in a real board's positions.
    """
    orders = np.arange(-order, order + 1)
    # Bessel functions are dear, and most microphones share a radius.
    radii, which = np.unique(np.abs(ring.offsets).round(5), return_inverse=True)
    kr = math.tau * frequencies[:, None, None] / SPEED_OF_SOUND * radii[:, None]
    model = jv(orders, kr)[:, which] * np.exp(1j * orders * (np.angle(ring.offsets)[:, None] + math.pi / 2))
    adjoint = model.conj().transpose(0, 2, 1)
    return np.linalg.solve(adjoint @ model + regularization * len(ring.rim) * np.eye(len(orders)), adjoint)


def virtual_ring_gains(ring: Ring, frequencies: np.ndarray, order: int) -> np.ndarray:
    """What delay-and-sum on the virtual ring makes of each harmonic (equation 14): (bins, 2 order + 1)."""
    kr = math.tau * frequencies / SPEED_OF_SOUND * ring.radius
    # A virtual ring that is too wide for the harmonics at hand has a back lobe as high as its main one.
    return jv(np.arange(-order, order + 1), np.minimum(VIRTUAL_RADIUS * kr, order + 0.4)[:, None]) ** 2


def strongest_beam(harmonics: np.ndarray) -> np.ndarray:
    """The azimuth at which the beam of `harmonics` (..., 2 order + 1) is loudest (equation 17)."""
    order = harmonics.shape[-1] // 2
    steering = np.exp(1j * _BEAM_STEP * np.outer(np.arange(-order, order + 1), np.arange(BEAMS)))
    beams = np.abs(harmonics.reshape(-1, len(steering)) @ steering.astype(np.complex64))
    return _peak_azimuth(beams).reshape(harmonics.shape[:-1])


def _peak_azimuth(beams: np.ndarray) -> np.ndarray:
    """The top of a parabola through the loudest of `beams` (bins, BEAMS) and its neighbours."""
    best = beams.argmax(axis=1)
    left, top, right = (beams[np.arange(len(best)), (best + side) % BEAMS] for side in (-1, 0, 1))
    between = 0.5 * (right - left) / np.maximum((top - left) + (top - right), np.finfo(np.float32).tiny)
    return wrap((best + between) * _BEAM_STEP)


class Holography:
    """The DOA of each bin, from a beam on a virtual ring twice as wide as the real one."""

    def __init__(self, ring: Ring, frequencies: np.ndarray) -> None:
        order = highest_order(ring)
        gains = virtual_ring_gains(ring, frequencies, order)
        encoders = gains[:, :, None] * harmonic_encoders(ring, frequencies, order, REGULARIZATION)
        self._encoders = encoders.transpose(0, 2, 1).astype(np.complex64)

    def __call__(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Azimuth and power, each (frames, bins), of `spectra` (mics, frames, bins)."""
        azimuth = strongest_beam(spectra.transpose(2, 1, 0) @ self._encoders).T
        return azimuth, np.mean(np.abs(spectra) ** 2, axis=0)


class GappedHolography:
    """The same for a ring that has lost microphones.

    Least squares leaves them out, but higher harmonics then leak into those that it finds. So each beam
    matches the harmonics h[a] that a plane wave from its azimuth really gives, under the virtual ring's gains G:

        beam[a] = |conj(h[a]) G harmonics| / sqrt(conj(h[a]) G h[a])
    """

    def __init__(self, ring: Ring, frequencies: np.ndarray, working: tuple[bool, ...]) -> None:
        order, offsets = highest_order(ring), ring.offsets[list(working)]
        encoders = harmonic_encoders(replace(ring, offsets=offsets), frequencies, order, REGULARIZATION)
        encoders *= np.sqrt(virtual_ring_gains(ring, frequencies, order))[:, :, None]
        leads = (offsets[:, None] * np.exp(-1j * _BEAM_STEP * np.arange(BEAMS))).real / SPEED_OF_SOUND
        expected = encoders @ np.exp(1j * math.tau * frequencies[:, None, None] * leads)
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
        self._beamformers = (encoders.transpose(0, 2, 1) @ expected.conj()).astype(np.complex64)

    def __call__(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        beams = np.abs(spectra.transpose(2, 1, 0) @ self._beamformers)
        azimuth = _peak_azimuth(beams.reshape(-1, BEAMS)).reshape(beams.shape[:2]).T
        return azimuth, np.mean(np.abs(spectra) ** 2, axis=0)


def holography_for(
    ring: Ring, frequencies: np.ndarray, working: tuple[bool, ...]
) -> Holography | GappedHolography | None:
    """For the spectra of the `working` microphones alone. None if they are too few."""
    if all(working):
        return Holography(ring, frequencies)
    return GappedHolography(ring, frequencies, working) if np.array(working)[ring.rim].mean() >= LEAST_RIM else None
