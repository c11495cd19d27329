"""A direction for each picked bin: the plane wave, in azimuth and elevation, that fits it best.

Above an array's aliasing frequency several directions fit one bin equally well. The true one is the same
at every frequency and the false ones move, so each bin leans toward where all bins together point.
"""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.angles import wrap
from ssl_bnp.directions.picking import KEPT, Picks
from ssl_bnp.directions.steering import BANDS, Steering
from ssl_bnp.loudness import FRAMES

_ALIASED = 0.6  # a false peak this high can win in a noisy bin
_LEAN = 1.2  # the best-supported direction's fit counts up to 1 + this times
_MEMORY = 0.93  # of support, for each step
_FRAME_NUMBERS = np.arange(FRAMES)[:, None]


@dataclass(frozen=True)
class Directions:
    azimuth: np.ndarray  # (picks,)
    features: np.ndarray  # (features, picks)


class Beamformer:
    def __init__(self, steering: Steering) -> None:
        self._steering = steering
        rows, columns, _ = steering.grid.vectors.shape
        directions, mics = rows * columns, steering.whitening.shape[1]
        row, column = np.divmod(np.arange(directions), columns)
        inner = row.clip(1, rows - 2) if rows > 2 else row
        rise = columns * (rows > 2)
        # For each direction: three neighbours in azimuth, then three in elevation.
        self._stencil = np.array(
            [row * columns + (column + shift) % columns for shift in (-1, 0, 1)]
            + [inner * columns + column + shift * rise for shift in (-1, 0, 1)]
        )
        self._centres = np.array([column, inner], np.float32)
        self._spacing = np.float32(2 * np.pi / columns)
        self._rows = np.arange(rows), steering.grid.vectors[:, columns // 2, 0], steering.grid.vectors[:, 0, 2]
        self._starts = np.arange(KEPT * BANDS) * directions
        aliased = np.maximum.accumulate(steering.alias > _ALIASED)
        self._first_aliased = int(BANDS - aliased.sum())
        self._sharpness = np.tile((steering.phase / 3).clip(0, 1) ** 2, KEPT).astype(np.float32)
        self._support = np.zeros(directions, np.float32)
        self._inputs = np.empty((2, KEPT, BANDS, 2 * mics), np.float32)
        self._outputs = np.empty((2, KEPT, BANDS, directions), np.float32)

    def __call__(self, picks: Picks) -> Directions:
        fit, energy = self._steer(picks.vectors)
        features = np.empty((10, len(energy)), np.float32)
        np.log(energy, out=features[0])

        sharp = np.square(fit, out=self._outputs[1])
        np.square(sharp, out=sharp)
        votes = (picks.frame == _FRAME_NUMBERS) * (picks.promise * self._sharpness / np.square(np.square(energy)))
        support = np.empty((FRAMES + 2, fit.shape[-1]), np.float32)
        np.matmul(votes, sharp.reshape(len(energy), -1), out=support[:FRAMES])
        support[FRAMES] = now = np.add.reduce(support[:FRAMES])
        support[-1] = self._support = _MEMORY * self._support + now
        peaks = np.maximum.reduce(support, 1, keepdims=True) + 1e-9
        support /= peaks

        best = fit.argmax(-1)
        if self._first_aliased < BANDS:
            lean = 1 + _LEAN * np.sqrt(0.4 * support[-2] + 0.6 * support[-1])
            best[:, self._first_aliased :] = (fit[:, self._first_aliased :] * lean).argmax(-1)
        best = best.ravel()
        features[1] = support.take(picks.frame * support.shape[1] + best)
        features[2:4] = support[-2:].take(best, 1)
        features[4] = 0.5 * np.log(peaks + 0.1).take(picks.frame)

        # A parabola through the best direction and its neighbours, in azimuth and in elevation.
        heights = np.sqrt(fit.take(self._stencil.take(best, 1) + self._starts) / energy)
        before, middle, after = heights[0::3], heights[1::3], heights[2::3]
        bend, slope = np.maximum(2 * middle - before - after, 1e-5), 0.5 * (after - before)
        offset = (slope / bend).clip(-1, 1)
        column, row = self._centres.take(best, 1) + offset
        rises = offset * (slope - 0.5 * bend * offset)
        top = middle[0] + rises[0] + np.maximum(rises[1] + middle[1] - middle[0], 0)
        features[5] = np.log(np.maximum(1 - top, 0) + 0.003) + 2
        features[6] = 0.5 * np.log(bend[0] / self._spacing**2)
        features[7] = 0.3 * np.log(bend[1]) + 1
        numbers, level, up = self._rows
        features[8] = 4 * np.interp(row, numbers, level) - 3
        features[9] = 2 * np.interp(row, numbers, up)
        return Directions(self._in_front(column * self._spacing - np.pi), features)

    def _steer(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Beam powers (KEPT, BANDS, directions), and the power (picks,) that a perfect fit would give."""
        mics, inputs, outputs = len(vectors), self._inputs, self._outputs
        bands = vectors.T.reshape(KEPT, BANDS, mics)
        inputs[0, ..., :mics], inputs[0, ..., mics:] = bands.real, bands.imag
        inputs[1, ..., :mics], inputs[1, ..., mics:] = bands.imag, -bands.real
        by_band = inputs.reshape(2 * KEPT, BANDS, -1).swapaxes(0, 1)
        np.matmul(by_band, self._steering.beams, out=outputs.reshape(2 * KEPT, BANDS, -1).swapaxes(0, 1))
        np.square(outputs, out=outputs)
        outputs[0] += outputs[1]
        white = (by_band[..., :mics] @ self._steering.whitening).reshape(BANDS, 2, KEPT, mics)
        return outputs[0], np.einsum("bpkm,bpkm->kb", white, white).ravel() + 1e-4

    def _in_front(self, azimuth: np.ndarray) -> np.ndarray:
        front = self._steering.grid.front
        return wrap(azimuth if front is None else front + np.arcsin(np.sin(azimuth - front)))
