"""NormMUSIC and SRP-PHAT as pyroomacoustics has them, on a grid of one degree. Each is told the count."""

import numpy as np
import pyroomacoustics as pra

from ssl_bnp.angles import wrap
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND


class Pyroom:
    """`name` is NormMUSIC or SRP."""

    def __init__(self, name: str, microphones: np.ndarray, sample_rate: int, size: int, bins: np.ndarray) -> None:
        """Uses `bins` of spectra from frames of `size` samples."""
        level = microphones[:, :2].T
        self._estimator = pra.doa.algorithms[name](level, sample_rate, size, n_grid=360)
        # Otherwise it works out every steering vector again for each clip.
        self._estimator.mode_vec = pra.doa.ModeVector(
            level, sample_rate, size, SPEED_OF_SOUND, self._estimator.grid, precompute=True
        )
        self._bins, self._size = bins, size
        # MUSIC needs one dimension left for noise.
        self._most = len(microphones) - (name != "SRP")

    def __call__(self, spectra: np.ndarray, count: int) -> np.ndarray:
        """`spectra` (mics, frames, bins) are those of `Stft`, which lack the highest bin."""
        whole = np.pad(spectra, ((0, 0), (0, 0), (0, 1))).transpose(0, 2, 1)
        self._estimator.locate_sources(whole, num_src=min(count, self._most), freq_bins=self._bins)
        return wrap(np.array(self._estimator.azimuth_recon))
