"""Faults of channels that `locate` and `listen` mention as they go."""

from collections.abc import Callable

import numpy as np

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.cli import reports
from ssl_bnp.diagnosis import levels
from ssl_bnp.frontend.health import is_faint
from ssl_bnp.results import Result

_EXCERPT = 4096  # samples in which copies are sought


class ChannelNotes:
    """Hands `note` a line for each fault, once."""

    def __init__(self, array: MicArray, note: Callable[[str], None]) -> None:
        self._channels, self._note = list(array.channels), note
        self._excerpt = np.zeros((0, len(self._channels)), np.float32)
        self._judged = False
        self._dropped: set[int] = set()

    def hear(self, block: np.ndarray) -> None:
        """Looks for copies in the first sound. `block` is one that the localizer has accepted."""
        if self._judged:
            return
        self._excerpt = np.vstack([self._excerpt, block[:, self._channels]])
        while len(self._excerpt) >= _EXCERPT and is_faint(self._excerpt[: _EXCERPT // 4].T):
            self._excerpt = self._excerpt[_EXCERPT // 4 :]
        self._judged = len(self._excerpt) >= _EXCERPT
        if self._judged and (pairs := levels.duplicated(self._excerpt[:_EXCERPT].T)):
            alike = reports.channel_list({self._channels[row] for pair in pairs for row in pair})
            self._say(f"{alike} hold copies of each other, which gives wrong directions")

    def add(self, result: Result) -> None:
        if not self._dropped.issuperset(result.dropped_channels):
            self._dropped.update(result.dropped_channels)
            dropped = reports.channel_list(result.dropped_channels)
            self._say(f"at {reports.clock(result.time)}, left out {dropped} as dead, hissing, stuck or copied")

    def _say(self, finding: str) -> None:
        self._note(f"{finding}; `ssl-bnp check` says more")
