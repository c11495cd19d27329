"""The default method's second stage: from spectra to bins with a direction and a description."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ssl_bnp.doa.selection import BinPicker, Picking
from ssl_bnp.doa.srp import Beamformer
from ssl_bnp.doa.steering import BANDS, Steering, steering
from ssl_bnp.frontend.front_end import Spectra
from ssl_bnp.frontend.health import HEALTH_BINS, LOST
from ssl_bnp.frontend.noise_floor import Levels
from ssl_bnp.frontend.stft import BINS, FRAMES, Stft
from ssl_bnp.networks import vad
from ssl_bnp.networks.layers import Layers, SequenceLayers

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
    band = np.searchsorted(vad.BAND_EDGES, np.arange(BINS), "right") - 1
    starts = np.arange(frames * views).reshape(frames, views).T[..., None] * (vad.BANDS + 1)
    return np.array([starts + band, starts + 0 * band + vad.BANDS]).reshape(2 * views, -1)


class _BinFinder:
    def __init__(self, microphones: np.ndarray, sample_rate: float, picking: Picking, views: int) -> None:
        self._microphones, self._frequencies = microphones, Stft(sample_rate).frequencies
        self._picking = picking
        self._speech = np.zeros((1, views * (vad.BANDS + 1)), np.float32)
        self._speech_places = _speech_places(picking.frames, views)
        self._pieces = 0
        self._use((True,) * len(microphones))

    def _use(self, working: tuple[bool, ...]) -> None:
        microphones = self._microphones[list(working)]
        tables = _steering(microphones.tobytes(), self._frequencies.tobytes())
        self.grid, self._working = tables.grid, working
        self._picker = BinPicker(tables.edges, len(microphones), self._picking)
        self._beamformer = Beamformer(tables, self._picking)
        self._context = _context(tables, len(microphones), self._picking.kept)

    def _find(self, spectra: Spectra, speech_logits: np.ndarray) -> Bins:
        if spectra.working != self._working:
            self._use(spectra.working)
        picks = self._picker(spectra.stft, spectra.total_power, spectra.levels)
        azimuth, direction_features = self._beamformer(picks, spectra.gains)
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
        self._net = net

    def __call__(self, spectra: Spectra) -> Bins:
        return self._find(spectra, vad.stream_speech(self._net, vad.speech_features(spectra.levels)))


class ClipBins(_BinFinder):
    """Reads the windows of one clip, in order. `net` holds the speech network."""

    def __init__(self, microphones: np.ndarray, sample_rate: float, net: SequenceLayers) -> None:
        super().__init__(microphones, sample_rate, _OF_SLICE, views=3)
        self._net = net

    def __call__(self, steps: list[Spectra]) -> Bins | None:
        pairs = [(a, b) for a, b in zip(steps[::2], steps[1::2]) if _is_whole(a) and _is_whole(b)]
        pairs = [(a, b) for a, b in pairs if a.working == b.working]
        if not pairs:
            return None
        levels = _clip_levels(np.exp([step.levels.power for pair in pairs for step in pair]))
        logits = vad.clip_speech(self._net, vad.speech_features(levels))
        logits = vad.with_contrasts(logits).reshape(len(pairs), self._picking.frames, -1)
        found = []
        for (a, b), power, spoken in zip(pairs, levels.power.reshape(len(pairs), -1, BINS), logits):
            stft, total = np.concatenate([a.stft, b.stft], 1), np.concatenate([a.total_power, b.total_power])
            found.append(self._find(Spectra(a.working, stft, b.gains, total, replace(levels, power=power)), spoken))
        return Bins(*map(np.array, zip(*found)))


def _is_whole(spectra: Spectra) -> bool:
    """Whether no microphone that counts as working is dead in some frame."""
    power = np.sort(np.square(np.abs(spectra.stft[:, :, HEALTH_BINS])).sum(2) * np.square(spectra.gains.real), 0)
    return not (power[0] * LOST < power[len(power) // 2]).any()


def _clip_levels(power: np.ndarray) -> Levels:
    """One floor and one level for all the steps of `power` (steps, FRAMES, BINS)."""
    spectra = power.mean(1, keepdims=True)
    mean = spectra.mean(0)
    least = mean[:, 5:].sum(1, keepdims=True) * np.float32(1e-6 / BINS) + np.float32(1e-36)
    # A dropout, or the hush in which a device starts, would pass for the floor.
    height = np.log(spectra / least + 1).mean(-1, keepdims=True)
    spectra = np.where(height < np.maximum(np.sort(height, 0)[len(height) // 4] - 2.5, 0.7), mean, spectra)
    quietest = 0.5 * (spectra[1:] + spectra[:-1]).min(0)
    return Levels(np.log(power + least), np.log(quietest + least), np.log(least))
