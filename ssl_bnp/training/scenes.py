"""Random recordings as the presence network will see them."""

from dataclasses import dataclass, fields

import numpy as np

from ssl_bnp.frontend.front_end import FrontEnd
from ssl_bnp.frontend.stft import BINS, FRAMES, Stft
from ssl_bnp.methods.steered.bins import BinFinder
from ssl_bnp.networks.model_file import Model
from ssl_bnp.training.corpus import Corpus
from ssl_bnp.training.recordings import LONG, SHORT, SOURCES, Recording, room_recordings
from ssl_bnp.training.signals import RATE

_LENGTHS = [SHORT] * 6 + [LONG] * 2  # of each room's recordings


@dataclass(frozen=True)
class Scene:
    """Steps come first. Directions are as the search would find them."""

    features: np.ndarray  # (steps, bins, features) int8
    azimuth: np.ndarray  # (steps, bins)
    owner: np.ndarray  # (steps, bins): the source that is loudest in the bin; `SOURCES` for the noise
    voiced: np.ndarray  # (steps, TALKERS)
    azimuths: np.ndarray  # (1, SOURCES + 1): talkers from 0, other sounds from `TALKERS`
    elevations: np.ndarray  # (1, SOURCES + 1)
    unit: np.ndarray  # (1, 1, features): the size of one step of each feature


def room_scenes(rng: np.random.Generator, corpus: Corpus, vad: Model) -> dict[str, np.ndarray]:
    """The scenes of one random room, as `unpacked` takes them."""
    scenes = filter(None, (_scene(each, vad) for each in room_recordings(rng, corpus, vad, _LENGTHS)))
    return {f"{name}-{number}": values for number, scene in enumerate(scenes) for name, values in vars(scene).items()}


def unpacked(rooms: list[dict[str, np.ndarray]]) -> list[Scene]:
    names = [field.name for field in fields(Scene)]
    return [Scene(*(room[f"{name}-{n}"] for name in names)) for room in rooms for n in range(len(room) // len(names))]


def _scene(recording: Recording, vad: Model) -> Scene | None:
    """Nothing if the front end leaves out a step or a microphone."""
    front_end, finder = FrontEnd(recording.microphones, RATE), BinFinder(recording.microphones, RATE, vad)
    steps = []
    for audio in np.split(recording.audio, len(recording.voiced), 1):
        if not ((spectra := front_end(audio)) and all(spectra.working)):
            return None
        steps.append(finder(spectra))
    index, azimuth, features = (np.array(each) for each in zip(*(vars(step).values() for step in steps)))
    sounding = np.flatnonzero(recording.alone.any(1))
    places = ((np.arange(len(steps))[:, None] * FRAMES - 1) * BINS + index).clip(0)
    owner = sounding[np.abs(Stft(RATE)(recording.alone[sounding]).reshape(len(sounding), -1)[:, places]).argmax(0)]
    unit = np.abs(features).max((0, 1), keepdims=True) / 127 + np.float32(1e-9)
    sources = np.zeros((3, 1, SOURCES + 1), np.float32)
    sources[:, 0, :SOURCES] = np.transpose([finder.mounting.sought(each) for each in recording.directions])
    return Scene(
        np.rint(features / unit).astype(np.int8, order="C"),
        azimuth.astype(np.float16),
        owner.astype(np.int8),
        np.ascontiguousarray(recording.voiced),
        np.arctan2(sources[1], sources[0]),
        np.arcsin(sources[2].clip(-1, 1)),
        unit,
    )
