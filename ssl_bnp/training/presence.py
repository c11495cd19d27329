"""Trains the bins' weights and the presence maps together."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import max_pool1d, pad

from ssl_bnp.clustering import presence
from ssl_bnp.clustering.presence import CELL, CELLS
from ssl_bnp.methods.steered_bins import SLICE_STEPS
from ssl_bnp.spectra import STEP_SECONDS
from ssl_bnp.training.fitting import fit
from ssl_bnp.training.recordings import SOURCES, TALKERS
from ssl_bnp.training.scenes import Scene
from ssl_bnp.training.torch_layers import TorchLayers
from ssl_bnp.weights import learned

_PIECES = {"stream": 138, "clip": 96}  # steps or slices in a batch
_BINS_SAY = 5  # the weight of the bins' loss beside the map's
_MATCH = 3.0  # cells: a peak within 15 degrees of a talker has found them
_PAUSE_STEPS = 3  # a talker counts as speaking for this long after a sound
_STOPPED_STEPS = 12
_FEWEST_STEPS = 4  # a talker heard for less in a clip may be reported or not


@dataclass(frozen=True)
class _Batch:
    """Time first, then scenes. The fields are those of `Scene`, but `azimuths` has only the talkers'."""

    features: torch.Tensor
    azimuth: torch.Tensor
    owner: torch.Tensor
    owner_azimuth: torch.Tensor
    voiced: torch.Tensor
    azimuths: torch.Tensor
    elevations: torch.Tensor


def _wrapped(angle: torch.Tensor) -> torch.Tensor:
    return angle - math.tau * torch.round(angle / math.tau)


def _batch(rng: np.random.Generator, chosen: list[Scene], walking: float) -> _Batch:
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
    return _Batch(features, azimuth, owner, sources.gather(-1, owner), voiced, talkers, elevations.expand_as(talkers))


def _bin_loss(traits: torch.Tensor, batch: _Batch) -> torch.Tensor:
    """A bin points near the source that is loudest in it, or anywhere. One trait says so for each kind of source."""
    error = _wrapped(batch.azimuth - batch.owner_azimuth) / learned.SHARPEST
    precision = learned.precision(traits)
    # Student's t with three degrees of freedom, over the uniform density.
    near = 2.31 / learned.SHARPEST * precision.sqrt() / (1 + precision * error**2 / 3) ** 2
    chances = torch.stack([learned.trust(traits), learned.distrust(traits)])
    owns = torch.stack([batch.owner < TALKERS, (batch.owner >= TALKERS) & (batch.owner < SOURCES)])
    return -torch.log(1.0001 - chances + chances * near * owns).sum(0).mean()


def _centring_loss(traits: torch.Tensor, batch: _Batch, heard: torch.Tensor) -> torch.Tensor:
    """The weighted mean around each talker should lie on them, which takes weight from biased bins."""
    position = batch.azimuth.transpose(0, 1).flatten(1) % math.tau * (360 / math.tau)
    weights = learned.weight(traits).transpose(0, 1).flatten(1)
    cells = torch.zeros(len(weights), 360).scatter_add(1, position.long() % 360, weights)
    offset = _wrapped(torch.deg2rad(torch.arange(360) + 0.5) - batch.azimuths[0, ..., None]) / CELL
    near = cells[:, None] * torch.exp(-0.5 * (offset / 1.3) ** 2)
    error = (near * offset).sum(-1) / (near.sum(-1) + 1e-3)
    return (torch.log1p((error / 0.15) ** 2) * heard).sum(-1)


def _gaussian_loss(error: torch.Tensor, log_std: torch.Tensor) -> torch.Tensor:
    log_std = log_std.clamp(min=-3)
    # Scaling by the deviation keeps the sharpest cases from taking over.
    return (0.5 * (error * torch.exp(-log_std)) ** 2 + log_std + 3) * torch.exp(0.5 * log_std.detach())


