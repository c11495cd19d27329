"""Trains the bins' weights and the presence network together."""

import numpy as np
import torch

from ssl_bnp.networks import cells
from ssl_bnp.networks.bin_weights import bin_traits
from ssl_bnp.networks.model_file import Model
from ssl_bnp.networks.presence import as_map, presence
from ssl_bnp.training import losses
from ssl_bnp.training.batches import Batch, batches
from ssl_bnp.training.checkpoints import Checkpoints
from ssl_bnp.training.curriculum import Round
from ssl_bnp.training.fitting import fit
from ssl_bnp.training.scenes import Scene
from ssl_bnp.training.torch_layers import TorchLayers

_SOFTNESS = 0.4  # log-odds; steps that come this close to the highest learn with it
_SHARES = torch.from_numpy(cells.SHARES)
# What each loss counts beside that of a step's map.
_BINS, _CENTRING, _VOICES, _EXISTENCE, _BIRTHS = 4.0, 0.1, 2.5, 0.6, 22.0


def run_presence(net: TorchLayers, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
    """The bins' traits, their sums in each cell, and the presence network's outputs and hidden layer."""
    traits = bin_traits(net, batch.features)
    shares = _SHARES.to(traits.dtype).index_select(0, batch.share_rows.ravel()).reshape(*traits.shape[:-1], -1)
    sums = shares.mT @ traits
    outputs, hidden = presence(net, sums, batch.features)
    return traits[..., :3].float(), sums, outputs.float(), hidden


def _voice_loss(net: TorchLayers, sums: torch.Tensor, hidden: torch.Tensor, batch: Batch) -> torch.Tensor:
    """Two probes, which are thrown away, make the traits and the hidden layer tell talkers from other sounds."""
    sums, hidden = (torch.take_along_dim(each, batch.source_cells[..., None], 2) for each in (sums, hidden))
    logs = torch.log(net.smooth("probe", 5 * sums[..., :-2].float(), 0.05) + 0.3)
    by_traits = net.linear("probe.traits.out", net.relu(net.linear("probe.traits", logs, 32)), 1)
    by_hidden = net.linear("probe.hidden", hidden, 1)
    return losses.voice_loss(by_traits[..., 0], batch) + losses.voice_loss(by_hidden[..., 0], batch)


def _loss(net: TorchLayers, batch: Batch, lesson: Round, progress: float) -> torch.Tensor:
    traits, sums, outputs, hidden = run_presence(net, batch)
    found = as_map(outputs.permute(3, 0, 1, 2).contiguous().unbind())
    peaks, where = losses.peaks_of(found.heat), losses.places(batch.azimuths, batch.elevations)
    each_step = losses.map_loss(
        found, peaks, where, batch.elevations, losses.speaking_now(batch.voiced), lesson.elevation_weight
    )
    each_step = each_step + _EXISTENCE * losses.existence_loss(found, peaks, where, batch.voiced)
    born = losses.births(found, peaks, where, batch.voiced, _SOFTNESS)
    ids = (
        min(progress / lesson.birth_ramp, 1)
        * losses.birth_loss(born, losses.ghost_costs(batch, lesson))
        / each_step.numel()
    )
    bins = _BINS * losses.bin_loss(traits, batch) + _CENTRING * losses.centring_loss(traits, batch)
    return each_step.mean() + _BIRTHS * ids + bins + _VOICES * _voice_loss(net, sums, hidden, batch)


def train_presence(
    scenes: list[Scene], lesson: Round, start: Model, updates: int, checkpoints: Checkpoints
) -> dict[str, np.ndarray]:
    """Goes on from any parameters that `start` has."""
    draw = batches(scenes, lesson.walking)

    def loss(net: TorchLayers, rng: np.random.Generator, progress: float) -> torch.Tensor:
        return _loss(net, draw(rng), lesson, progress)

    fitted = fit(lesson.name, loss, updates, checkpoints, learning_rate=lesson.learning_rate, start=start)
    return {name: values for name, values in fitted.items() if not name.startswith("probe")}
