"""Keeps the few bins of each band that are worth steering, with what their surroundings say of them."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.loudness import BINS, FRAMES, Levels

KEPT = 6  # bins of each band in each step
# A step's bins lag by a frame, so that each has a frame after it. The buffers hold two steps.
_FIRST = FRAMES - 1
_AROUND = np.array([0, -BINS, BINS, -1, 1, -2 * BINS, -3 * BINS])[:, None] + _FIRST * BINS
_NEAREST = 5  # the bin itself, the frames before and after, the bins below and above
_ONSET = 0.6  # how much of the frame before counts against a bin
_BLEND = 0.5  # of the bins below and above, which averages out some noise


@dataclass(frozen=True)
class Picks:
    """`KEPT` bins of each band, band after band."""

    frame: np.ndarray
    bin: np.ndarray
    vectors: np.ndarray  # (mics, picks) complex, of about unit length
    features: np.ndarray  # (features, picks)
    promise: np.ndarray  # a rough weight: high for a loud onset


class BinPicker:
    def __init__(self, edges: np.ndarray, microphones: int) -> None:
        bins = edges[:-1, None, None] + np.arange(np.diff(edges).max())
        members = np.where(bins < edges[1:, None, None], bins + BINS * np.arange(FRAMES)[:, None], 0)
        self._members = members.reshape(len(bins), -1)  # padded with the DC bin, which never wins
        self._starts = np.arange(len(bins))[:, None] * self._members.shape[1]
        self._spectra = np.zeros((microphones, 2 * FRAMES, BINS), np.complex64)
        self._power = np.zeros((2 * FRAMES, BINS), np.float32)
        self._scale = np.zeros((2 * FRAMES, BINS), np.float32)
        self._started = False

    def __call__(self, spectra: np.ndarray, total: np.ndarray, levels: Levels) -> Picks:
        """`spectra` has shape (mics, FRAMES, BINS), and `total` is their `total_power`."""
        power = self._power
        power[:FRAMES] = power[FRAMES:] if self._started else levels.power[0]
        power[FRAMES:] = levels.power
        self._spectra[:, FRAMES - 2 : FRAMES] = self._spectra[:, -2:]
        self._spectra[:, FRAMES:] = spectra
        self._scale[:FRAMES] = self._scale[FRAMES:]
        np.divide(1, np.sqrt(total + 1e-30), out=self._scale[FRAMES:])
        self._started = True

        # Sound that has just risen comes straight from its source; its echoes follow.
        score = power[_FIRST:-1] - _ONSET * power[_FIRST - 1 : -2]
        score[0, 0] = -np.inf
        order = score.take(self._members).argsort(1)[:, -KEPT:]
        index = self._members.take(order + self._starts).ravel()
        bins = index & (BINS - 1)
        around = index + _AROUND

        features = np.empty((16, len(index)), np.float32)
        nearby = power.take(around)
        np.subtract(nearby[0], levels.floor.take(bins), out=features[0])
        np.subtract(nearby[0], levels.level[0], out=features[1])
        np.subtract(nearby[0], nearby[1:], out=features[2:8])
        promise = np.maximum(np.minimum(np.minimum(features[0], features[6] + 1), 3), 0.05)
        features[:8] *= 0.4

        vectors = self._spectra.reshape(len(spectra), -1).take(around[:_NEAREST], 1)
        scale = self._scale.take(around[:_NEAREST])
        own, others = vectors[:, 0] * scale[0], vectors[:, 1:]
        likeness = np.add.reduce(others.conj() * own[:, None]) * scale[1:]
        features[8:12] = 0.5 * np.log(1.002 - np.abs(likeness)) + 1
        # The phase between neighbouring bins says where in the frame the sound lies.
        features[12:14], features[14:16] = likeness[2:].real, likeness[2:].imag
        below, above = likeness[2:] * (_BLEND * scale[3:])
        own += others[:, 2] * below + others[:, 3] * above
        return Picks(index // BINS, bins, own, features, promise)
