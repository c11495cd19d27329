"""What the bins' traits and the presence maps are trained to do."""

from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import max_pool1d, pad, softplus

from ssl_bnp.networks import bin_weights, cells
from ssl_bnp.networks.cells import CELL, ZENITH
from ssl_bnp.networks.presence import LEAST_HEAT, Map
from ssl_bnp.training.batches import Batch, wrapped
from ssl_bnp.training.curriculum import Round
from ssl_bnp.training.recordings import SHORT, SOURCES, TALKERS

MATCH = 3.0  # cells: a peak within 15 degrees of a talker has found them
FEWEST_STEPS = 3  # a talker who was heard for less may be reported or not
_PAUSE_STEPS = 3  # a talker counts as speaking for this long after a sound
_NEVER = -30.0  # log-odds
# A talker should have an id after so many steps of speech, and this much depends on it.
_DEADLINES = {4: 0.05, 9: 0.08, 15: 0.37, 32: 0.5}
_CLEAR_BINS = 120  # that point at a clear other sound


class Places(NamedTuple):
    """Of each talker from each cell, shape (..., CELLS, TALKERS), in cells."""

    offsets: torch.Tensor  # in azimuth
    distances: torch.Tensor  # along the sphere, from the cell that should mark them
    near: torch.Tensor  # a peak there would count as theirs


def places(azimuths: torch.Tensor, elevations: torch.Tensor) -> Places:
    """From the talkers' angles (..., TALKERS)."""
    offsets = wrapped(azimuths[..., None, :] - CELL * torch.arange(cells.CELLS)[:, None]) / CELL
    level = torch.cos(elevations)[..., None, :]
    on_circle, overhead = offsets[..., :ZENITH, :].abs(), level < cells.ZENITH_LEVEL
    distances = torch.cat([on_circle + 99 * overhead, 99.0 * ~overhead], -2)
    near = torch.cat([(on_circle * (2 * level).clamp(max=1) < MATCH) & (level > 0.18), level < 0.4], -2)
    return Places(offsets, distances, near)


def speaking_now(voiced: torch.Tensor) -> torch.Tensor:
    """Both of shape (steps, scenes, TALKERS)."""
    padded = pad(voiced.float().permute(1, 2, 0), (_PAUSE_STEPS, 0))
    return max_pool1d(padded, _PAUSE_STEPS + 1, 1).permute(2, 0, 1)


def bin_loss(traits: torch.Tensor, batch: Batch) -> torch.Tensor:
    """A bin points near the source that is loudest in it, or anywhere. One trait says so for each kind of source."""
    error = wrapped(batch.azimuth - batch.owner_azimuth) / bin_weights.SHARPEST
    precision = bin_weights.precision(traits)
    # Student's t with three degrees of freedom, over the uniform density.
    near = 2.31 / bin_weights.SHARPEST * precision.sqrt() / (1 + precision * error**2 / 3) ** 2
    chances = torch.stack([bin_weights.talker_probability(traits), bin_weights.noise_probability(traits)])
    owns = torch.stack([batch.owner < TALKERS, (batch.owner >= TALKERS) & (batch.owner < SOURCES)])
    return -torch.log(1.0001 - chances + chances * near * owns).sum(0).mean()


def centring_loss(traits: torch.Tensor, batch: Batch) -> torch.Tensor:
    """The weighted mean of a talker's bins should lie on them, which takes weight from bins that echoes pull aside."""
    offset = wrapped(batch.azimuth - batch.owner_azimuth) / CELL
    near = bin_weights.weight(traits) * torch.exp(-0.5 * (offset / 1.3).square().clamp(max=40))
    mass, moment = (
        torch.zeros(*offset.shape[:2], SOURCES + 1).scatter_add(-1, batch.owner, each).sum(0)[:, :TALKERS]
        for each in (near, near * offset)
    )
    return torch.log1p((moment / (mass + 1e-2) / 0.15) ** 2).sum(-1).mean()


def _pointing(batch: Batch) -> torch.Tensor:
    """How many of each source's bins point at it: shape (steps, scenes, SOURCES)."""
    on_target = (wrapped(batch.azimuth - batch.owner_azimuth).abs() < CELL).float()
    return torch.zeros(*on_target.shape[:2], SOURCES + 1).scatter_add(-1, batch.owner, on_target)[..., :SOURCES]


def voice_loss(log_odds: torch.Tensor, batch: Batch) -> torch.Tensor:
    """`log_odds` (steps, scenes, SOURCES) should say which sources are talkers, wherever both kinds are heard."""
    owned = _pointing(batch)
    heard = (owned > 0) & (owned.cumsum(0) > 15)
    is_talker = (torch.arange(SOURCES) < TALKERS).expand_as(heard)
    mixed = (heard & ~is_talker).any(-1, keepdim=True)
    weight = heard * torch.where(mixed, 1, 0.1)
    return (weight * cross_entropy(log_odds.float(), is_talker.float(), reduction="none")).sum(-1).mean()


