"""Finds inverted microphones, and those that do not hear the room, by their coherence with their neighbours.

Neighbours that lie a small part of a wavelength apart hear any sound in phase. Over loud, low bins,

    coherence[i, j] = mean of x[i] conj(x[j]) / |x[i] x[j]|

is near 1 for sound microphones, near -1 if one is inverted, and near 0 if one gives only noise of its own.
Where neighbours lie too far apart for speech to have such bins, the sign is that of the largest peak of their
cross-correlation (GCC-PHAT; Knapp and Carter, 1976).
"""

import numpy as np
from scipy import fft

from ssl_bnp.arrays.geometry import distances, wavenumbers
from ssl_bnp.frontend.bin_sums import BinSums

_LOWEST, _HIGHEST, _HIGHEST_WIDE = 90.0, 510.0, 4000.0  # Hz
_MOST_PHASE = 1.0  # radians between neighbours; a solid body makes it up to half as much again
_LEAST_BINS = 6  # a tone fills four, and its standing wave can have a node between two microphones
_LEAST_BINS_WIDE = 50  # fewer make a peak and its neighbouring troughs alike
_CLEAR_PEAK = 0.45  # the logarithm of a correlation's peak over its deepest trough
_ONSET = 2.5  # a bin's amplitude over that of an earlier frame
_DOUBTFUL = 0.3
_CLEAR = 0.45  # a coherence, once its uncertainty is taken off
_HEARING = 0.75  # the coherence of a microphone that surely hears the room


def opposed(agreement: np.ndarray) -> np.ndarray:
    """Which microphones have the rarer sign. `agreement` (mics, mics) is a pair's coherence, or 0 if unknown."""
    signs = np.linalg.eigh(agreement)[1][:, -1] > 0
    differs = signs != signs[0]
    return np.asarray(~differs if 2 * differs.sum() > len(differs) else differs)


def _longest_link(spans: np.ndarray) -> float:
    """The least distance by which all microphones are joined, from neighbour to neighbour."""
    for via in range(len(spans)):
        spans = np.minimum(spans, np.maximum(spans[:, via, None], spans[via]))
    return float(spans.max())


def _clear_signs(agreement: np.ndarray, links: np.ndarray, least: float) -> np.ndarray | None:
    """Which microphones are inverted, if each then agrees with those that it has `links` to by `least` on average."""
    if len(links) < 2 or _longest_link(1.0 - links - np.eye(len(links))) > 0:
        return None  # they fall into groups that cannot be compared
    inverted = opposed(agreement * links)
    mended = _mended(agreement, inverted) * links
    return inverted if mended.min() >= 0 and (mended.sum(1) > least * links.sum(1)).all() else None


def _mended(agreement: np.ndarray, inverted: np.ndarray) -> np.ndarray:
    return np.where(inverted == inverted[:, None], agreement, -agreement)


class Polarity:
    def __init__(self, microphones: np.ndarray, frequencies: np.ndarray) -> None:
        spans, count = distances(microphones), len(microphones)
        link = 1.01 * _longest_link(spans)
        first, end = np.searchsorted(frequencies, [_LOWEST, _HIGHEST])
        end = min(end, np.searchsorted(wavenumbers(frequencies) * link, _MOST_PHASE))
        self._is_wide = end - first < _LEAST_BINS + 2
        if self._is_wide:
            end = np.searchsorted(frequencies, _HIGHEST_WIDE)
        else:
            link = _MOST_PHASE / float(wavenumbers(frequencies[end - 1]))
        self._band = slice(first, end)
        self._others = ~np.eye(count, dtype=bool)
        self._neighbours = self._others & (spans < link)
        self._sums = BinSums(end - first, count, np.complex64)
        self.inverted, self.unrelated = np.zeros(count, bool), np.zeros(count, bool)

    def update(self, stft: np.ndarray, loud: np.ndarray, kept: float) -> bool:
        """Take a step and its `loud` (frames, bins). Returns whether there is reason to look again soon."""
        values, weights = stft[:, :, self._band], loud[:, self._band].astype(np.float32)
        amplitudes = np.abs(values)
        if self._is_wide:  # only onsets, which are ahead of their echoes
            level = np.add.reduce(amplitudes)
            weights[0] = 0
            weights[1:] *= level[1:] > _ONSET * np.minimum(level[:-1], level[0])
        self._sums.add(values / (amplitudes + 1e-30), weights, kept)
        count = float(self._sums.counts.sum())
        return count > 4 and (self._judge_peaks() if self._is_wide else self._judge_coherence(count))

    def _judge_coherence(self, count: float) -> bool:
        coherence = np.add.reduce(self._sums.products) / count
        likeness = (np.abs(coherence) * self._others).max(1)
        hearing = likeness > _CLEAR
        links = self._neighbours & hearing & hearing[:, None]
        agreement = _mended(coherence.real, self.inverted)[links]
        if (hearing != self.unrelated).all() and (agreement > _DOUBTFUL).all():
            return False
        most_hear = bool(np.median(likeness) > _HEARING)
        if np.count_nonzero(self._sums.counts > 2) >= _LEAST_BINS:
            margin = 2 / count**0.5
            self.unrelated &= likeness < _CLEAR + margin
            if most_hear:
                # Bin by bin too, where a phase that only varies with frequency is no loss.
                in_bins = (np.add.reduce(np.abs(self._sums.products)) * self._others).max(1) / count
                self.unrelated |= (likeness < _CLEAR - margin) & (in_bins < _CLEAR)
            judged = np.ix_(hearing, hearing)
            if (inverted := _clear_signs(coherence.real[judged], links[judged], _CLEAR + margin)) is not None:
                self.inverted[hearing] = inverted
        return most_hear or bool((agreement < 0).any())

    def _judge_peaks(self) -> bool:
        counts, pairs = self._sums.counts[:, 0], np.triu(self._neighbours).nonzero()
        cross = np.zeros((self._band.stop, len(pairs[0])), np.complex64)
        cross[self._band] = self._sums.products[:, pairs[0], pairs[1]] / (counts + 1)
        curves = fft.irfft(cross, 8 * self._band.stop, axis=0)
        peaks = np.zeros(self._neighbours.shape)
        peaks[pairs] = np.log((curves.max(0) + 1e-9) / (1e-9 - curves.min(0)))
        peaks += peaks.T
        if np.count_nonzero(counts > 0.5) >= _LEAST_BINS_WIDE:
            inverted = _clear_signs(peaks, self._neighbours, _CLEAR_PEAK)
            self.inverted = self.inverted if inverted is None else inverted
        return bool((_mended(peaks, self.inverted).sum(1) < -_DOUBTFUL * self._neighbours.sum(1)).any())
