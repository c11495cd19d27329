"""Keeps the few bins of each band that are worth steering, with what their surroundings say of them."""

from typing import NamedTuple

import numpy as np

from ssl_bnp.frontend.noise_floor import Levels
from ssl_bnp.frontend.stft import BINS
from ssl_bnp.networks.layers import constant

_PAST = 4  # frames kept from the last piece. Its last frame is picked now, so that each bin has a frame after it
# As (frames, bins): the bin itself, those before, after, below and above it, and then those at its corners.
_NEIGHBOURS = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)
_EARLIER = (-2, 0), (-3, 0)
# The most that a neighbour counts against the bin, as a logarithm, by its frame: later ones hold more echo.
_MOST_SAY = {-1: 0.6, 0: 0.0, 1: -0.5}
_ONSET = 0.3  # how much each of the two frames before counts against a bin
_SILENCE, _ALIKE = constant(1e-30), constant(1.002)
_ONE, _LEAST_PROMISE, _MOST_PROMISE = constant(1), constant(0.05), constant(3)


class Picks(NamedTuple):
    """The kept bins of each band, band after band."""

    picked: np.ndarray  # flat indices into the piece's (frames, BINS), a frame late
    vectors: np.ndarray  # (mics, picks) complex, of about unit length
    features: tuple[np.ndarray, ...]  # each (features, picks)
    promise: np.ndarray  # a rough weight: high for a loud onset


class Picking(NamedTuple):
    """How much is taken from each piece of audio."""

    frames: int  # in the piece
    kept: int  # bins of each band
    blended: int  # a kept bin and its nearest neighbours: 5 or 9


class BinPicker:
    def __init__(self, edges: np.ndarray, microphones: int, picking: Picking) -> None:
        frames, kept, blended = picking
        bins = edges[:-1, None, None] + np.arange(np.diff(edges).max())
        members = np.where(bins < edges[1:, None, None], bins + BINS * np.arange(frames)[:, None], 0)
        self._members = members.reshape(len(bins), -1)  # padded with the DC bin, which never wins
        self._starts = np.arange(len(bins)).repeat(kept).reshape(-1, kept) * self._members.shape[1]
        self._kept, self._blended = kept, blended
        offsets = np.array(_NEIGHBOURS[:blended] + _EARLIER)
        self._around = (offsets[:, :1] + _PAST - 1) * BINS + offsets[:, 1:]
        self._most_say = np.array([[_MOST_SAY[frame]] for frame, _ in _NEIGHBOURS[:blended]], np.float32)
        # Sound that has just risen comes straight from its source; its echoes follow.
        own, *before = (np.eye(frames, _PAST + frames, _PAST - lag, np.float32) for lag in (1, 2, 3))
        self._scoring = own - _ONSET * (before[0] + before[1])
        self._spectra = np.zeros((microphones, _PAST + frames, BINS), np.complex64)
        self._total = np.zeros((_PAST, BINS), np.float32)
        self._power: np.ndarray | None = None
        self._recent = self._spectra[:, :2]

    def __call__(self, spectra: np.ndarray, total: np.ndarray, levels: Levels) -> Picks:
        """`spectra` has shape (mics, frames, BINS), and `total` is their `total_power`."""
        past = levels.power[[0] * _PAST] if self._power is None else self._power[-_PAST:]
        power = self._power = np.concatenate([past, levels.power])
        score = self._scoring.dot(power)
        score[0, 0] = -np.inf
        index = self._members.take(score.take(self._members).argsort()[:, -self._kept :] + self._starts).ravel()
        around = index + self._around

        nearby = power.take(around)
        own = nearby[:1]
        clearance, against = own - levels.floor.take(index, mode="wrap"), nearby - own
        promise = np.maximum(np.minimum(np.minimum(clearance[0], _ONE - against[-2]), _MOST_PROMISE), _LEAST_PROMISE)

        # Adding the neighbours in phase, each by its power and its likeness, averages out noise and echoes.
        near = around[: self._blended]
        vectors, length = self._vectors(spectra, total, near)
        likeness = np.add.reduce(vectors * vectors[:, :1].conj()) * np.reciprocal(length * length[0])
        say = np.exp(np.minimum(against[: self._blended], self._most_say))
        vectors *= likeness.conj() * (say / (np.add.reduce(say) * length))
        unlikeness = np.log(_ALIKE - np.abs(likeness[1:]))
        beside = likeness[3:5]  # their phase says where in the frame the sound lies
        features = clearance, own - levels.level, against[1:], unlikeness, beside.real, beside.imag
        return Picks(index, np.add.reduce(vectors, 1), features, promise)

    def _vectors(self, spectra: np.ndarray, total: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The microphones' values (mics, ...) at `places` in this piece and the last, and their lengths."""
        self._spectra[:, _PAST - 2 : _PAST], self._spectra[:, _PAST:] = self._recent, spectra
        self._recent, self._total = spectra[:, -2:], np.concatenate([self._total[-_PAST:], total])
        return self._spectra.reshape(len(spectra), -1).take(places, 1), np.sqrt(self._total.take(places) + _SILENCE)
