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
from ssl_bnp.training.scenes import room_scenes
from ssl_bnp.training.sounds import read_corpus
from ssl_bnp.training.speech import spectrograms, train_speech

_SPEECH_ROOMS, _SPEECH_UPDATES = 400, 4500
_ROOMS, _STREAM_UPDATES, _CLIP_UPDATES, _PLACING_UPDATES = 1600, 6000, 12000, 3000


def _in_room(make: Callable[..., Any], folders: tuple[Path, Path], seed: np.random.SeedSequence) -> Any:
    """Workers get the folders' names, since the recordings would be slow to send."""
    return make(seed, read_corpus(*folders))


def train(speech_folder: Path, noise_folder: Path, *, seed: int, effort: float = 1.0) -> dict[str, np.ndarray]:
    """Every learned weight, by name. `effort` scales the numbers of rooms and of updates."""
    folders = speech_folder, noise_folder
    read_corpus(*folders)
    speech_rooms, speech_seed, scene_rooms, stream_seed, clip_seed, placing_seed = np.random.SeedSequence(seed).spawn(6)

    def scaled(count: int) -> int:
        return math.ceil(effort * count)

    def rooms(make: Callable[..., Any], seeds: np.random.SeedSequence, count: int) -> list[Any]:
        work = partial(_in_room, make, folders)
        return list(process_map(work, seeds.spawn(scaled(count)), chunksize=1, desc="rooms", mininterval=5))

    weights = train_speech(speech_seed, rooms(spectrograms, speech_rooms, _SPEECH_ROOMS), scaled(_SPEECH_UPDATES))
    scenes = rooms(partial(room_scenes, speech_weights=weights), scene_rooms, _ROOMS)
    streams, clips = ([scene for room in scenes for scene in room[kind]] for kind in ("stream", "clip"))
    weights |= train_stream(stream_seed, streams, scaled(_STREAM_UPDATES))
    weights |= train_clip(clip_seed, clips, scaled(_CLIP_UPDATES))
    weights |= train_placing(placing_seed, clips, scaled(_PLACING_UPDATES), weights)
    return {name: values.astype(np.float16) for name, values in weights.items()}
