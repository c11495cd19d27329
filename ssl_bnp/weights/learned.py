"""The learned weight of a bin, from its description."""

from ssl_bnp.layers import Layers, Tensor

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
