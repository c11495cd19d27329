"""A direction for each picked bin: the plane wave, in azimuth and elevation, that fits it best.

Above an array's aliasing frequency several directions fit one bin equally well. The true one is the same
at every frequency and the false ones move, so each bin leans toward where all bins together point.
"""

import numpy as np

from ssl_bnp.doa.grid import Grid
from ssl_bnp.doa.selection import Picking, Picks
from ssl_bnp.doa.steering import BANDS, Steering
from ssl_bnp.frontend.stft import BINS
from ssl_bnp.networks.layers import constant

_ALIASED = 0.6  # a false peak this high can win in a noisy bin
# The best-supported direction's fit counts up to 2.2 times: by this piece's support, and by the lasting one.
_LEAN = 1.2**2 * np.array([0.4, 0.6], np.float32)
_MEMORY = 0.93  # of support, for each piece
_QUARTER_TURN = np.array([1, -1j], np.complex64)[:, None, None]
# From three fits in a row: the bend of the parabola through them, half of that, and its slope.
_PARABOLA = np.array([[-1, 2, -1], [-0.5, 1, -0.5], [-0.5, 0, 0.5]], np.float32)
_AXES = np.array([0, 1, 1])
_ONE, _TINY, _FAINT_SUPPORT, _LEAST_MISFIT = constant(1), constant(1e-5), constant(0.03), constant(0.002)
_BINS_OF_FRAME = np.array(BINS)


def _surroundings(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """For each direction, its neighbours (3, 2, directions) and its place (2, 3, directions).

    The neighbours: the one before, itself and the one after, in azimuth and in elevation. The place: its
    azimuth and the level and upward parts of its row, then their steps.
    """
    rows, columns, _ = grid.vectors.shape
    row, column = np.divmod(np.arange(rows * columns), columns)
    inner, rise = (row.clip(1, rows - 2), columns) if rows > 2 else (row, 0)
    stencil = [[row * columns + (column + k) % columns, inner * columns + column + k * rise] for k in (-1, 0, 1)]
    heights = grid.vectors[:, columns // 2, ::2].T
    slopes = np.gradient(heights, axis=1) if rows > 2 else 0 * heights
    spacing = np.full(len(column), 2 * np.pi / columns)
    places = [[column * spacing - np.pi, *heights[:, inner]], [spacing, *slopes[:, inner]]]
    return np.array(stencil), np.array(places, np.float32)


class Beamformer:
    def __init__(self, steering: Steering, picking: Picking) -> None:
        frames, kept, _ = picking
        self._beams, self._front = steering.beams, steering.grid.front
        self._stencil, self._places = _surroundings(steering.grid)
        picks, (_, parts, outputs) = kept * BANDS, steering.beams.shape
        self._starts = np.arange(picks) * outputs
        centres = (steering.edges[:-1] + steering.edges[1:] - 1) / 2
        self._stretch = np.ones(BINS, np.float32)
        bins = np.arange(steering.edges[0], steering.edges[-1])
        self._stretch[bins] = centres.repeat(np.diff(steering.edges)) / bins
        self._unaliased = kept * int(BANDS - np.maximum.accumulate(steering.alias > _ALIASED).sum())
        self._sharpness = ((steering.phase / 3).clip(0, 1) ** 2).repeat(kept).astype(np.float32)

        self._support = np.zeros((frames + 2, outputs), np.float32)  # each frame's, the piece's, the lasting one
        self._in_frame = np.eye(frames, dtype=np.float32)
        self._pooling = np.array([[1] * frames + [0, 0], [1] * frames + [0, _MEMORY]], np.float32)
        self._support_rows = outputs * np.array([np.arange(frames), [frames] * frames, [frames + 1] * frames])

        # Each bin gives two real columns, whose beams are the real and imaginary parts of its own.
        self._inputs = np.empty((2, parts // 2, picks), np.complex64)
        self._columns = self._inputs.view(np.float32).reshape(parts, BANDS, 2 * kept).transpose(1, 2, 0)
        self._outputs = np.empty((BANDS, 2 * kept, outputs), np.float32)
        self._real, self._imaginary = self._outputs.reshape(picks, 2, outputs).swapaxes(0, 1)
        self._scratch = self._outputs.reshape(2, picks, outputs)[0]
        self._fit = np.empty((picks, outputs), np.float32)
        self._whitened = self._fit[:, -(parts // 2) :]
        self._ones = np.ones(parts // 2, np.float32)

    def __call__(self, picks: Picks, gains: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """Each bin's azimuth, not wrapped, and features (features, picks), which start with its place in elevation."""
        energy = self._steer(picks.vectors, gains)
        best, support = self._choose(picks, energy)

        fits = np.sqrt(self._fit.take(self._stencil.take(best, 2) + self._starts) / energy)
        bend, half_bend, slope = _PARABOLA.dot(fits.reshape(3, -1)).reshape(fits.shape)
        offset = slope / np.maximum(np.maximum(bend, _TINY, out=bend), np.abs(slope))
        gained = offset * (slope - half_bend * offset)
        misfit = np.maximum(_ONE - fits[1, 1:] - gained[0] - gained[1], _LEAST_MISFIT)
        place, step = self._places.take(best, 2)
        place += step * offset.take(_AXES, 0)
        # A bin above its band's centre has larger phases, as if it came from nearer the horizon.
        stretch = self._stretch.take(picks.picked, mode="wrap")
        place[1] *= stretch
        azimuth = place[0]
        if self._front is not None:
            azimuth = self._front + np.arcsin((np.sin(azimuth - self._front) * stretch).clip(-1, 1))
        return azimuth, (place[1:], np.log(np.concatenate([energy[None], misfit, bend, *support])))

    def _steer(self, vectors: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Fills in the beams' powers, and returns the power (picks,) that a perfect fit would give."""
        np.multiply(vectors, gains * _QUARTER_TURN, out=self._inputs)
        np.square(np.matmul(self._columns, self._beams, out=self._outputs), out=self._outputs)
        np.add(self._real, self._imaginary, out=self._fit)
        energy = self._whitened @ self._ones + _TINY
        self._whitened.fill(0)
        return np.asarray(energy)

    def _choose(self, picks: Picks, energy: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """Each bin's direction, and how well the other bins support it, beside their best in its frame."""
        fit, scratch, support, split = self._fit, self._scratch, self._support, self._unaliased
        np.square(np.square(fit, out=scratch), out=scratch)
        votes, frame = picks.promise * self._sharpness / np.square(np.square(energy)), picks.picked // _BINS_OF_FRAME
        (self._in_frame.take(frame, 1) * votes).dot(scratch, out=support[:-2])
        support[-2:] = self._pooling.dot(support)
        peaks = np.maximum.reduce(support, 1) + _TINY

        best = np.empty(len(fit), np.intp)
        fit[:split].argmax(1, out=best[:split])
        lean = _ONE + np.sqrt((_LEAN / peaks[-2:]).dot(support[-2:]))
        np.multiply(fit[split:], lean, out=scratch[split:]).argmax(1, out=best[split:])
        shares = (support / peaks[:, None]).take(self._support_rows.take(frame, 1) + best)
        return best, (shares + _FAINT_SUPPORT, peaks.take(frame)[None] + _FAINT_SUPPORT)
