"""Trains the bins' weights and the presence maps together."""

import math
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import max_pool1d, pad

from ssl_bnp.clustering import presence
from ssl_bnp.clustering.presence import CELL, CELLS
from ssl_bnp.spectra import STEP_SECONDS
from ssl_bnp.training.scenes import FEATURE_UNIT, STEPS, TALKERS, Scene
from ssl_bnp.training.torch_layers import TorchLayers, fit
from ssl_bnp.weights import learned

BATCH = 4
_MATCH = 3.0  # cells: a peak within 15 degrees of a talker has found them
_PAUSE_STEPS = 4  # a talker counts as speaking for this long after a sound
_FEWEST_STEPS = 4  # a talker heard for less in a clip may be reported or not


@dataclass(frozen=True)
class _Batch:
    """Steps first, then scenes. The fields are those of `Scene`."""

    features: torch.Tensor
    azimuth: torch.Tensor
    owner: torch.Tensor
    voiced: torch.Tensor
    azimuths: torch.Tensor
    elevations: torch.Tensor


def _wrapped(angle: torch.Tensor) -> torch.Tensor:
    return angle - math.tau * torch.round(angle / math.tau)


def _batch(rng: np.random.Generator, scenes: list[Scene]) -> tuple[_Batch, torch.Tensor]:
    """Scenes mirrored and turned at random, some with walking talkers; and which have none."""
    chosen = [scenes[index] for index in rng.integers(len(scenes), size=BATCH)]
    features, azimuth, owner, voiced, azimuths, elevations = (
        torch.from_numpy(np.stack([getattr(scene, field.name) for scene in chosen], 1)) for field in fields(_Batch)
    )
    still = rng.random((BATCH, 1)) < 0.82
    speed = rng.uniform(-0.7, 0.7, (BATCH, TALKERS + 1)) * (rng.random((BATCH, TALKERS + 1)) < 0.6) * ~still
    speed[:, -1] = 0  # of the other sounds
    walked = torch.tensor(np.arange(STEPS)[:, None, None] * STEP_SECONDS * speed, dtype=torch.float32)
    side, turn = torch.tensor(np.array([rng.choice([-1, 1], BATCH), rng.uniform(0, 7, BATCH)])).float()[..., None]
    owner = owner.long()
    azimuth = side * azimuth + turn + walked.gather(-1, owner % (TALKERS + 1))
    azimuths = side * azimuths + turn + walked[..., :-1]
    batch = _Batch(features.float().mul_(FEATURE_UNIT), azimuth, owner, voiced, azimuths, elevations)
    return batch, torch.from_numpy(still[:, 0])


def _bin_loss(traits: torch.Tensor, batch: _Batch) -> torch.Tensor:
    """A bin points near the talker who is loudest in it, or anywhere."""
    error = _wrapped(batch.azimuth - batch.azimuths.gather(-1, batch.owner.clamp(min=0))) / learned.SHARPEST
    trust, precision = learned.trust(traits), learned.precision(traits)
    # Student's t with three degrees of freedom, over the uniform density.
    near = 2.31 / learned.SHARPEST * precision.sqrt() / (1 + precision * error**2 / 3) ** 2
    return -torch.log(1.0001 - trust + trust * near * (batch.owner >= 0)).mean()


def _centring_loss(traits: torch.Tensor, batch: _Batch, heard: torch.Tensor) -> torch.Tensor:
    """The weighted mean around each talker should lie on them, which takes weight from biased bins."""
    position = batch.azimuth.transpose(0, 1).flatten(1) % math.tau * (360 / math.tau)
    weights = learned.weight(traits).transpose(0, 1).flatten(1)
    cells = torch.zeros(BATCH, 360).scatter_add(1, position.long() % 360, weights)
    offset = _wrapped(torch.deg2rad(torch.arange(360) + 0.5) - batch.azimuths[0, ..., None]) / CELL
    near = cells[:, None] * torch.exp(-0.5 * (offset / 1.3) ** 2)
    error = (near * offset).sum(-1) / (near.sum(-1) + 1e-3)
    return (torch.log1p((error / 0.15) ** 2) * heard).sum() / BATCH


def _gaussian_loss(error: torch.Tensor, log_std: torch.Tensor) -> torch.Tensor:
    log_std = log_std.clamp(min=-3)
    # Scaling by the deviation keeps the sharpest cases from taking over.
    return (0.5 * (error * torch.exp(-log_std)) ** 2 + log_std + 3) * torch.exp(0.5 * log_std.detach())


def _map_loss(
    net: TorchLayers, outputs: torch.Tensor, azimuths: torch.Tensor, elevations: torch.Tensor, present: torch.Tensor
) -> torch.Tensor:
    """The loss of each map (..., CELLS, outputs). `present` (..., TALKERS) is 1, 0, or a half for either."""
    offsets = _wrapped(azimuths[..., None, :] - CELL * torch.arange(CELLS)[:, None]) / CELL
    distance, talker = (offsets.abs() + 99 * (present[..., None, :] == 0)).min(-1)
    near = distance < _MATCH
    counted = ~(near & (present.gather(-1, talker) < 1))
    heat, log_odds, offset, log_std, elevation, log_elevation_std = presence.as_map(outputs.unbind(-1))
    loss = cross_entropy(heat, torch.exp(-0.5 * distance.clamp(max=8) ** 2), reduction="none")

    peaks = presence.is_peak(net, outputs.detach())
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


def presence_loss(net: TorchLayers, rng: np.random.Generator, scenes: list[Scene]) -> torch.Tensor:
    batch, still = _batch(rng, scenes)
    traits = learned.bin_traits(net, batch.features)
    sums = presence.cell_sums(net, traits, batch.azimuth)
    states = presence.cell_states(net, sums, batch.features)
    voiced = batch.voiced.float()
    speaking = max_pool1d(pad(voiced.permute(1, 2, 0), (_PAUSE_STEPS, 0)), _PAUSE_STEPS + 1, 1).permute(2, 0, 1)
    loss = _map_loss(net, presence.present_map(net, states), batch.azimuths, batch.elevations, speaking).mean()

    windows = [(0, rng.integers(6, 24)), (0, rng.integers(24, 40)), (0, STEPS), (rng.integers(8, 32), STEPS)]
    for start, end in windows:
        heard = voiced[start:end].sum(0)
        present = 0.5 * (heard > 0) + 0.5 * (heard >= _FEWEST_STEPS)
        outputs = presence.window_map(net, sums[start:end], states[start:end])
        each = _map_loss(net, outputs, batch.azimuths[0], batch.elevations[0], present)
        loss = loss + (each * still).mean() / len(windows)
    first = traits[..., :2]
    heard = (voiced.sum(0) >= _FEWEST_STEPS) & still[:, None]
    # The constant keeps the loss positive, since `fit` clips gradients by its size.
    return loss + 4 * _bin_loss(first, batch) + 0.15 * _centring_loss(first, batch, heard) + 4


def train_presence(rng: np.random.Generator, scenes: list[Scene], updates: int) -> dict[str, np.ndarray]:
    net = TorchLayers()
    fit(net, lambda: presence_loss(net, rng, scenes), updates, rate=0.008, label="presence network")
    return net.arrays()
