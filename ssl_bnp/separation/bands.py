"""The bands in which masks and beamformers are worked out.

Low bins stand alone, as they resolve harmonics and the room's response. High ones hold mostly hiss, and are pooled.
"""

import numpy as np

SINGLE = 256  # bins, up to 4 kHz
WIDTH = 4  # bins in each higher band


def split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`values` (..., bins) as the single bins, and the others as (`WIDTH`, ..., bands)."""
    high = values[..., SINGLE:].reshape(*values.shape[:-1], -1, WIDTH)
    return values[..., :SINGLE], np.ascontiguousarray(np.moveaxis(high, -1, 0))


def pool(values: np.ndarray) -> np.ndarray:
    """The mean in each band of `values` (..., bins)."""
    low, high = split(values)
    return np.concatenate([low, high.mean(0)], -1)


def spread(values: np.ndarray) -> np.ndarray:
    """`values` (..., bands) for each bin."""
    return np.concatenate([values[..., :SINGLE], np.repeat(values[..., SINGLE:], WIDTH, -1)], -1)
