"""Faults of single channels, found at a cost that a running node can pay. Needs no ROS."""

from collections.abc import Sequence

import numpy as np

from ssl_bnp.diagnosis import levels
from ssl_bnp.io.pcm import Frame
from ssl_bnp.results import Result

FULL_SCALE = 0.999
EXCERPT = 4096  # samples


class ChannelWatch:
    """Gathers what the front end has found, and adds what it does not look for.

    That is clipping, in every frame; and in an excerpt, since they last, a pair of copies and a muted device.
    """

    def __init__(self, channels: Sequence[int]) -> None:
        self._channels = np.array(channels)
        self._clipped: set[int] = set()
        self._dropped: set[int] = set()
        self._inverted: set[int] = set()
        self._excerpt: list[np.ndarray] = []
        self._samples = 0

    def add(self, frame: Frame, results: Sequence[Result]) -> None:
        """`results` are those that `frame` completed."""
        if not -FULL_SCALE < frame.samples.min() <= frame.samples.max() < FULL_SCALE:
            peaks = np.abs(frame.samples[:, self._channels]).max(axis=0)
            self._clipped.update(self._channels[peaks >= FULL_SCALE].tolist())
        for result in results:
            self._dropped.update(result.dropped_channels)
            self._inverted.update(result.inverted_channels)
        if self._samples < EXCERPT:
            self._excerpt.append(frame.samples[:EXCERPT].T[self._channels])
            self._samples += len(frame.samples)

    def take_faults(self) -> dict[str, list[int]]:
        """The device channels with each fault since the last call."""
        faults = {"clipped": self._clipped, "dead": self._dropped, "duplicated": set(), "inverted": self._inverted}
        self._clipped, self._dropped, self._inverted = set(), set(), set()
        if self._samples >= EXCERPT:
            signals = np.hstack(self._excerpt)
            self._excerpt, self._samples = [], 0
            faults["dead"].update(self._channels[levels.dead(signals)].tolist())
            faults["duplicated"].update(self._channels[np.array(levels.duplicated(signals), int).ravel()].tolist())
        return {fault: sorted(channels) for fault, channels in faults.items()}
