"""Lasting ids for the candidates of a stream."""

from dataclasses import replace

from ssl_bnp.angles import wrap
from ssl_bnp.evidence import Evidence
from ssl_bnp.results import Speaker


class Tracker:
    def __init__(self, min_confidence: float, hold_time: float, first_id: int) -> None:
        self._min_confidence, self._hold_time, self.next_id = min_confidence, hold_time, first_id
        self._tracks: dict[int, Speaker] = {}

    def clear(self) -> None:
        self._tracks = {}

    def update(self, time: float, evidence: Evidence | None) -> tuple[Speaker, ...]:
        held = [s for s in self._tracks.values() if time - s.last_spoke <= self._hold_time]
        self._tracks = {s.id: replace(s, speaking=time - s.last_spoke < 0.3) for s in held}
        for c in evidence.candidates if evidence else ():
            if c.confidence >= self._min_confidence:
                number = next((s.id for s in held if abs(wrap(s.azimuth - c.azimuth)) < 0.25), self.next_id)
                self.next_id = max(self.next_id, number + 1)
                self._tracks[number] = Speaker(
                    number, True, c.azimuth, c.azimuth_std, c.elevation, c.elevation_std, c.confidence, time
                )
        return tuple(sorted(self._tracks.values(), key=lambda s: (not s.speaking, -s.confidence)))
