"""The whole of training: each network learns from scenes as the ones before it hear them."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm.contrib.concurrent import process_map

from ssl_bnp.training.presence import train_presence
from ssl_bnp.training.scenes import room_scenes
from ssl_bnp.training.sounds import read_corpus
from ssl_bnp.training.speech import spectrograms, train_speech
from ssl_bnp.training.voices import judged_peaks, train_voices

_SPEECH_ROOMS, _SPEECH_UPDATES = 320, 7000
_SCENE_ROOMS, _PRESENCE_UPDATES = 1500, 11000
_VOICE_ROOMS, _VOICE_UPDATES = 330, 1500
_SCENES_PER_ROOM = 6


def _in_room(make: Callable[..., Any], folders: tuple[Path, Path], seed: np.random.SeedSequence) -> Any:
    """Workers get the folders' names, since the recordings would be slow to send."""
    return make(seed, read_corpus(*folders))


def train(speech_folder: Path, noise_folder: Path, *, seed: int, effort: float = 1.0) -> dict[str, np.ndarray]:
    """Every learned weight, by name. `effort` scales the numbers of rooms and of updates."""
    folders = speech_folder, noise_folder
    read_corpus(*folders)
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the products are too small to share
    torch.set_flush_denormal(True)
    speech_seed, scene_seed, batch_seed, clean_seed, voice_seed = np.random.SeedSequence(seed).spawn(5)

    def scaled(count: int) -> int:
        return math.ceil(effort * count)

    def rooms(make: Callable[..., Any], seeds: np.random.SeedSequence, count: int) -> list[Any]:
        work = partial(_in_room, make, folders)
        return list(process_map(work, seeds.spawn(scaled(count)), chunksize=1, desc="rooms", mininterval=5))

    def examples(make: Callable[..., Any], count: int, *seeds: np.random.SeedSequence) -> list[Any]:
        """From `count` usual rooms and a few clean ones, as the networks trained so far hear them."""
        make = partial(make, weights=weights, count=_SCENES_PER_ROOM)
        usual, clean = rooms(make, seeds[0], count), rooms(partial(make, clean=True), seeds[1], count // 15)
        return [example for room in usual + clean for example in room]

    rng = np.random.default_rng(batch_seed)
    weights = train_speech(rng, rooms(spectrograms, speech_seed, _SPEECH_ROOMS), scaled(_SPEECH_UPDATES))
    weights |= train_presence(
        rng, examples(room_scenes, _SCENE_ROOMS, scene_seed, clean_seed), scaled(_PRESENCE_UPDATES)
    )
    weights = {name: values.astype(np.float16).astype(np.float32) for name, values in weights.items()}
    torch.manual_seed(seed)
    peaks = examples(judged_peaks, _VOICE_ROOMS, *voice_seed.spawn(2))
    weights |= train_voices(np.random.default_rng(voice_seed), peaks, scaled(_VOICE_UPDATES))
    return {name: values.astype(np.float16) for name, values in weights.items()}