def _map_loss(
    outputs: torch.Tensor, azimuths: torch.Tensor, elevations: torch.Tensor, present: torch.Tensor
) -> torch.Tensor:
    """The loss of each map (..., CELLS, outputs). `present` (..., TALKERS) is 1, 0, or a half for either."""
    offsets = _wrapped(azimuths[..., None, :] - CELL * torch.arange(CELLS)[:, None]) / CELL
    distance, talker = (offsets.abs() + 99 * (present[..., None, :] == 0)).min(-1)
    near = distance < _MATCH
    counted = ~(near & (present.gather(-1, talker) < 1))
    heat, log_odds, offset, log_std, elevation, log_elevation_std = presence.as_map(outputs.unbind(-1))
    loss = cross_entropy(heat, torch.exp(-0.5 * distance.clamp(max=8) ** 2), reduction="none")

    peaks = torch.from_numpy(presence.is_peak(heat.detach().numpy()))
    height = torch.where(peaks & near, heat.detach(), -99)
    highest = torch.full(present.shape, -98.0).scatter_reduce(-1, talker, height, "amax")
    found = height == highest.gather(-1, talker)
    loss = loss + 1.5 * peaks * cross_entropy(log_odds, found.float(), reduction="none")

    true_elevation = elevations.gather(-1, talker)
    raised = _gaussian_loss((elevation - true_elevation.nan_to_num()) / CELL, log_elevation_std)
    placed = _gaussian_loss(offset - offsets.gather(-1, talker[..., None])[..., 0], log_std)
    share = (found + 0.3 * near * torch.sigmoid(heat.detach()) ** 2) * torch.sigmoid(heat.detach() + 1)
    loss = loss + share * (0.15 * placed + 0.12 * raised * true_elevation.isfinite())
    return (loss * counted).sum(-1)


def _traits(net: TorchLayers, kind: str, batch: _Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """The bins' named traits, and the sums of all traits in each cell."""
    traits = learned.bin_traits(net, kind, batch.features)
    return traits[..., :3], torch.from_numpy(presence.cell_shares(batch.azimuth.numpy())) @ traits


def stream_loss(net: TorchLayers, rng: np.random.Generator, scenes: list[Scene]) -> torch.Tensor:
    batch = _batch(rng, scenes, walking=0.3)
    traits, sums = _traits(net, "stream", batch)
    voiced = pad(batch.voiced.float().permute(1, 2, 0), (_PAUSE_STEPS, 0))
    speaking = max_pool1d(voiced, _PAUSE_STEPS + 1, 1).permute(2, 0, 1)
    outputs = presence.stream_map(net, sums, batch.features)
    return _map_loss(outputs, batch.azimuths, batch.elevations, speaking).mean() + _BINS_SAY * _bin_loss(traits, batch)


def clip_loss(net: TorchLayers, rng: np.random.Generator, scenes: list[Scene]) -> torch.Tensor:
    batch = _batch(rng, scenes, walking=0)
    traits, sums = _traits(net, "clip", batch)
    heard = batch.voiced.sum(0)
    present = 0.5 * (heard > 0) + 0.5 * (heard >= _FEWEST_STEPS)
    each = _map_loss(presence.clip_map(net, sums, batch.features), batch.azimuths[0], batch.elevations[0], present)
    each = each + 0.1 * _centring_loss(traits, batch, heard >= _FEWEST_STEPS)
    return each.mean() + _BINS_SAY * _bin_loss(traits, batch)


def _somebody_stops(stream: Scene) -> bool:
    return bool((stream.voiced.any(0) & ~stream.voiced[-_STOPPED_STEPS:].any(0)).any())


def _beginning(clip: Scene, slices: int) -> Scene:
    cut = {name: getattr(clip, name)[:slices] for name in ("features", "azimuth", "owner")}
    return replace(clip, **cut, voiced=clip.voiced[: slices * SLICE_STEPS])


def train_presence(seed: np.random.SeedSequence, kind: str, scenes: list[Scene], updates: int) -> dict[str, np.ndarray]:
    """The weights and presence networks of one `kind`, for streams or for clips."""
    loss = {"stream": stream_loss, "clip": clip_loss}[kind]
    if kind == "stream":
        # Otherwise a talker whom another drowns out would be taken to go on speaking.
        scenes = scenes + 2 * [scene for scene in scenes if _somebody_stops(scene)]
    by_length: dict[int, list[Scene]] = {}
    for scene in scenes:
        by_length.setdefault(len(scene.features), []).append(scene)

    def next_loss(net: TorchLayers, rng: np.random.Generator) -> torch.Tensor:
        length = len(scenes[rng.integers(len(scenes))].features)
        alike = by_length[length]
        chosen = [alike[index] for index in rng.integers(len(alike), size=min(_PIECES[kind] // length, 12))]
        if kind == "clip" and rng.random() < 0.4:
            kept = max(int(rng.integers(length // 2, length)), 2)
            chosen = [_beginning(scene, kept) for scene in chosen]
        return loss(net, rng, chosen) + 4  # the constant keeps it positive, since `fit` clips gradients by its size

    return fit(next_loss, seed, updates, f"presence in a {kind}")
