"""The learned weight of a bin, from its features."""

from ssl_bnp.networks.features import PLACE
from ssl_bnp.networks.layers import Layers, Tensor

SHARPEST = 0.014  # rad: the spread of the directions of bins that weigh one
_BLUNTEST = 0.005  # the least precision, against that of the sharpest bins
TRAITS = 14


def bin_traits(net: Layers, features: Tensor) -> Tensor:
    """Shape (..., bins, TRAITS + 2). The first three have the meanings below, and the rest what training made of them.

    They lie from 0 to 1. The two at the end are the level and upward parts of the direction, times the last trait.
    """
    hidden = net.relu(net.dense("bins.second", net.relu(net.linear("bins.first", features, 32)), 32))
    traits = net.sigmoid(net.linear("bins.traits", hidden, TRAITS, start=-1))
    return net.join([traits, traits[..., -1:] * features[..., PLACE]])


def talker_probability(traits: Tensor) -> Tensor:
    """That a bin points at a talker."""
    return traits[..., 0]


def precision(traits: Tensor) -> Tensor:
    """One over the variance of its direction if it does, in units of `SHARPEST`."""
    return traits[..., 1] + _BLUNTEST


def noise_probability(traits: Tensor) -> Tensor:
    """That it points at a sound that is not speech."""
    return traits[..., 2]


def weight(traits: Tensor) -> Tensor:
    return talker_probability(traits) * precision(traits)
