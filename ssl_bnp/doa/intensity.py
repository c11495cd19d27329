"""Sound intensity from two orthogonal differential pairs (Song et al., source counting, section 2)."""

import math

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.doa.ring import Ring

HIGHEST_KR = 2.1  # wavenumber times radius; from pi / sqrt(2), the four microphones' sum can change sign


class Intensity:
    """The direction of each bin, from a ring of four microphones."""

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
