"""Where talkers are: a network that reads the bins' traits, summed in cells around the circle.

It treats every cell alike, so it knows no direction from another. Its peaks open the mixture's components.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ssl_bnp.layers import Layers, Tensor

CELLS = 72
CELL = math.tau / CELLS
_CONTEXT_FEATURES = 8  # the last of a bin's features describe the array and the stream's age
_LEAST_HEAT = -3.0  # of a peak that is judged
_NEAR = (-1, 0, 1)
_FAR = (-4, -2, 0, 2, 4, CELLS // 2)  # aliases and echoes often lie opposite


class Map(NamedTuple):
    """A value for each cell. All but `heat` have meaning only at its peaks."""

    heat: Tensor  # highest at a talker
    log_odds: Tensor  # that the peak is a talker
    offset: Tensor  # from the cell's centre, in cells
    log_azimuth_std: Tensor  # in cells
    elevation: Tensor  # rad
    log_elevation_std: Tensor  # in cells


def as_map(outputs: Sequence[Tensor]) -> Map:
    """From a network's output channels. Untrained, they stand for typical deviations and the bins' elevation."""
    heat, log_odds, offset, log_azimuth_std, correction, log_elevation_std, upward = outputs
    elevation = 0.5 * upward + 0.2 * correction
    return Map(heat, log_odds, offset, log_azimuth_std - 0.5, elevation, log_elevation_std + 0.5)


def cell_sums(net: Layers, traits: Tensor, azimuth: Tensor) -> Tensor:
    """Shape (steps, ..., CELLS, traits). Cell zero lies at azimuth zero."""
    turns = azimuth * (1 / math.tau)
    return net.scatter(traits, (turns - net.xp.floor(turns)) * CELLS, CELLS)


def _levels(net: Layers, sums: Tensor) -> tuple[Tensor, Tensor]:
    """The logarithms of the traits' sums, and the mean place in elevation."""
    return net.xp.log1p(sums[..., :-2]), sums[..., -2:] / (sums[..., -3:-2] + 0.1)


def cell_states(net: Layers, sums: Tensor, features: Tensor) -> Tensor:
    """What each cell makes of this step, in the light of the last ones, its neighbours and the loudest cells.

    The last two channels are its recent bins' place in elevation.
    """
    lasting, place = _levels(net, 16 * net.follow("cells.sums", sums, 0.12))
    levels = net.join([net.xp.log1p(4 * sums[..., :-3]), lasting, place])
    local = net.hidden("cells.local", net.taps(levels, _NEAR), 32)
    recent = net.hidden("cells.recent", net.join([local, net.gated("cells.memory", local, 16)]), 24)
    context = net.join([net.strongest(recent), features[..., -1:, -_CONTEXT_FEATURES:]])
    wide = net.linear("cells.wide", net.taps(recent, _FAR), 32)
    return net.join([net.relu(wide + net.linear("cells.context", context, 32)), place])


def present_map(net: Layers, states: Tensor) -> Tensor:
    """Who speaks now: shape (steps, ..., CELLS, outputs)."""
    memory = net.gated("stream.memory", states, 24)
    mixed = net.hidden("stream.mixed", net.join([net.taps(memory, (-2, 0, 2)), states]), 32)
    return net.join([net.linear("stream.out", mixed, len(Map._fields)), states[..., -1:]])


def window_map(net: Layers, sums: Tensor, states: Tensor) -> Tensor:
    """Who speaks at some time in these steps: shape (..., CELLS, outputs)."""
    levels, place = _levels(net, 2 * sums.sum(0))
    brevity = 0 * levels[..., :1] + 16 / len(sums)
    x = net.hidden("clip.pooled", net.join([levels, place, states.mean(0), 0.5 * net.xp.amax(states, 0), brevity]), 48)
    for name, offsets in (("near", (-2, -1, 0, 1, 2)), ("far", (-6, -3, 0, 3, 6, CELLS // 2)), ("last", _NEAR)):
        context = net.linear(f"clip.{name}.context", net.strongest(x), 48)
        x = x + net.relu(net.linear(f"clip.{name}", net.taps(x, offsets), 48) + context)
    return net.join([net.linear("clip.out", 0.3 * x, len(Map._fields)), place[..., -1:]])


def is_peak(net: Layers, outputs: Tensor) -> Tensor:
    """Shape (..., CELLS)."""
    heat = outputs[..., 0]
    around = net.taps(heat[..., None], (-2, -1, 1, 2))
    return (heat > net.strongest(around[..., None])[..., 0, 0]) & (heat > _LEAST_HEAT)
