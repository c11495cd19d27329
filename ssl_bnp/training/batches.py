"""Batches of scenes, varied at random."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np
import torch

from ssl_bnp.frontend.stft import STEP_SECONDS
from ssl_bnp.methods.steered.bins import SLICE_STEPS
from ssl_bnp.training.recordings import SOURCES, TALKERS
from ssl_bnp.training.scenes import Scene

FEWEST_STEPS = 4  # a talker heard for less in a clip may be reported or not
_STREAMS, _SLICES, _MOST_CLIPS = 3, 96, 12  # in a batch
_STOPPED_STEPS = 12


@dataclass(frozen=True)
class Batch:
    """Time first, then scenes. The fields are those of `Scene`, but `azimuths` has only the talkers'."""

    features: torch.Tensor
    azimuth: torch.Tensor
    owner: torch.Tensor
    owner_azimuth: torch.Tensor
    voiced: torch.Tensor
    azimuths: torch.Tensor
    elevations: torch.Tensor


def wrapped(angle: torch.Tensor) -> torch.Tensor:
    return angle - math.tau * torch.round(angle / math.tau)


def _batch(rng: np.random.Generator, chosen: list[Scene], walking: float) -> Batch:
    """Scenes of one length, mirrored and turned at random. In the share `walking` of them, talkers move."""
    features, azimuth, owner, voiced, azimuths, elevations, unit = (
        torch.from_numpy(np.stack([getattr(scene, field.name) for scene in chosen], 1)) for field in fields(Scene)
    )
    size = len(chosen), SOURCES + 1
    speed = rng.uniform(-0.7, 0.7, size) * (rng.random(size) < 0.6) * (rng.random((len(chosen), 1)) < walking)
    speed[:, TALKERS:] = 0
    walked = torch.tensor(np.arange(len(features))[:, None, None] * STEP_SECONDS * speed, dtype=torch.float32)
    side, turn = torch.tensor(np.array([rng.choice([-1, 1], size[0]), rng.uniform(0, 7, size[0])])).float()[..., None]
    owner = owner.long()
    azimuth = side * azimuth + turn + walked.gather(-1, owner)
    sources = side * azimuths + turn + walked
    talkers = sources[..., :TALKERS]
    features = features.float().mul_(unit)
    return Batch(features, azimuth, owner, sources.gather(-1, owner), voiced, talkers, elevations.expand_as(talkers))


def _somebody_stops(stream: Scene) -> bool:
    return bool((stream.voiced.any(0) & ~stream.voiced[-_STOPPED_STEPS:].any(0)).any())


def _beginning(clip: Scene, slices: int) -> Scene:
    cut = {name: getattr(clip, name)[:slices] for name in ("features", "azimuth", "owner")}
    return replace(clip, **cut, voiced=clip.voiced[: slices * SLICE_STEPS])


def _chooser(scenes: list[Scene], count: Callable[[int], int]) -> Callable[[np.random.Generator], list[Scene]]:
    """Draws `count(length)` scenes of one length."""
    by_length: dict[int, list[Scene]] = {}
    for scene in scenes:
        by_length.setdefault(len(scene.features), []).append(scene)

    def choose(rng: np.random.Generator) -> list[Scene]:
        length = len(scenes[rng.integers(len(scenes))].features)
        alike = by_length[length]
        return [alike[index] for index in rng.integers(len(alike), size=count(length))]

    return choose


def stream_batches(scenes: list[Scene]) -> Callable[[np.random.Generator], Batch]:
    # Endings count threefold, or a talker whom another drowns out would be taken to go on speaking.
    choose = _chooser(scenes + 2 * [scene for scene in scenes if _somebody_stops(scene)], lambda _: _STREAMS)
    return lambda rng: _batch(rng, choose(rng), walking=0.3)


def clip_batches(scenes: list[Scene]) -> Callable[[np.random.Generator], Batch]:
    choose = _chooser(scenes, lambda length: min(_SLICES // length, _MOST_CLIPS))

    def draw(rng: np.random.Generator) -> Batch:
        chosen = choose(rng)
        if rng.random() < 0.4:
            length = len(chosen[0].features)
            kept = max(int(rng.integers(length // 2, length)), 2)
            chosen = [_beginning(scene, kept) for scene in chosen]
        return _batch(rng, chosen, walking=0)

    return draw
