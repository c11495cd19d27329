"""DOA by sound intensity, from two orthogonal differential pairs (Song et al., source counting, section 2).

With the microphones P1 to P4 counter-clockwise from +x, and their mean P0:

    azimuth = arctan2(Im(P0 conj(P4 - P2)), Im(P0 conj(P3 - P1)))
"""

import math

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.doa.ring import Ring

HIGHEST_KR = 2.1  # wavenumber times radius; from pi / sqrt(2), the four microphones' sum can change sign


class Intensity:
    """The DOA of each bin, from a ring of four microphones."""

    def __init__(self, ring: Ring) -> None:
        self._rim = ring.rim
        first, second, third, fourth = ring.offsets[ring.rim]
        self._rotation = float(np.angle((first - third) - 1j * (second - fourth)))

    def __call__(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Azimuth and power, each (frames, bins), of `spectra` (mics, frames, bins)."""
        first, second, third, fourth = spectra[self._rim]
        centre = (first + second + third + fourth) / 4
        power = np.abs(centre) ** 2
        x = (centre * (third - first).conj()).imag
        y = (centre * (fourth - second).conj()).imag
        # The finite differences bend arctan2(y, x) toward the diagonals as the frequency rises. For a plane
        # wave, (x + y) / (4 power) is exactly the tangent of its phase along one diagonal, and (y - x) /
        # (4 power) along the other.
        along, across = np.arctan2(x + y, 4 * power), np.arctan2(y - x, 4 * power)
        return wrap(np.arctan2(across, along) + (self._rotation + math.pi / 4)), power


class CornerIntensity:
    """The DOA of each bin, from three microphones of the four: their two sides of the square are the pairs."""

    def __init__(self, offsets: np.ndarray, channels: np.ndarray) -> None:
        """Both list an end, the corner and the other end."""
        self._channels, self._sides = channels, offsets[::2] - offsets[1]

    def __call__(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        three = spectra[self._channels]
        phases = np.angle(three[::2] * three[1].conj())
        return np.angle(np.tensordot(self._sides, phases, 1)), np.abs(three.mean(axis=0)) ** 2


def intensity_for(ring: Ring, working: tuple[bool, ...]) -> Intensity | CornerIntensity | None:
    """For the spectra of the `working` microphones alone. None if they are too few."""
    channels = np.cumsum(working) - 1
    lost = np.flatnonzero(~np.array(working)[ring.rim])
    if len(lost) == 1:
        three = np.roll(ring.rim, -lost[0])[1:]
        return CornerIntensity(ring.offsets[three], channels[three])
    return None if len(lost) else Intensity(Ring(ring.radius, ring.offsets[list(working)], channels[ring.rim]))
