"""A DOA for each bin, by steered response power (SRP; DiBiase, 2000) after whitening against a diffuse field.

    fit(d) = |a(d)^H W x| / |W x|

for the bin's microphone values x, with a(d) and W from `steering`. The best point of the grid is refined by the
quadratic through its neighbours.

Above an array's aliasing frequency several directions fit one bin equally well. The true one is the same at every
frequency and the false ones move, so each such bin leans toward the directions that all bins support.
"""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.doa.selection import Selection
from ssl_bnp.doa.steering import BANDS, Steering
from ssl_bnp.frontend.stft import BINS, FRAMES

_ALIASED = 0.6  # a false peak this high can win in a noisy bin
# The power of the best-supported direction counts up to 2.2 times: by this step's support, and by the lasting one.
_LEAN = 1.2**2 * np.array([0.4, 0.6], np.float32)
_MEMORY = 0.93  # of support, for each step
_POOLING = np.array([[1] * FRAMES + [0, 0], [1] * FRAMES + [0, _MEMORY]], np.float32)
_IN_FRAME = np.eye(FRAMES, dtype=np.float32)
# Finite differences on 3 by 3 points: the curvature on each axis, the slope on each, and the mixed derivative.
_BEND, _SLOPE, _MIDDLE = [-1, 2, -1], [-0.5, 0, 0.5], [0, 1, 0]
_DIFFERENCES = np.array(
    [
        np.kron(*pair)
        for pair in ((_MIDDLE, _BEND), (_BEND, _MIDDLE), (_MIDDLE, _SLOPE), (_SLOPE, _MIDDLE), (_SLOPE, _SLOPE))
    ],
    np.float32,
)
_TINY, _FAINT_SUPPORT, _LEAST_MISFIT = 1e-5, 0.03, 0.002


@dataclass(frozen=True)
class BinDoas:
    """Each array has the bins on its last axis."""

    direction: np.ndarray  # (3, bins) in the levelled frame; longer than one beyond the horizon
    energy: np.ndarray  # (1, bins): |W x|^2, which is low for a diffuse field
    misfit: np.ndarray  # (1, bins): one less the best fit
    curvature: np.ndarray  # (2, bins) of the fit, on each axis
    support: np.ndarray  # (4, bins): of its direction in its frame, in the step and lately; then its frame's highest


class Srp:
    """Follows one stream."""

    def __init__(self, steering: Steering, kept: int) -> None:
        self._mounting, self._grid = steering.mounting, steering.grid
        points = steering.vectors.shape[2]
        self._beams = np.concatenate([steering.whitening @ steering.vectors.conj(), steering.whitening], 2)  # and W x
        beams = self._beams
        self._points, self._starts = points, np.arange(kept * BANDS) * beams.shape[2]
        self._ones = np.ones(len(steering.whitening[0]), np.float32)
        self._places = np.concatenate([steering.grid.vectors[None], steering.grid.steps])
        # A bin above its band's centre has larger phases, as if it came from nearer the horizon.
        bins, centres = (
            np.arange(steering.edges[0], steering.edges[-1]),
            (steering.edges[:-1] + steering.edges[1:] - 1) / 2,
        )
        self._stretch = np.ones(BINS, np.float32)
        if steering.mounting.dimensions < 3:
            self._stretch[bins] = centres.repeat(np.diff(steering.edges)) / bins
        self._unaliased = kept * int(BANDS - np.maximum.accumulate(steering.alias > _ALIASED).sum())
        self._sharpness = ((steering.rim_phase / 3).clip(0, 1) ** 2).repeat(kept).astype(np.float32)
        self._support = np.zeros((FRAMES + 2, beams.shape[2]), np.float32)  # each frame's, the step's, the lasting one
        self._support_rows = beams.shape[2] * np.array([range(FRAMES), [FRAMES] * FRAMES, [FRAMES + 1] * FRAMES])

    def __call__(self, bins: Selection, gains: np.ndarray) -> BinDoas:
        """`gains` (mics, 1) even out the microphones."""
        power, energy = self.steered_power(bins.vectors * gains)
        best, support = self._choose(bins, power, energy)

        fits = np.sqrt(power.take(self._grid.stencil.take(best, 1) + self._starts) / energy)
        offset, curvature, height = _summit(fits)
        misfit = np.maximum(1 - height, _LEAST_MISFIT)[None]
        point, first, second = self._places.take(best, 2)
        along = (point + first * offset[0] + second * offset[1]) * self._stretch.take(bins.index, mode="wrap")
        return BinDoas(self._mounting.complete(along), energy[None], misfit, curvature, support)

    def steered_power(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """|a(d)^H W x|^2 of shape (bins, points + mics), zero beyond the points, and |W x|^2 of shape (bins,)."""
        beams = vectors.T.reshape(BANDS, -1, len(vectors)) @ self._beams
        power = np.square(np.abs(beams)).reshape(vectors.shape[1], -1)
        energy = power[:, self._points :] @ self._ones + _TINY
        power[:, self._points :] = 0
        return power, energy

    def _choose(self, bins: Selection, power: np.ndarray, energy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's point of the grid, and its support."""
        # Loud onsets have the most votes, and give them to the directions that fit them best: by fit(d)^8.
        onset = np.maximum(np.minimum(np.minimum(bins.log_snr[0], 1 - bins.relative_power[-2]), 3), 0.05)
        votes, frame = onset * self._sharpness / np.square(np.square(energy)), bins.index // BINS
        sharpened, support = np.square(power), self._support
        sharpened *= sharpened
        support[:FRAMES] = (_IN_FRAME.take(frame, 1) * votes).dot(sharpened)
        support[FRAMES:] = _POOLING.dot(support)
        peaks = np.maximum.reduce(support, 1) + _TINY

        lean = 1 + np.sqrt((_LEAN / peaks[FRAMES:]).dot(support[FRAMES:]))
        best = np.concatenate([power[: self._unaliased].argmax(1), (power[self._unaliased :] * lean).argmax(1)])
        shares = (support / peaks[:, None]).take(self._support_rows.take(frame, 1) + best)
        return best, np.concatenate([shares, peaks.take(frame)[None]]) + _FAINT_SUPPORT


def _summit(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the quadratics through `values` (9, bins): the top's offset and curvature, each (2, bins), and height."""
    derivatives = _DIFFERENCES.dot(values)
    curvature, slope, mixed = np.maximum(derivatives[:2], _TINY), derivatives[2:4], derivatives[4]
    # Newton's step, kept within one point. A ridge has no top, so its determinant is kept from vanishing.
    product = curvature[0] * curvature[1]
    rise = slope * curvature[::-1] + slope[::-1] * mixed
    offset = rise / np.maximum(np.maximum(product - mixed * mixed, 0.3 * product), np.abs(rise))
    return offset, curvature, values[4] + 0.5 * np.add.reduce(offset * slope)
