"""Trains the network that says which of a talker's bins place them best."""

import math

import numpy as np
import torch

from ssl_bnp.networks import bin_weights
from ssl_bnp.training.batches import FEWEST_STEPS, Batch, clip_batches, wrapped
from ssl_bnp.training.fitting import fit
from ssl_bnp.training.scenes import Scene
from ssl_bnp.training.torch_layers import TorchLayers

_REACH = math.radians(5.5)  # of a component of the mixture
_SEED_ERROR = math.radians(1)
_GOOD = math.radians(0.6)  # an error under this hardly matters


def _loss(net: TorchLayers, trained: TorchLayers, batch: Batch, rng: np.random.Generator) -> torch.Tensor:
    """The weighted mean of the bins that a talker's component would take should lie on them."""
    features, azimuth = (each.transpose(0, 1).flatten(1, 2) for each in (batch.features, batch.azimuth))
    heard = batch.voiced.sum(0) >= FEWEST_STEPS
    offsets = wrapped(azimuth[:, None] - batch.azimuths[0, ..., None])
    near = ((offsets.abs() < 2 * _REACH) & heard[..., None]).any(1)
    rows = features[near]
    if len(rows) < 2:
        rows, near = features.flatten(0, 1), torch.ones_like(near)
    base, boost = bin_weights.weight(bin_weights.bin_traits(trained, "clip", rows)), bin_weights.placing(net, rows)
    weights = torch.zeros_like(azimuth).masked_scatter(near, base * torch.exp(boost))[:, None]
    error = torch.from_numpy(rng.normal(0, _SEED_ERROR, (*heard.shape, 1))).float()
    for _ in range(3):
        taken = weights * torch.exp(-((offsets - error.detach()) / _REACH).square().square().clamp(max=30))
        error = (taken * offsets).sum(-1, keepdim=True) / (taken.sum(-1, keepdim=True) + 1e-6)
    # The mean leaves the weights' scale free, and the mixture's prior needs it kept.
    scale = torch.log((base * torch.exp(boost)).sum() / base.sum())
    return (torch.log1p((error[..., 0] / _GOOD) ** 2) * heard).sum(-1).mean() + 0.3 * scale**2


def train_placing(
    seed: np.random.SeedSequence, scenes: list[Scene], updates: int, weights: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """`weights` holds the networks for clips, which stay as they are."""
    draw, trained = clip_batches(scenes), TorchLayers.of(weights)
    return fit(lambda net, rng: _loss(net, trained, draw(rng), rng), seed, updates, "placing")
