"""The whole of training: the speech network, then scenes as it hears them, then the weights and presence networks."""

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

_SPEECH_ROOMS, _SPEECH_UPDATES = 320, 7000
_NOISY_ROOMS, _CLEAN_ROOMS, _PRESENCE_UPDATES = 1500, 100, 11000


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
    speech_seed, scene_seed, batch_seed, clean_seed = np.random.SeedSequence(seed).spawn(4)

    def scaled(count: int) -> int:
        return math.ceil(effort * count)

    def rooms(make: Callable[..., Any], seeds: np.random.SeedSequence, count: int) -> list[Any]:
        work = partial(_in_room, make, folders)
        return list(process_map(work, seeds.spawn(scaled(count)), chunksize=1, desc="rooms", mininterval=5))

    rng = np.random.default_rng(batch_seed)
    weights = train_speech(rng, rooms(spectrograms, speech_seed, _SPEECH_ROOMS), scaled(_SPEECH_UPDATES))
    noisy = rooms(partial(room_scenes, speech_weights=weights, clean=False), scene_seed, _NOISY_ROOMS)
    clean = rooms(partial(room_scenes, speech_weights=weights, clean=True), clean_seed, _CLEAN_ROOMS)
    weights |= train_presence(rng, [scene for room in noisy + clean for scene in room], scaled(_PRESENCE_UPDATES))
    return {name: values.astype(np.float16) for name, values in weights.items()}
