"""Tells whether the delays between the channels fit the positions that are stated for them.

Over an array that is small against the wavelength, any sound field is nearly linear in position: that of
several talkers and their echoes too, and that on a solid head. So in each low bin the phase leads

    lead[m] = Im(x[m] conj(mean of x)) / mean of |x|^2

lie in the span of the microphones' coordinates. With S the scatter matrix of the leads, and P the projection
off that span, the misfit is trace(P S). Noise, wind and odd bodies leave a misfit too, but they leave it under
any layout. So the positions count as wrong only where another layout fits several times better.
"""

import numpy as np

from ssl_bnp.arrays.geometry import principal_axes, radius, wavenumbers
from ssl_bnp.frontend.bin_sums import BinSums

_LOWEST = 120.0  # Hz
_PHASES = (0.3, 1.0)  # radians over the array's radius: the microphones' own errors rule below, curvature above
_FULL_WEIGHT = 30.0  # the SNR of a bin's leads at which it counts whole
_LEAST_COUNT = 80.0  # of bins for a verdict, which is more than a tone fills
_BETTER, _BETTER_OF_FEW = 2.5, 3.5  # how many times better another layout must fit; the second if chance could do it
_AS_GOOD = 1.6  # the stated layout holds again within this many times the best one's misfit
# Misfits, as shares of the scatter. The first two are those at which to prefer another order, or another shape.
_WRONG_ORDER, _WRONG_SHAPE, _SLIGHT = 0.1, 0.35, 0.03
_LEAST_MISFIT = 0.025  # as a share of the scatter that level talkers give; one overhead gives next to none


class LayoutFit:
    def __init__(self, microphones: np.ndarray, frequencies: np.ndarray) -> None:
        count, span = len(microphones), principal_axes(microphones)
        self._dimensions = span.shape[1]
        self._spare = count - 1 - self._dimensions  # ways in which leads can misfit
        self._off_span = np.eye(count) - 1 / count - span @ span.T
        phases = wavenumbers(frequencies) * radius(microphones)
        first = max(np.searchsorted(phases, _PHASES[0]), np.searchsorted(frequencies, _LOWEST))
        self._band = slice(first, max(first, np.searchsorted(phases, _PHASES[1])))
        # The front end's SNR is that of the microphones' sum.
        self._weight_per_snr = (phases[self._band] ** 2 / count / _FULL_WEIGHT).astype(np.float32)
        squares = np.square(microphones - microphones.mean(0)).sum(1)
        self._level_scatter = wavenumbers(frequencies[self._band]) ** 2 * squares.sum() / self._dimensions
        # A talker close in front of the array reaches its middle first. On a ring that makes no misfit.
        curve = self._off_span @ squares / squares.max()
        self._curve = curve / max(float(np.linalg.norm(curve)), 0.1)
        self._sums = BinSums(len(self._level_scatter), count, np.float32)
        # Any order of a pair, a triangle or a tetrahedron fits, and speech is too high for a very wide array.
        self.can_tell = self._spare > 0 and len(self._level_scatter) > 5
        self.wrong = False

    def update(self, stft: np.ndarray, snr: np.ndarray, kept: float) -> bool:
        """Take a step and its `snr` (frames, bins). Returns whether there is reason to look again soon."""
        values = stft[:, :, self._band]
        total = np.add.reduce(values)
        power = np.add.reduce(np.square(np.abs(values))) + 1e-36
        in_phase = np.square(np.abs(total)) > 0.5 * len(values) * power
        weights = np.minimum(snr[:, self._band] * self._weight_per_snr, 1) * in_phase
        self._sums.add((values * total.conj()).imag / power, weights, kept)
        return self._judge()

    def _judge(self) -> bool:
        sums = self._sums
        counts, scatter = sums.counts.ravel(), np.add.reduce(sums.products)
        least = _LEAST_MISFIT * float(counts @ self._level_scatter)
        # The scatter of each bin's mean is the main talker's; the rest is that of echoes and other talkers.
        steady = (sums.sums / (sums.counts + 1e-6))[:, :, 0].T @ sums.sums[:, :, 0]
        varying = scatter - steady
        if self._spare == 1:
            # On an odd body, one talker's leads can fit another order of so few microphones by chance.
            scatter, curved = varying, 0.0
        else:
            curved = float(self._curve @ steady @ self._curve)
        misfit, whole = self._misfit(scatter), float(scatter.trace())
        suspect = max(_WRONG_ORDER * whole, least)
        if not self.wrong and misfit - curved <= _WRONG_ORDER / 2 * whole:
            return False
        best, count = self._spare * self._unexplained(scatter), float(counts.sum())
        if count >= _LEAST_COUNT:
            better = (_BETTER_OF_FEW if self._spare == 1 else _BETTER) * (1 + _LEAST_COUNT / 2 / count)
            if self.wrong:
                self.wrong = misfit > max(_SLIGHT * whole, _AS_GOOD * best)
            elif misfit - curved > suspect:
                reordered = self._reordered_misfit(scatter)
                self.wrong = misfit > better * reordered or self._has_other_shape(varying, least, better)
        return self.wrong or misfit > _AS_GOOD * best

    def _misfit(self, scatter: np.ndarray) -> float:
        return float(np.vdot(self._off_span, scatter))

    def _unexplained(self, scatter: np.ndarray) -> float:
        """What the best layout of all leaves, for each way to misfit. That layout is flat at least."""
        left = np.linalg.eigvalsh(scatter)[1 : len(scatter) - max(self._dimensions, 2)]
        return float(left.mean()) if len(left) else 0.0

    def _reordered_misfit(self, scatter: np.ndarray) -> float:
        """What is left after swapping the two channels that help most, again and again."""
        off = self._off_span
        for _ in range(len(scatter)):
            changes = _contrasts(off) * _contrasts(scatter) - 2 * _contrasts(off @ scatter)
            if changes.min() >= -1e-3 * scatter.trace():
                break
            first, second = divmod(int(changes.argmin()), len(scatter))
            order = np.arange(len(scatter))
            order[[first, second]] = second, first
            scatter = scatter[order[:, None], order]
        return self._misfit(scatter)

    def _has_other_shape(self, scatter: np.ndarray, least: float, better: float) -> bool:
        off, misfit, whole = self._off_span, self._misfit(scatter), float(scatter.trace())
        # A misfit that goes with the worst microphone may be that one's noise.
        of_rest = misfit - float(((off @ scatter @ off).diagonal() / (off.diagonal() + 1e-9)).max())
        best = (self._spare - 1) * self._unexplained(scatter)
        return misfit > max(_WRONG_SHAPE * whole, least) and of_rest > max(_WRONG_ORDER * whole, better * best)


def _contrasts(matrix: np.ndarray) -> np.ndarray:
    """d' matrix d for each pair (i, j), where d is 1 at i and -1 at j."""
    return np.asarray(matrix.diagonal()[:, None] + matrix.diagonal() - matrix - matrix.T)
