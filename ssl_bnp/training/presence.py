"""Trains the bins' weights and the presence maps together."""

import math

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import max_pool1d, pad

from ssl_bnp.networks import bin_weights, presence
from ssl_bnp.networks.presence import CELL, CELLS
from ssl_bnp.training.batches import FEWEST_STEPS, Batch, clip_batches, stream_batches, wrapped
from ssl_bnp.training.fitting import fit
from ssl_bnp.training.recordings import SOURCES, TALKERS
from ssl_bnp.training.scenes import Scene
from ssl_bnp.training.torch_layers import TorchLayers

_BINS_SAY = 5  # the weight of the bins' loss beside the map's
_LIFT = 4  # keeps the loss positive, since `fit` clips gradients by its size
_MATCH = 3.0  # cells: a peak within 15 degrees of a talker has found them
_PAUSE_STEPS = 3  # a talker counts as speaking for this long after a sound


def _bin_loss(traits: torch.Tensor, batch: Batch) -> torch.Tensor:
    """A bin points near the source that is loudest in it, or anywhere. One trait says so for each kind of source."""
    error = wrapped(batch.azimuth - batch.owner_azimuth) / bin_weights.SHARPEST
    precision = bin_weights.precision(traits)
    # Student's t with three degrees of freedom, over the uniform density.
    near = 2.31 / bin_weights.SHARPEST * precision.sqrt() / (1 + precision * error**2 / 3) ** 2
    chances = torch.stack([bin_weights.trust(traits), bin_weights.distrust(traits)])
    owns = torch.stack([batch.owner < TALKERS, (batch.owner >= TALKERS) & (batch.owner < SOURCES)])
    return -torch.log(1.0001 - chances + chances * near * owns).sum(0).mean()


def _centring_loss(traits: torch.Tensor, batch: Batch, heard: torch.Tensor) -> torch.Tensor:
    """The weighted mean around each talker should lie on them, which takes weight from biased bins."""
    position = batch.azimuth.transpose(0, 1).flatten(1) % math.tau * (360 / math.tau)
    weights = bin_weights.weight(traits).transpose(0, 1).flatten(1)
    cells = torch.zeros(len(weights), 360).scatter_add(1, position.long() % 360, weights)
    offset = wrapped(torch.deg2rad(torch.arange(360) + 0.5) - batch.azimuths[0, ..., None]) / CELL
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
    offsets = wrapped(azimuths[..., None, :] - CELL * torch.arange(CELLS)[:, None]) / CELL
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


def _traits(net: TorchLayers, kind: str, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """The bins' named traits, and the sums of all traits in each cell."""
    traits = bin_weights.bin_traits(net, kind, batch.features)
    return traits[..., :3], torch.from_numpy(presence.cell_shares(batch.azimuth.numpy())) @ traits


def _stream_loss(net: TorchLayers, batch: Batch) -> torch.Tensor:
    traits, sums = _traits(net, "stream", batch)
    voiced = pad(batch.voiced.float().permute(1, 2, 0), (_PAUSE_STEPS, 0))
    speaking = max_pool1d(voiced, _PAUSE_STEPS + 1, 1).permute(2, 0, 1)
    outputs = presence.stream_map(net, sums, batch.features)
    return _map_loss(outputs, batch.azimuths, batch.elevations, speaking).mean() + _BINS_SAY * _bin_loss(traits, batch)


def _clip_loss(net: TorchLayers, batch: Batch) -> torch.Tensor:
    traits, sums = _traits(net, "clip", batch)
    heard = batch.voiced.sum(0)
    present = 0.5 * (heard > 0) + 0.5 * (heard >= FEWEST_STEPS)
    each = _map_loss(presence.clip_map(net, sums, batch.features), batch.azimuths[0], batch.elevations[0], present)
    each = each + 0.1 * _centring_loss(traits, batch, heard >= FEWEST_STEPS)
    return each.mean() + _BINS_SAY * _bin_loss(traits, batch)


def train_stream(seed: np.random.SeedSequence, scenes: list[Scene], updates: int) -> dict[str, np.ndarray]:
    draw = stream_batches(scenes)
    return fit(lambda net, rng: _stream_loss(net, draw(rng)) + _LIFT, seed, updates, "presence in streams")


def train_clip(seed: np.random.SeedSequence, scenes: list[Scene], updates: int) -> dict[str, np.ndarray]:
    draw = clip_batches(scenes)
    return fit(lambda net, rng: _clip_loss(net, draw(rng)) + _LIFT, seed, updates, "presence in clips")
