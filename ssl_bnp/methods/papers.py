"""What both papers do once every bin has a direction: weigh, select, order, cluster and count."""

from collections.abc import Callable

import numpy as np

from ssl_bnp.clustering.igmm import Prior, fit_mixture
from ssl_bnp.clustering.ordering import CELL_AZIMUTHS, histogram, nearest_first, peak_cells, smooth
from ssl_bnp.evidence import Candidate, Evidence, Observations
from ssl_bnp.spectra import Stft
from ssl_bnp.weights.reliability import Sigmoids, cues, reliability

Directions = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
SIGMOIDS = Sigmoids(1, 0.8, 3, 1, 3, 0.3, 1)


class PaperMethod:
    def __init__(self, stft: Stft, band: slice, directions: Directions) -> None:
        self._stft, self._band, self._directions = stft, band, directions
        self._context = None
        self._cells = np.zeros(360)
        self._centres = None

    def _observe(self, audio: np.ndarray) -> Observations:
        new = np.stack(self._directions(self._stft(audio)[:, :, self._band]))
        both = np.concatenate([new[:, [0, 0]] if self._context is None else self._context, new], axis=1)
        self._context = both[:, -2:]
        bins = cues(both[0], both[1], 1)
        centres = np.array([np.quantile(bins.power, 0.8), np.quantile(bins.variance, 0.3)])
        self._centres = centres if self._centres is None else 0.95 * self._centres + 0.05 * centres
        weight = reliability(bins, SIGMOIDS, *self._centres)
        keep = (weight > 0.02) & (bins.variance < -1.5)
        return Observations(bins.azimuth[keep], weight[keep])

    def _count(self, cells: np.ndarray) -> tuple[Candidate, ...]:
        if cells.sum() < 5:
            return ()
        held = np.flatnonzero(cells > 1e-3)
        held = held[nearest_first(CELL_AZIMUTHS[held], CELL_AZIMUTHS[peak_cells(smooth(cells, 31), 0.2)])]
        mixture = fit_mixture(CELL_AZIMUTHS[held], cells[held] * 300 / cells.sum(), Prior(1.3, 0.01))
        threshold = 0.5 * (mixture.mass.mean() + mixture.mass.std())
        return tuple(
            Candidate(float(a), 0.04, float(1 / (1 + (threshold / m) ** 4)), float(m))
            for a, m in zip(mixture.mean, mixture.mass)
        )

    def clip(self, audio: np.ndarray) -> Evidence:
        observations = self._observe(audio)
        return Evidence(observations, self._count(histogram(observations)))

    def step(self, audio: np.ndarray, heading: float = 0.0) -> Evidence:
        observations = self._observe(audio)
        self._cells = 0.75 * self._cells + histogram(observations)
        return Evidence(observations, self._count(self._cells))
