"""The learned weight of a bin, from its description."""

from ssl_bnp.layers import Layers, Tensor

SHARPEST = 0.014  # rad: the spread of the directions of bins that weigh one
_BLUNTEST = 0.005  # the least precision, against that of the sharpest bins
_TRAITS = 13
_RISE = slice(24, 26)  # the features that place a bin in elevation


def bin_traits(net: Layers, features: Tensor) -> Tensor:
    """Shape (..., bins, traits). Between the first two and the last three, they mean what training made of them.

    All lie from 0 to 1 but the last two: the bin's place in elevation, times the trait before them.
    """
    hidden = net.hidden("bins.second", net.hidden("bins.first", features, 40), 28)
    traits = net.sigmoid(net.linear("bins.traits", hidden, _TRAITS) - 2)
    return net.join([traits, traits[..., -1:] * features[..., _RISE]])


def trust(traits: Tensor) -> Tensor:
    """The probability that a bin points at a talker."""
    return traits[..., 0]


def precision(traits: Tensor) -> Tensor:
    """One over the variance of its direction if it does, in units of `SHARPEST`."""
    return traits[..., 1] + _BLUNTEST


def weight(traits: Tensor) -> Tensor:
    return trust(traits) * precision(traits)