def _gaussian_loss(error: torch.Tensor, log_std: torch.Tensor) -> torch.Tensor:
    log_std = log_std.clamp(min=-3)
    # Scaling by the deviation keeps the sharpest cases from taking over.
    return (0.5 * (error * torch.exp(-log_std)) ** 2 + log_std + 3) * torch.exp(0.5 * log_std.detach())


def peaks_of(heat: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(cells.is_peak(heat.detach().numpy(), LEAST_HEAT))


def map_loss(
    found: Map,
    peaks: torch.Tensor,
    where: Places,
    elevations: torch.Tensor,
    present: torch.Tensor,
    elevation_weight: float,
    ghost_weight: torch.Tensor | float = 1.0,
) -> torch.Tensor:
    """Of each map. `present` (..., TALKERS) is 1, 0, or a half for either."""
    absent = present[..., None, :] == 0
    distance, talker = (where.distances.clamp(max=50) - 50 * where.near + 200 * absent).min(-1)
    near = distance <= 0
    counted = ~(near & (present.gather(-1, talker) < 1))
    target = torch.exp(-0.5 * (distance + 50).clamp(max=8) ** 2)
    loss = cross_entropy(found.heat, target, reduction="none")

    heat = found.heat.detach()
    height = torch.where(peaks & near, heat, -99)
    best = height == torch.full(present.shape, -98.0).scatter_reduce(-1, talker, height, "amax").gather(-1, talker)
    loss = loss + 1.5 * peaks * torch.where(best, 1, ghost_weight) * cross_entropy(
        found.speaking, best.float(), reduction="none"
    )

    raised = _gaussian_loss((found.elevation - elevations.gather(-1, talker)) / CELL, found.log_elevation_std)
    placed = _gaussian_loss(found.offset - where.offsets.gather(-1, talker[..., None])[..., 0], found.log_azimuth_std)
    share = (best + 0.3 * near * torch.sigmoid(heat) ** 2) * torch.sigmoid(heat + 1)
    loss = loss + share * (0.15 * placed * (torch.arange(cells.CELLS) < ZENITH) + elevation_weight * raised)
    return (loss * counted).sum(-1)


class Births(NamedTuple):
    """The highest log-odds with which an id would be given; far below zero where none would."""

    ghosts: torch.Tensor  # (scenes, CELLS): at no talker, once for each neighbourhood
    talkers: torch.Tensor  # (deadlines, scenes, TALKERS)
    due: torch.Tensor  # of that shape: how much depends on each


def births(found: Map, peaks: torch.Tensor, where: Places, voiced: torch.Tensor, softness: float = 0.01) -> Births:
    """An id is given once, so what counts is the highest value in a whole stream, as its user would feel it."""

    def highest(values: torch.Tensor) -> torch.Tensor:
        return softness * torch.logsumexp(values / softness, 0)

    odds = torch.minimum(found.existence, found.speaking)
    spoken = voiced.cumsum(0)
    theirs = where.near & (spoken > 0)[:, :, None]
    ghosts = highest(odds.masked_fill(~peaks | theirs.any(-1), _NEVER))
    ghosts = ghosts.masked_fill(~torch.from_numpy(cells.is_peak(ghosts.detach().numpy(), _NEVER)), _NEVER)
    # A talker without a peak still teaches the cell in which it should be.
    own = theirs & (peaks[..., None] | (where.distances <= 0.5))
    heard = torch.where(own, (odds - 2.0 * ~peaks)[..., None], _NEVER).max(2).values
    since = (spoken > 0).cumsum(0)
    talkers = torch.stack([highest(heard.masked_fill(since > steps, _NEVER)) for steps in _DEADLINES])
    has_time = torch.stack([since[-1] >= min(steps, 9) for steps in _DEADLINES]) & (spoken[-1] >= FEWEST_STEPS)
    return Births(ghosts, talkers, has_time * torch.tensor(list(_DEADLINES.values()))[:, None, None])


def ghost_costs(batch: Batch, lesson: Round) -> torch.Tensor:
    """Shape (scenes, CELLS)."""
    clearness = (_pointing(batch).sum(0)[:, TALKERS:] / _CLEAR_BINS).clamp(max=1)
    apart = wrapped(CELL * (batch.source_cells[0, :, TALKERS:, None] - torch.arange(cells.CELLS))).abs() / CELL
    anywhere = lesson.ghost_cost if len(batch.voiced) == SHORT else lesson.long_ghost_cost
    return anywhere + lesson.sound_cost * (clearness[..., None] * (apart < MATCH)).amax(1)


def birth_loss(born: Births, costs: torch.Tensor) -> torch.Tensor:
    """Summed over the scenes, with the `ghost_costs`."""
    return (costs * softplus(born.ghosts)).sum() + (born.due * softplus(-born.talkers)).sum()


def existence_loss(found: Map, peaks: torch.Tensor, where: Places, voiced: torch.Tensor) -> torch.Tensor:
    """Of each step. `birth_loss` alone would teach too few of them."""
    real = (where.near & (voiced.cumsum(0) > 0)[:, :, None]).any(-1)
    weight = peaks * torch.sigmoid(found.speaking.detach() + 2) * torch.where(real, 0.1, 1)
    return (weight * cross_entropy(found.existence, real.float(), reduction="none")).sum(-1)
