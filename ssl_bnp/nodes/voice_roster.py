"""What the voices nodes of one robot know of each other. Needs no ROS.

Readers of REP 155 take each `tracked` list as complete, so only the eldest node publishes it, with everybody's voices.
"""

from collections.abc import Sequence
from typing import NamedTuple

STALE = 2.0  # s without word, after which a node or its speakers are gone
PATIENCE = 10.0  # s that a new node waits for word from one that ROS lists, which may have been killed


class _Member(NamedTuple):
    prefix: str
    voices: Sequence[str]
    heard: float


class VoiceRoster:
    """A node is known by when it was `born`, in nanoseconds. `now` is in seconds, on any steady clock."""

    def __init__(self, born: int, prefix: str, now: float) -> None:
        self.born, self.prefix = born, prefix
        self.is_settled = False  # whether the others have had time to make themselves known
        self._started = now
        self._others: dict[int, _Member] = {}

    def hear(self, born: int, prefix: str, voices: Sequence[str], now: float) -> None:
        if born != self.born:
            self._others[born] = _Member(prefix, voices, now)
        while any(each < self.born and other.prefix == self.prefix for each, other in self._others.items()):
            self.prefix += "x"

    def settle(self, nodes: int, now: float) -> None:
        """ROS lists so many voices `nodes`, this one included."""
        self.is_settled |= now - self._started > (STALE if len(self._others) + 1 >= nodes else PATIENCE)

    def tracked(self, own: Sequence[str], now: float) -> list[str] | None:
        """Everybody's voices, or None if another node is to publish them."""
        self._others = {born: other for born, other in self._others.items() if now - other.heard <= STALE}
        if not self.is_settled or any(born < self.born for born in self._others):
            return None
        # A younger node that still has this one's prefix has not heard of it yet, and is about to change.
        others = (other for other in self._others.values() if other.prefix != self.prefix)
        return [*own, *(voice for other in others for voice in other.voices)]
