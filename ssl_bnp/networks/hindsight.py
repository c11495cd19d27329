"""Who spoke at some time in a stretch of a stream: a small head on the presence network's pooled steps."""

from ssl_bnp.networks.cells import AZIMUTHS, neighbours
from ssl_bnp.networks.layers import Layers, Tensor
from ssl_bnp.networks.presence import UNTRAINED, mean_place

MOST_STEPS = 64  # that are pooled at once
_NEAR = neighbours((-2, -1, 0, 1, 2))
_FAR = neighbours((-7, -4, -1, 0, 1, 4, 7, AZIMUTHS // 2))
_WIDTH = 32


def pooled(net: Layers, sums: Tensor, outputs: Tensor, hidden: Tensor) -> Tensor:
    """Shape (..., CELLS, channels), from the sums and the presence network's results, each with steps first."""
    xp, odds = net.xp, 0.3 * outputs[..., :3]
    odds = net.join([odds, xp.minimum(odds[..., 1:2], odds[..., 2:])])
    steps = net.join([xp.log1p(hidden), net.sigmoid(2 * odds)])
    length = 0 * odds[0, ..., :1] + len(sums) / MOST_STEPS
    total = 0.5 * sums.sum(0)
    return net.join(
        [steps.mean(0), xp.amax(steps, 0), xp.amax(odds, 0), length, xp.log1p(total[..., :-2]), *mean_place(total)]
    )


def hindsight(net: Layers, cells: Tensor) -> Tensor:
    """The channels of a `Map`, from `pooled` cells. Its `speaking` is for any time."""
    x = net.linear("hindsight.cell", cells, _WIDTH)
    for name, taps in (("hindsight.near", _NEAR), ("hindsight.far", _FAR), ("hindsight.last", _NEAR)):
        context = net.linear(name + ".context", net.max_pool(x), _WIDTH)
        hidden = net.relu(net.dense(name, net.gather(x, taps), _WIDTH) + context)
        x = x + 0.5 * net.dense(name + ".back", hidden, _WIDTH)
    return net.join([net.linear("hindsight.out", 0.3 * x, len(UNTRAINED), UNTRAINED), cells[..., -1:]])
