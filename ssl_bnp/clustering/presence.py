"""Where talkers are: a network that reads the bins' traits, summed in cells around the circle.

It treats every cell alike, so it knows no direction from another. Its peaks open the mixture's components.
"""

import math
from enum import IntEnum

from ssl_bnp.layers import Layers, Tensor

CELLS = 72
CELL = math.tau / CELLS
_CONTEXT_FEATURES = 8  # the last of a bin's features describe the array and the stream's age
_FAINTEST_PEAK = -3.0  # log-odds
_NEAR = (-1, 0, 1)
_FAR = (-4, -2, 0, 2, 4, CELLS // 2)  # aliases and echoes often lie opposite


class Output(IntEnum):
    """The channels of a map. All but `HEAT` have meaning only at its peaks."""

    HEAT = 0  # highest at a talker
    LOG_ODDS = 1  # that the peak is a talker
    OFFSET = 2  # from the cell's centre, in cells
    LOG_AZIMUTH_STD = 3  # in cells
    ELEVATION = 4  # rad
    LOG_ELEVATION_STD = 5  # in cells


def cell_sums(net: Layers, traits: Tensor, azimuth: Tensor) -> Tensor:
    """Shape (steps, ..., CELLS, traits). Cell zero lies at azimuth zero."""
    return net.scatter(traits, azimuth % math.tau / CELL, CELLS)


def cell_states(net: Layers, sums: Tensor, features: Tensor) -> Tensor:
    """What each cell makes of this step, in the light of the last ones, its neighbours and the loudest cells."""
    levels = net.xp.log1p(net.join([4 * sums, 16 * net.follow("cells.sums", sums, 0.12)]))
    local = net.hidden("cells.local", net.taps(levels, _NEAR), 32)
    recent = net.hidden("cells.recent", net.join([local, net.gated("cells.memory", local, 16)]), 24)
    context = net.join([net.strongest(recent), features[..., -1:, -_CONTEXT_FEATURES:]])
    wide = net.linear("cells.wide", net.taps(recent, _FAR), 32)
    return net.relu(wide + net.linear("cells.context", context, 32))


def present_map(net: Layers, states: Tensor) -> Tensor:
    """Who speaks now: shape (steps, ..., CELLS, outputs)."""
    memory = net.gated("stream.memory", states, 24)
    mixed = net.hidden("stream.mixed", net.join([net.taps(memory, (-2, 0, 2)), states]), 32)
    return net.linear("stream.out", mixed, len(Output))


def window_map(net: Layers, sums: Tensor, states: Tensor) -> Tensor:
    """Who speaks at some time in these steps: shape (..., CELLS, outputs)."""
    xp, total = net.xp, sums.sum(0)
    pooled = [xp.log1p(2 * total), states.mean(0), 0.5 * xp.amax(states, 0), 0 * total[..., :1] + 16 / len(sums)]
    x = net.hidden("clip.pooled", net.join(pooled), 48)
    for name, offsets in (("near", (-2, -1, 0, 1, 2)), ("far", (-6, -3, 0, 3, 6, CELLS // 2)), ("last", _NEAR)):
        context = net.linear(f"clip.{name}.context", net.strongest(x), 48)
        x = x + net.relu(net.linear(f"clip.{name}", net.taps(x, offsets), 48) + context)
    return net.linear("clip.out", 0.3 * x, len(Output))


def is_peak(net: Layers, outputs: Tensor) -> Tensor:
    """Shape (..., CELLS)."""
    heat = outputs[..., Output.HEAT, None]
    return heat[..., 0] > net.xp.amax(net.taps(heat, (-2, -1, 1, 2)), -1).clip(min=_FAINTEST_PEAK)
