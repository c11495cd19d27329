"""A direction for each picked bin: the plane wave, in azimuth and elevation, that fits it best.

Above an array's aliasing frequency several directions fit one bin equally well. The true one is the same
at every frequency and the false ones move, so each bin leans toward where all bins together point.
"""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.directions.picking import KEPT, Picks
from ssl_bnp.directions.steering import BANDS, Steering
from ssl_bnp.layers import ONE_THREAD
from ssl_bnp.loudness import BINS, FRAMES

_ALIASED = 0.6  # a false peak this high can win in a noisy bin
# The best-supported direction's fit counts up to 2.2 times: by this step's support, and by the lasting one.
_LEAN = 1.2**2 * np.array([0.4, 0.6], np.float32)
_MEMORY = 0.93  # of support, for each step
_POOLING = np.array([[1] * FRAMES + [0, 0], [1] * FRAMES + [0, _MEMORY]], np.float32)
_IN_FRAME = np.eye(FRAMES, dtype=np.float32)
_AXES = np.array([0, 1, 1])


@dataclass(frozen=True)
class Directions:
    azimuth: np.ndarray  # (picks,), not wrapped
    features: np.ndarray  # (features, picks)


class Beamformer:
    def __init__(self, steering: Steering) -> None:
        self._beams, self._front = steering.beams, steering.grid.front
        rows, columns, _ = steering.grid.vectors.shape
        self._directions, (_, parts, outputs) = rows * columns, steering.beams.shape
        row, column = np.divmod(np.arange(self._directions), columns)
        inner = row.clip(1, rows - 2) if rows > 2 else row
        rise = columns * (rows > 2)
        # For each direction: the neighbour before it, itself and the one after, in azimuth and in elevation.
        self._stencil = np.array(
            [
                [row * columns + (column + shift) % columns, inner * columns + column + shift * rise]
                for shift in (-1, 0, 1)
            ]
        )
        # For each direction: its azimuth and the level and upward parts of its row, then their steps.
        heights = steering.grid.vectors[:, columns // 2, ::2].T
        slopes = np.gradient(heights, axis=1) if rows > 2 else 0 * heights
        spacing = np.full(len(column), 2 * np.pi / columns)
        self._places = np.array(
            [[column * spacing - np.pi, *heights[:, inner]], [spacing, *slopes[:, inner]]], np.float32
        )
        self._bend_scales = np.array([[spacing[0] ** -2], [10]], np.float32)
        self._starts = np.arange(KEPT * BANDS) * outputs
        centres = (steering.edges[:-1] + steering.edges[1:] - 1) / 2
        self._stretch = np.ones(BINS, np.float32)
        bins = np.arange(steering.edges[0], steering.edges[-1])
        self._stretch[bins] = centres.repeat(np.diff(steering.edges)) / bins
        self._unaliased = KEPT * int(BANDS - np.maximum.accumulate(steering.alias > _ALIASED).sum())
        self._sharpness = ((steering.phase / 3).clip(0, 1) ** 2).repeat(KEPT).astype(np.float32)
        self._support = np.zeros((FRAMES + 2, outputs), np.float32)  # each frame's, the step's, the lasting one
        self._inputs = np.empty((BANDS, 2, KEPT, parts), np.float32)
        self._outputs = np.empty((BANDS, 2, KEPT, outputs), np.float32)
        self._fit = np.empty((KEPT * BANDS, outputs), np.float32)
        self._parts = 1 if FRAMES * self._fit.size < ONE_THREAD else KEPT
        self._ones = np.ones(parts // 2, np.float32)

    def __call__(self, picks: Picks) -> Directions:
        fit, energy = self._steer(picks.vectors)
        features = np.empty((10, len(energy)), np.float32)
        np.log(energy, out=features[0])
        best = self._choose(picks, fit, energy, features[1:5])

        # A parabola through the best direction and its neighbours, in azimuth and in elevation.
        before, middle, after = np.sqrt(fit.take(self._stencil.take(best, 2) + self._starts) / energy)
        bend, slope = np.maximum(middle + middle - before - after, 1e-5), 0.5 * (after - before)
        offset = slope / np.maximum(bend, np.abs(slope))
        tops = middle + offset * (slope - 0.5 * bend * offset)
        misfit = 1 - tops[0] - np.maximum(tops[1] - middle[0], 0)
        features[5] = np.log(np.maximum(misfit, 0) + 0.003) + 2
        features[6:8] = 0.4 * np.log(bend * self._bend_scales)
        places, steps = self._places.take(best, 2)
        azimuth, level, up = places + steps * offset.take(_AXES, 0)
        # A bin above its band's centre has larger phases, as if it came from nearer the horizon.
        stretch = self._stretch.take(picks.bin)
        features[8] = 4 * level * stretch - 3
        features[9] = 2 * up
        if self._front is not None:
            azimuth = self._front + np.arcsin((np.sin(azimuth - self._front) * stretch).clip(-1, 1))
        return Directions(azimuth, features)

    def _steer(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Beam powers (picks, directions and some zeros), and the power (picks,) that a perfect fit would give."""
        mics, inputs, outputs, fit = len(vectors), self._inputs, self._outputs, self._fit
        bands = vectors.T.reshape(BANDS, KEPT, mics)
        real, imaginary = bands.real, bands.imag
        inputs[:, 0, :, :mics], inputs[:, 0, :, mics:] = real, imaginary
        inputs[:, 1, :, :mics], inputs[:, 1, :, mics:] = imaginary, -real
        np.matmul(inputs.reshape(BANDS, 2 * KEPT, -1), self._beams, out=outputs.reshape(BANDS, 2 * KEPT, -1))
        np.square(outputs, out=outputs)
        np.add(outputs[:, 0], outputs[:, 1], out=fit.reshape(BANDS, KEPT, -1))
        whitened = fit[:, self._directions :]
        energy = whitened @ self._ones + 1e-4
        whitened[:] = 0
        return fit, energy

    def _choose(self, picks: Picks, fit: np.ndarray, energy: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Each bin's direction. Fills in `features` on how well the other bins support it."""
        scratch = self._outputs.reshape(2, *fit.shape)[0]
        np.square(np.square(fit, out=scratch), out=scratch)
        votes = picks.promise * self._sharpness / np.square(np.square(energy))
        ballots = (_IN_FRAME.take(picks.frame, 1) * votes).reshape(FRAMES, self._parts, -1).swapaxes(0, 1)
        np.add.reduce(ballots @ scratch.reshape(self._parts, -1, fit.shape[1]), out=self._support[:FRAMES])
        self._support[FRAMES:] = _POOLING @ self._support
        peaks = np.maximum.reduce(self._support, 1, keepdims=True) + 1e-9
        support = self._support / peaks

        best, split = np.empty(len(fit), np.intp), self._unaliased
        fit[:split].argmax(1, out=best[:split])
        lean = 1 + np.sqrt(_LEAN @ support[FRAMES:])
        np.multiply(fit[split:], lean, out=scratch[split:]).argmax(1, out=best[split:])
        features[0] = support.take(picks.frame * support.shape[1] + best)
        features[1:3] = support[FRAMES:].take(best, 1)
        features[3] = (0.5 * np.log(peaks + 0.1)).take(picks.frame)
        return best
