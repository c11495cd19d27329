"""Where talkers are: networks that read the bins' traits, summed in cells around the circle.

They treat every cell alike, so they know no direction from another. Their peaks open the mixture's components.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ssl_bnp.networks.layers import Layers, Tensor, constant, neighbours

CELLS = 72
CELL = math.tau / CELLS
_CONTEXT_FEATURES = 9  # the last of a bin's features describe the stream's age and the array
_LEAST_HEAT = -3.0  # of a peak that is judged
_NEAR = (-1, 0, 1)
_FAR = (-4, -2, 0, 2, 4, CELLS // 2)  # aliases and echoes often lie opposite
_RIVALS = np.ascontiguousarray(neighbours(CELLS, (-2, -1, 1, 2)).T)

_PARTS = 8  # of a cell, to which a bin's azimuth is rounded
_PARTS_OF_RADIAN = constant(_PARTS / CELL)
_APART = (np.arange(_PARTS * CELLS)[:, None] / _PARTS - np.arange(CELLS) + CELLS / 2) % CELLS - CELLS / 2
# Never quite zero, since memories of that would decay to subnormal numbers, which are slow.
_SHARES = (4 * (1 - np.abs(_APART))).clip(1e-12).astype(np.float32)

_LASTING = constant(0.12)
_RATES = np.geomspace(0.06, 0.6, 24, dtype=np.float32)  # of the memories of 24 channels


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
    return Map(heat, log_odds, offset, log_azimuth_std - 0.5, upward + 0.2 * correction, log_elevation_std + 0.5)


def cell_shares(azimuth: np.ndarray) -> np.ndarray:
    """The matrix (..., CELLS, bins) that sums bins into the two cells around each. Cell zero lies at azimuth zero."""
    return _SHARES.take(np.rint(azimuth * _PARTS_OF_RADIAN).astype(np.intp), 0, mode="wrap").swapaxes(-1, -2)


def _levels(net: Layers, sums: Tensor) -> tuple[Tensor, Tensor]:
    """The logarithms of the traits' sums, and the mean level and upward parts of the bins' directions."""
    return net.xp.log1p(sums[..., :-2]), sums[..., -2:] / (sums[..., -3:-2] + 0.1)


def stream_map(net: Layers, sums: Tensor, features: Tensor) -> Tensor:
    """Who speaks now: shape (..., CELLS, outputs)."""
    lasting, place = _levels(net, 4 * net.follow("stream.sums", sums, _LASTING))
    levels = net.join([net.xp.log1p(sums[..., :-3]), lasting, place])
    local = net.relu(net.linear("stream.local", net.taps(levels, _NEAR), 24))
    recent = net.join([local, net.follow("stream.local", local, _RATES)])
    recent = net.relu(net.dense("stream.recent", recent, 24))
    context = net.join([net.strongest(recent), features[..., -1:, -_CONTEXT_FEATURES:]])
    wide = net.relu(net.dense("stream.wide", net.taps(recent, _FAR), 24) + net.dense("stream.context", context, 24))
    memory = net.taps(net.follow("stream.wide", wide, _RATES), _NEAR)
    mixed = net.relu(net.dense("stream.mixed", net.join([memory, wide, local]), 32))
    upward = place[..., -1:]
    outputs = net.dense("stream.out", net.join([mixed, levels]), len(Map._fields))
    return net.join([outputs, upward + 0.3 * upward * upward * upward])  # nearly its arcsine


def clip_map(net: Layers, sums: Tensor, features: Tensor) -> Tensor:
    """Who speaks at some time in the slices on the first axis: shape (..., CELLS, outputs)."""
    levels, place = _levels(net, 0.5 * sums.sum(0))
    # The sums' logarithms against their mean say what kind of sound a cell holds, however much there is of it.
    logs = net.xp.log(sums[..., :-2].sum(0) + 0.3)
    whole = net.join([levels, logs - logs.mean(-1)[..., None], 4 * place])
    whole = net.linear("clip.whole", net.taps(whole, (-2, -1, 0, 1, 2)), 64)
    whole = net.relu(whole + net.dense("clip.context", features[-1, ..., -1:, -_CONTEXT_FEATURES:], 64))

    # An echo comes and goes with its source; a talker is also heard while the others pause.
    local = net.linear("clip.local", net.taps(net.xp.log1p(sums[..., :-2]), _NEAR), 32)
    local = net.relu(local + net.dense("clip.setting", whole, 32))
    around = net.join([net.xp.roll(local, 1, 0), local])
    wide = net.linear("clip.wide", net.taps(net.relu(net.linear("clip.recent", around, 24)), _FAR), 48)
    wide = net.relu(wide + net.linear("clip.rivals", net.strongest(around), 48))
    slices = net.join([wide, local])

    x = whole + net.linear("clip.pooled", net.join([slices.mean(0), net.xp.amax(slices, 0)]), 64)
    for name, offsets in (("near", (-2, -1, 0, 1, 2)), ("far", (-7, -4, 0, 4, 7, CELLS // 2)), ("last", _NEAR)):
        context = net.linear(f"clip.{name}.context", net.strongest(x), 64)
        hidden = net.relu(net.linear(f"clip.{name}", net.taps(x, offsets), 64) + context)
        x = x + 0.5 * net.dense(f"clip.{name}.back", hidden, 64)
    return net.join([net.linear("clip.out", x, len(Map._fields)) * 0.5, place[..., -1:]])


def steady_clip_map(net: Layers, sums: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The mean of `clip_map` on the cells and on their mirror image, which evens out what training left to chance."""
    mirrored = -np.arange(CELLS) % CELLS
    plain, other = clip_map(net, np.stack([sums, sums[:, mirrored]], 1), features)
    other[:, Map._fields.index("offset")] *= -1
    return np.asarray(0.5 * (plain + other[mirrored]))


def is_peak(heat: np.ndarray) -> np.ndarray:
    """Both of shape (..., CELLS)."""
    return np.asarray(heat > np.maximum.reduce(heat.take(_RIVALS, -1), -2, initial=_LEAST_HEAT))
