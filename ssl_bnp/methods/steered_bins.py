"""The default method's second stage: from spectra to bins with a direction and a description."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ssl_bnp.directions.picking import BinPicker, Picking
from ssl_bnp.directions.steered import Beamformer
from ssl_bnp.directions.steering import BANDS, Steering, steering
from ssl_bnp.layers import Layers, SequenceLayers
from ssl_bnp.loudness import BINS, FRAMES, Levels, Loudness, clip_levels
from ssl_bnp.methods.steered_hearing import Heard, Hearing
from ssl_bnp.spectra import step_samples
from ssl_bnp.weights import speech

SLICE_STEPS = 2  # a clip is read in slices of this many steps
# A robot runs the stream all day, so it makes do with less.
_OF_STEP, _OF_SLICE = Picking(FRAMES, kept=5, blended=5), Picking(SLICE_STEPS * FRAMES, kept=22, blended=9)


class Bins(NamedTuple):
    """The picked bins of a step, or, with a first axis for them, of a clip's slices."""

    picked: np.ndarray  # (picks,) flat indices into the (frames, BINS) of the step or slice, a frame late
    azimuth: np.ndarray  # not wrapped
    features: np.ndarray  # (picks, features); none depends on gain or on how the array is turned


@lru_cache(maxsize=8)
def _steering(positions: bytes, frequencies: bytes) -> Steering:
    return steering(np.frombuffer(positions).reshape(-1, 3), np.frombuffer(frequencies))


def _context(tables: Steering, microphones: int, kept: int) -> np.ndarray:
    """The features (features, picks) that describe the array. The first is left for the stream's age."""
    columns = (
        0,
        np.log(tables.frequencies / 1500),
        np.log(tables.phase),
        2 * tables.alias,
        np.log(tables.diffuse_fit) + 1,
        np.log(microphones / 5) * 2,
        np.log(tables.grid.vectors.shape[1] / 36) * 2,
        tables.grid.front is not None,
        tables.grid.elevations[0] < 0,
    )
    return np.repeat([np.broadcast_to(column, BANDS) for column in columns], kept, 1).astype(np.float32)


@lru_cache
def _speech_places(frames: int, views: int) -> np.ndarray:
    """Where (frames, views, bands and the whole frame) holds each bin's values: shape (2 views, frames * BINS)."""
    band = np.searchsorted(speech.BAND_EDGES, np.arange(BINS), "right") - 1
    starts = np.arange(frames * views).reshape(frames, views).T[..., None] * (speech.BANDS + 1)
    return np.array([starts + band, starts + 0 * band + speech.BANDS]).reshape(2 * views, -1)


class _BinFinder:
    def __init__(self, microphones: np.ndarray, sample_rate: float, picking: Picking, views: int) -> None:
        self.hearing = Hearing(microphones, sample_rate)
        self._picking = picking
        self._speech = np.zeros((1, views * (speech.BANDS + 1)), np.float32)
        self._speech_places = _speech_places(picking.frames, views)
        self._pieces = 0
        self._use(self.hearing.in_use)

    def _use(self, microphones: np.ndarray) -> None:
        tables = _steering(microphones.tobytes(), self.hearing.frequencies.tobytes())
        self.grid, self._microphones = tables.grid, microphones
        self._picker = BinPicker(tables.edges, len(microphones), self._picking)
        self._beamformer = Beamformer(tables, self._picking)
        self._context = _context(tables, len(microphones), self._picking.kept)

    def _find(self, heard: Heard, levels: Levels, speech_logits: np.ndarray) -> Bins:
        if heard.microphones is not self._microphones:
            self._use(heard.microphones)
        picks = self._picker(heard.spectra, heard.total, levels)
        azimuth, direction_features = self._beamformer(picks, heard.gains)
        self._speech = np.concatenate([self._speech[-1:], speech_logits])
        spoken = self._speech.take(self._speech_places.take(picks.picked, 1))
        self._pieces += 1
        self._context[0] = 3 / self._pieces  # the noise floor and the support are guesses at first
        features = np.concatenate([*direction_features, *picks.features, spoken, self._context])
        return Bins(picks.picked, azimuth, features.T)


class StepBins(_BinFinder):
    """Follows one stream. `net` holds the speech network."""

    def __init__(self, microphones: np.ndarray, sample_rate: float, net: Layers) -> None:
        super().__init__(microphones, sample_rate, _OF_STEP, views=1)
        self._net, self._loudness = net, Loudness()

    def __call__(self, audio: np.ndarray) -> Bins | None:
        heard = self.hearing(audio)
        if heard is None:
            return None
        levels = self._loudness(heard.power)
        return self._find(heard, levels, speech.stream_speech(self._net, speech.speech_features(levels)))


class ClipBins(_BinFinder):
    """Reads the windows of one clip, in order. `net` holds the speech network."""

    def __init__(self, microphones: np.ndarray, sample_rate: float, net: SequenceLayers) -> None:
        super().__init__(microphones, sample_rate, _OF_SLICE, views=3)
        self._net, self._samples = net, SLICE_STEPS * step_samples(sample_rate)

    def __call__(self, audio: np.ndarray) -> Bins | None:
        """The last slice is filled up from the window's start: silence would pass for the noise floor."""
        slices = [audio[:, start : start + self._samples] for start in range(0, audio.shape[1], self._samples)]
        slices[-1] = np.concatenate([slices[-1], audio[:, : self._samples - slices[-1].shape[1]]], 1)
        heard = [each for piece in slices if (each := self.hearing(piece)) and not each.has_dropout]
        if not heard:
            return None
        levels = clip_levels(np.array([each.power for each in heard]).reshape(-1, FRAMES, BINS))
        logits = speech.clip_speech(self._net, speech.speech_features(levels))
        logits = speech.with_contrasts(logits).reshape(len(heard), self._picking.frames, -1)
        powers = levels.power.reshape(len(heard), -1, BINS)
        found = [self._find(each, levels._replace(power=p), s) for each, p, s in zip(heard, powers, logits)]
        return Bins(*map(np.array, zip(*found)))
