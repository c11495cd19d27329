"""Running sums for each frequency bin, in which a lasting tone cannot crowd out the other bins."""

import numpy as np

_MOST_COUNT = 16.0  # frames that a bin remembers


class BinSums:
    """Weighted sums over frames of vectors, and of their outer products."""

    def __init__(self, bins: int, size: int, dtype: type) -> None:
        self.counts = np.zeros((bins, 1, 1), np.float32)
        self.sums: np.ndarray = np.zeros((bins, size, 1), dtype)
        self.products: np.ndarray = np.zeros((bins, size, size), dtype)

    def add(self, vectors: np.ndarray, weights: np.ndarray, kept: float) -> None:
        """Keep a share of the old sums, and add `vectors` (size, frames, bins) with `weights` (frames, bins)."""
        vectors, weights = vectors.transpose(2, 0, 1), weights.T[:, None]
        added, weighted = np.add.reduce(weights, 2, keepdims=True), vectors * weights
        keep = np.minimum(kept, (_MOST_COUNT - added) / (self.counts + 1e-3))
        self.counts = keep * self.counts + added
        self.sums = keep * self.sums + np.add.reduce(weighted, 2, keepdims=True)
        self.products = keep * self.products + weighted @ vectors.conj().transpose(0, 2, 1)
