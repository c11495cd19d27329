"""The learned weight of a bin, from its description."""

from ssl_bnp.networks.layers import Layers, Tensor

SHARPEST = 0.014  # rad: the spread of the directions of bins that weigh one
_BLUNTEST = 0.005  # the least precision, against that of the sharpest bins
_WIDTHS = {"stream": (40, 24, 12), "clip": (48, 32, 20)}


def bin_traits(net: Layers, kind: str, features: Tensor) -> Tensor:
    """Shape (..., bins, traits). Between the first three and the last three, they mean what training made of them.

    All lie from 0 to 1 but the last two: the level and upward parts of the bin's direction, times the trait before.
    """
    first, second, last = _WIDTHS[kind]
    hidden = net.relu(net.dense(kind + ".bins.second", net.relu(net.linear(kind + ".bins", features, first)), second))
    traits = net.squash(net.linear(kind + ".traits", hidden, last, start=-1))
    return net.join([traits, traits[..., -1:] * features[..., :2]])


def trust(traits: Tensor) -> Tensor:
    """The probability that a bin points at a talker."""
    return traits[..., 0]


def precision(traits: Tensor) -> Tensor:
    """One over the variance of its direction if it does, in units of `SHARPEST`."""
    return traits[..., 1] + _BLUNTEST


def distrust(traits: Tensor) -> Tensor:
    """The probability that it points at a sound that is not speech."""
    return traits[..., 2]


def weight(traits: Tensor) -> Tensor:
    return trust(traits) * precision(traits)


def placing(net: Layers, features: Tensor) -> Tensor:
    """The logarithm of a factor on the weights of a clip's bins, which favours those that no echo pulls aside.

    An early echo pulls many bins the same way, so the sharpest bins need not have the truest mean.
    """
    hidden = net.relu(net.linear("clip.placing.second", net.relu(net.linear("clip.placing", features, 32)), 16))
    return 6 * net.xp.tanh(0.2 * net.linear("clip.placing.out", hidden, 1)[..., 0])
