"""The whole of training: the speech networks, scenes as they hear them, then the weights and presence networks."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.contrib.concurrent import process_map

from ssl_bnp.training.placing import train_placing
from ssl_bnp.training.presence import train_clip, train_stream
from ssl_bnp.training.scenes import clip_scenes, stream_scenes
from ssl_bnp.training.sounds import read_corpus
from ssl_bnp.training.speech import spectrograms, train_speech

_SPEECH_ROOMS, _SPEECH_UPDATES = 400, 4500
_STREAM_ROOMS, _STREAM_UPDATES = 1000, 6000
_CLIP_ROOMS, _CLIP_UPDATES, _PLACING_UPDATES = 1600, 12000, 3000


def _in_room(make: Callable[..., Any], folders: tuple[Path, Path], seed: np.random.SeedSequence) -> Any:
    """Workers get the folders' names, since the recordings would be slow to send."""
    return make(seed, read_corpus(*folders))


def train(speech_folder: Path, noise_folder: Path, *, seed: int, effort: float = 1.0) -> dict[str, np.ndarray]:
    """Every learned weight, by name. `effort` scales the numbers of rooms and of updates."""
    folders = speech_folder, noise_folder
    read_corpus(*folders)
    seeds = np.random.SeedSequence(seed).spawn(7)
    speech_rooms, speech_seed, clip_rooms, stream_seed, clip_seed, placing_seed, stream_rooms = seeds

    def scaled(count: int) -> int:
        return math.ceil(effort * count)

    def rooms(make: Callable[..., Any], parent: np.random.SeedSequence, count: int) -> list[Any]:
        work = partial(_in_room, make, folders)
        return list(process_map(work, parent.spawn(scaled(count)), chunksize=1, desc="rooms", mininterval=5))

    def scenes(make: Callable[..., Any], parent: np.random.SeedSequence, count: int) -> list[Any]:
        return [scene for room in rooms(partial(make, speech_weights=weights), parent, count) for scene in room]

    weights = train_speech(speech_seed, rooms(spectrograms, speech_rooms, _SPEECH_ROOMS), scaled(_SPEECH_UPDATES))
    weights |= train_stream(stream_seed, scenes(stream_scenes, stream_rooms, _STREAM_ROOMS), scaled(_STREAM_UPDATES))
    clips = scenes(clip_scenes, clip_rooms, _CLIP_ROOMS)
    weights |= train_clip(clip_seed, clips, scaled(_CLIP_UPDATES))
    weights |= train_placing(placing_seed, clips, scaled(_PLACING_UPDATES), weights)
    return {name: values.astype(np.float16) for name, values in weights.items()}
