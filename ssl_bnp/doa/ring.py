"""Recognises a level, uniform ring of microphones."""

import math
from dataclasses import dataclass

import numpy as np

from ssl_bnp.angles import wrap

TOLERANCE = 0.06  # how far a microphone may lie from its ideal place, over the radius


@dataclass(frozen=True)
class Ring:
    """A ring about its own centre."""

    radius: float
    offsets: np.ndarray  # each microphone from the centre, as x + jy, in channel order
    rim: np.ndarray  # the microphones on the ring, counter-clockwise; any other is at the centre


def find_ring(microphones: np.ndarray) -> Ring | None:
    """The ring that `microphones` (mics, 3) form, with at most one at its centre; otherwise None."""
    centred = microphones - microphones.mean(axis=0)
    offsets = centred[:, 0] + 1j * centred[:, 1]
    outer = np.abs(offsets) > np.abs(offsets).max() / 2
    rim = np.flatnonzero(outer)
    if len(rim) < max(3, len(microphones) - 1):
        return None
    rim = rim[np.argsort(wrap(np.angle(offsets[rim])))]
    ideal = np.zeros(len(offsets), complex)
    ideal[rim] = np.exp(1j * math.tau * np.arange(len(rim)) / len(rim))
    pose = np.vdot(ideal, offsets) / len(rim)  # the radius and the rotation that fit best
    if np.hypot(np.abs(offsets - pose * ideal), centred[:, 2]).max() > TOLERANCE * abs(pose):
        return None
    return Ring(float(abs(pose)), offsets, rim)
