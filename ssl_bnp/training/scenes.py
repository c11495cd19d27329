"""Random recordings as the weights and presence networks will see them."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.frontend.noise_floor import BINS, FRAMES
from ssl_bnp.frontend.stft import Stft
from ssl_bnp.methods.steered.bins import SLICE_STEPS, Bins, ClipBins, StepBins
from ssl_bnp.networks.layers import Layers, SequenceLayers
from ssl_bnp.training.recordings import CLIPS, SOURCES, STEP, STREAMS, TALKERS, Recording, room_recordings
from ssl_bnp.training.sounds import RATE, Corpus

_STREAM_STEPS = 46


@dataclass(frozen=True)
class Scene:
    """Time, in steps of a stream or slices of a clip, comes first."""

    features: np.ndarray  # (time, picks, features) int8
    azimuth: np.ndarray  # (time, picks)
    owner: np.ndarray  # (time, picks): the source that is loudest in the bin; `SOURCES` for the noise
    voiced: np.ndarray  # (steps, TALKERS)
    azimuths: np.ndarray  # (1, SOURCES + 1): talkers from 0, other sounds from `TALKERS`
    elevations: np.ndarray  # (1, TALKERS)
    unit: np.ndarray  # (1, 1, features): the size of one step of each feature


def clip_scenes(seed: np.random.SeedSequence, corpus: Corpus, speech_weights: dict[str, np.ndarray]) -> list[Scene]:
    """From one random room."""
    scenes = []
    for recording in room_recordings(np.random.default_rng(seed), corpus, CLIPS):
        found = ClipBins(recording.microphones, RATE, SequenceLayers(speech_weights))(recording.audio)
        if found and len(found.picked) * SLICE_STEPS >= len(recording.voiced):
            scenes.append(_scene(recording, found, SLICE_STEPS))
    return scenes


def stream_scenes(seed: np.random.SeedSequence, corpus: Corpus, speech_weights: dict[str, np.ndarray]) -> list[Scene]:
    """From one random room."""
    scenes = []
    for recording in room_recordings(np.random.default_rng(seed), corpus, STREAMS):
        finder = StepBins(recording.microphones, RATE, Layers(speech_weights))
        pieces = np.split(recording.audio[:, : _STREAM_STEPS * STEP], _STREAM_STEPS, 1)
        steps = [bins for piece in pieces if (bins := finder(piece))]
        if len(steps) == _STREAM_STEPS:
            scenes.append(_scene(recording, Bins(*map(np.array, zip(*steps))), 1))
    return scenes


def _scene(recording: Recording, found: Bins, steps_each: int) -> Scene:
    steps = len(found.picked) * steps_each
    alone = recording.alone.take(np.arange(steps * STEP), 1, mode="wrap")
    loudest = np.abs(Stft(RATE)(alone)).argmax(0)
    lagging_starts = (np.arange(len(found.picked))[:, None] * steps_each * FRAMES - 1) * BINS
    owner = loudest.take(lagging_starts + found.picked, mode="clip")
    unit = np.abs(found.features).max((0, 1), keepdims=True) / 127 + np.float32(1e-9)
    talkers = len(recording.elevations)
    slots = np.r_[:talkers, TALKERS : TALKERS + len(recording.azimuths) - talkers, SOURCES].astype(np.int8)
    azimuths = np.zeros((1, SOURCES + 1), np.float32)
    azimuths[0, slots[:-1]] = recording.azimuths
    return Scene(
        np.rint(found.features / unit).astype(np.int8, order="C"),
        found.azimuth.astype(np.float16),
        slots[owner],
        np.pad(recording.voiced, ((0, 1), (0, 0)))[:steps],
        azimuths,
        np.pad(recording.elevations, (0, TALKERS - talkers)).astype(np.float32)[None],
        unit,
    )
