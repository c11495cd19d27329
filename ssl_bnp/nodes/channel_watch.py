"""Faults of single channels, found at a cost that a running node can pay. Needs no ROS."""

from collections.abc import Iterable, Sequence

import numpy as np

from ssl_bnp.diagnosis import levels
from ssl_bnp.io.pcm import Frame

FULL_SCALE = 0.999
EXCERPT = 4096  # samples


class ChannelWatch:
    """Sees every frame for clipping. Dead and duplicated channels last, so an excerpt shows them."""

    def __init__(self, channels: Sequence[int]) -> None:
        self._channels = np.array(channels)
        self._clipped: set[int] = set()
        self._dropped: set[int] = set()
        self._excerpt: list[np.ndarray] = []
        self._samples = 0

    def add(self, frame: Frame, dropped: Iterable[int]) -> None:
        """`dropped` are the device channels that localization has left out."""
        if not -FULL_SCALE < frame.samples.min() <= frame.samples.max() < FULL_SCALE:
            peaks = np.abs(frame.samples[:, self._channels]).max(axis=0)
            self._clipped.update(self._channels[peaks >= FULL_SCALE].tolist())
        self._dropped.update(dropped)
        if self._samples < EXCERPT:
            self._excerpt.append(frame.samples[:EXCERPT].T[self._channels])
            self._samples += len(frame.samples)

    def take_faults(self) -> dict[str, list[int]]:
        """The device channels with each fault since the last call."""
        faults = {"clipped": self._clipped, "dead": self._dropped, "duplicated": set()}
        self._clipped, self._dropped = set(), set()
        if self._samples >= EXCERPT:
            signals = np.hstack(self._excerpt)
            self._excerpt, self._samples = [], 0
            faults["dead"].update(self._channels[levels.dead(signals)].tolist())
            faults["duplicated"].update(self._channels[np.array(levels.duplicated(signals), int).ravel()].tolist())
        return {fault: sorted(channels) for fault, channels in faults.items()}
