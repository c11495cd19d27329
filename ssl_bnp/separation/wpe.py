"""Dereverberation by weighted prediction error (WPE; Nakatani et al., 2010), in blocks (Caroselli et al., 2017).

In each bin, late reverberation is what earlier frames predict of the present one:

    z[t] = x[t] - G^H past[t],   G = (sum of past past^H / power)^-1 (sum of past x^H / power),   power = |z[t]|^2

G is always applied to later frames than it was fitted to, and its prediction is scaled by how well it fits those.
So it does no harm while it is young, in a dry room, or after something has moved.
"""

import numpy as np

from ssl_bnp.separation.hermitian import power

LAGS = (3, 4, 5, 6)  # frames; a nearer one would predict the speech itself
PREDICTORS = 4  # the strongest modes
TOP_FREQUENCY = 4000.0  # Hz; rooms ring little above it
_MEMORY = 600  # frames
_FIRST_BATCH, _BATCH = 32, 64  # frames between solutions, while the memory fills and from then on
_LOADING = 5.0  # frames' worth of doubt that there is anything to predict
_FIT_KEPT = 0.7  # from block to block


class Dereverberator:
    """Takes frames (frames, modes, bins) of one stream."""

    def __init__(self, modes: int, frequencies: np.ndarray) -> None:
        self._bins, self._predictors = int(np.searchsorted(frequencies, TOP_FREQUENCY)), min(modes, PREDICTORS)
        self._size = self._predictors * len(LAGS)
        self._filter = np.zeros((self._bins, self._size, modes), np.complex64)
        self._sums = np.zeros((self._bins, self._size, self._size + modes), np.complex64)
        self._batch: list[tuple[np.ndarray, np.ndarray]] = []
        self._frames = 0.0
        self._fit = np.zeros((2, self._bins), np.float32)
        self.restart()

    def restart(self) -> None:
        """The next frames do not follow the last ones. What is known of the room stays."""
        self._past = np.zeros((self._bins, max(LAGS), self._predictors), np.complex64)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        present, count = frames[:, :, : self._bins].transpose(2, 0, 1), len(frames)
        recent = np.concatenate([self._past, present[:, :, : self._predictors]], 1)
        self._past = recent[:, count:]
        stacked = np.concatenate([*(recent[:, max(LAGS) - lag :][:, :count] for lag in LAGS), present], 2)
        late = np.ascontiguousarray((stacked[:, :, : self._size] @ self._filter).transpose(1, 2, 0))
        # Never far under the frames around it, or sudden digital silence would outweigh all else.
        least = 1e-4 * power(recent[:, :, 0]).max(1) + np.float32(1e-30)
        heard = power(frames[:, :, : self._bins]).mean(1) + least
        late *= self._trust(late, frames[:, :, : self._bins], heard)
        dry = frames.copy()
        dry[:, :, : self._bins] -= late
        left = power(dry[:, :, : self._bins]).mean(1)
        self._batch.append((stacked, 1 / (left + 0.01 * heard).T))
        if len(self._batch) * count >= (_FIRST_BATCH if self._frames < _MEMORY / 3 else _BATCH):
            self._solve()
        return dry

    def _trust(self, late: np.ndarray, frames: np.ndarray, heard: np.ndarray) -> np.ndarray:
        """The least-squares gain of the prediction in each bin over the last blocks, from 0 to 1."""
        products = np.stack([(late.conj() * frames).real.sum(1), power(late).sum(1)])
        self._fit = _FIT_KEPT * self._fit + (products / heard).sum(1)
        return np.asarray((self._fit[0] / (self._fit[1] + 1e-9)).clip(0, 1))

    def _solve(self) -> None:
        stacked, weights = (np.concatenate(parts, 1) for parts in zip(*self._batch))
        self._batch = []
        kept = np.exp(-weights.shape[1] / _MEMORY, dtype=np.float32)
        self._frames = kept * self._frames + weights.shape[1]
        self._sums *= kept
        self._sums += (stacked[:, :, : self._size].conj() * weights[..., None]).transpose(0, 2, 1) @ stacked
        covariance = self._sums[:, :, : self._size].astype(complex)
        diagonal = np.einsum("fii->fi", covariance)
        diagonal += _LOADING / self._frames * diagonal + 1e-5 * diagonal.mean(1, keepdims=True) + 1e-12
        self._filter = np.linalg.solve(covariance, self._sums[:, :, self._size :]).astype(np.complex64)
