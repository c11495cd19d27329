"""Trains the hindsight head, on what the finished presence network makes of stretches of scenes."""

import numpy as np
import torch
from tqdm import tqdm

from ssl_bnp.networks.hindsight import MOST_STEPS, hindsight, pooled
from ssl_bnp.networks.model_file import Model
from ssl_bnp.networks.presence import as_map
from ssl_bnp.training import losses
from ssl_bnp.training.batches import in_order
from ssl_bnp.training.checkpoints import Checkpoints
from ssl_bnp.training.curriculum import SECOND
from ssl_bnp.training.fitting import fit
from ssl_bnp.training.presence import run_presence
from ssl_bnp.training.recordings import SHORT
from ssl_bnp.training.scenes import Scene
from ssl_bnp.training.torch_layers import TorchLayers

_BATCH = 48
_SOUND_SHARE = 0.6  # of a stream's `sound_cost`
_ECHO_STEPS = 6  # a talker who stopped so shortly before a stretch may be reported or not


def presence_in(voiced: torch.Tensor, span: slice) -> torch.Tensor:
    """For each talker of `voiced` (steps, ..., TALKERS): 1 if they must be found in `span`, a half if they may."""
    may = voiced[max(span.start - _ECHO_STEPS, 0) : span.stop].any(0)
    return 0.5 * may + 0.5 * (voiced[span].sum(0) > losses.FEWEST_STEPS)


def _stretches(scenes: list[Scene], model: Model, rng: np.random.Generator) -> list[torch.Tensor]:
    """The pooled cells of stretches of the scenes, their talkers' angles and presence, and each cell's ghost weight."""
    net, rows = TorchLayers(parameters=model), []
    for batch in tqdm(in_order(rng, scenes), desc="stretches", mininterval=10):
        steps = len(batch.voiced)
        with torch.autocast("cpu", torch.bfloat16):
            _, sums, outputs, hidden = run_presence(net, batch)
        # Only at another sound does a ghost cost more than a miss.
        costs = losses.ghost_costs(batch, SECOND)
        ghost_weight = 1 + _SOUND_SHARE * (costs - costs.amin(-1, keepdim=True))
        for least in (6, SHORT - 4):
            length = int(rng.integers(least, SHORT * 2 // 3 if least < 10 else min(steps, MOST_STEPS) + 1))
            start = int(rng.integers(steps - length + 1)) if steps > SHORT else 0
            span = slice(start, start + length)
            cells = pooled(net, sums[span].float(), outputs[span], hidden[span].float()).bfloat16()
            rows.append((cells, batch.azimuths[0], batch.elevations[0], presence_in(batch.voiced, span), ghost_weight))
    return [torch.cat(column) for column in zip(*rows)]


def train_hindsight(scenes: list[Scene], model: Model, updates: int, checkpoints: Checkpoints) -> dict[str, np.ndarray]:
    stretches = _stretches(scenes, model, checkpoints.rng("stretches"))

    def loss(net: TorchLayers, rng: np.random.Generator, _: float) -> torch.Tensor:
        chosen = torch.from_numpy(rng.integers(len(stretches[0]), size=_BATCH))
        cells, azimuths, elevations, present, ghost_weight = (each[chosen] for each in stretches)
        found = as_map(hindsight(net, cells.float()).float().permute(2, 0, 1).contiguous().unbind())
        where = losses.places(azimuths, elevations)
        return losses.map_loss(
            found, losses.peaks_of(found.heat), where, elevations, present, SECOND.elevation_weight, ghost_weight
        ).mean()

    return fit("hindsight", loss, updates, checkpoints, weight_decay=0.1)
