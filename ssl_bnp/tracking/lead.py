"""Who leads among those who speak, with hysteresis."""

from ssl_bnp.tracking.track import Track

DOMINANCE = 3.0  # times the leader's strength,
TAKEOVER_TIME = 1.5  # for so many seconds, displaces them


class Lead:
    def __init__(self) -> None:
        self._leader: Track | None = None
        self._unchallenged_at = 0.0

    def order(self, tracks: list[Track], time: float) -> list[Track]:
        """The leader, the others who speak, and the silent; each group by strength."""
        ranked = sorted(tracks, key=lambda track: (not track.speaking, -track.strength))
        leader = self._leader
        if leader is None or not leader.speaking or time - self._unchallenged_at > TAKEOVER_TIME:
            self._leader, self._unchallenged_at = ranked[0] if ranked and ranked[0].speaking else None, time
            return ranked
        if ranked[0].strength <= DOMINANCE * leader.strength:
            self._unchallenged_at = time
        if ranked[0] is not leader:
            ranked.remove(leader)
            ranked.insert(0, leader)
        return ranked
