"""Small Hermitian matrices, one for each bin, of shape (..., size, size, bins).

With the bins last, each NumPy call works through long rows, several times faster than LAPACK through matrices this
small. A packed matrix is the real one Re A + Im A. It holds all of A in half the space, and
trace(A B) is the sum of the products of A's and B's packed entries.
"""

import numpy as np


def power(values: np.ndarray) -> np.ndarray:
    """The squared magnitude."""
    return np.square(np.abs(values))


def pack(matrices: np.ndarray) -> np.ndarray:
    return matrices.real + matrices.imag


def unpack(packed: np.ndarray) -> np.ndarray:
    matrices, half = np.empty(packed.shape, np.complex64), packed / 2
    matrices.real, matrices.imag = half + half.swapaxes(-2, -3), half - half.swapaxes(-2, -3)
    return matrices


def packed_outer(vectors: np.ndarray) -> np.ndarray:
    """x x^H, packed, for `vectors` (..., size, bins)."""
    real, imaginary = vectors.real, vectors.imag
    left, right = np.stack([real + imaginary, imaginary - real]), np.stack([real, imaginary])
    return np.asarray(np.einsum("c...if,c...jf->...ijf", left, right))


def trace(packed: np.ndarray) -> np.ndarray:
    """Of shape (..., 1, 1, bins)."""
    return np.asarray(np.einsum("...iif->...f", packed)[..., None, None, :])


def conditioned(packed: np.ndarray, loading: float) -> np.ndarray:
    """Scaled to a trace of one, with `loading` added to the diagonal so that it has an inverse."""
    scaled = packed / (trace(packed) + np.float32(1e-35))
    np.einsum("...iif->...if", scaled)[...] += loading
    return scaled


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """A x, for `vectors` (..., size, bins)."""
    return np.asarray((matrices * vectors[..., None, :, :]).sum(-2))


def invert(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unpacked inverses of positive definite matrices, and their log determinants, by Gauss-Jordan elimination."""
    matrices = unpack(packed)
    determinant = np.ones(packed[..., 0, 0, :].shape)
    for index in range(packed.shape[-2]):
        column = matrices[..., index, :].copy()
        pivot = column[..., index, :].real
        determinant *= pivot
        matrices[..., index, :] = 0
        matrices[..., index, index, :] = 1
        row = matrices[..., index, :, :] * (1 / pivot).astype(np.complex64)[..., None, :]
        matrices -= column[..., None, :] * row[..., None, :, :]
        matrices[..., index, :, :] = row
    return matrices, np.log(determinant).astype(np.float32)
