"""Turns: one talker's speech, up to a pause.

A detector begins late and rings on. So a turn starts at the first faint candidate of the run that led to it, and
ends at the last step that still brought sound of its own.
"""

import cmath
import math
from collections.abc import Sequence

from ssl_bnp.angles import wrap
from ssl_bnp.results import Turn
from ssl_bnp.tracking.odometry import Pose
from ssl_bnp.tracking.track import Track

PAUSE = 0.9  # s after a talker's last sound at which their turn is over
ONSET_DELAY = 0.09  # s from the start of speech to the end of the step that gives its first candidate
LONGEST_ONSET = 1.0  # s; candidates that went unheeded for longer were some other sound
FADED = 0.3  # of a talker's usual strength: a weaker candidate is only the detector's memory


class _OpenTurn:
    def __init__(self, start: float, time: float) -> None:
        self.start, self.end = start, time
        self._steps = self._raised_steps = 0
        self._bearing, self._elevation, self._confidence = 0j, 0.0, 0.0

    def add(self, track: Track) -> None:
        if track.latest.strength >= FADED * track.strength:
            self.end = track.last_spoke
        self._steps += 1
        self._bearing += cmath.rect(1, track.azimuth)
        self._confidence += track.latest.confidence
        if not math.isnan(track.elevation_std):
            self._raised_steps += 1
            self._elevation += track.elevation

    def report(self, track: Track, end: float, time: float, pose: Pose | None) -> Turn:
        agreement = min(max(abs(self._bearing) / self._steps, 1e-9), 1.0)
        return Turn(
            track.speaker(time, pose),
            self.start,
            end,
            wrap(cmath.phase(self._bearing)),
            math.sqrt(2 * math.log(1 / agreement)),
            self._elevation / self._raised_steps if self._raised_steps else math.nan,
            self._confidence / self._steps,
        )


class Turns:
    def __init__(self) -> None:
        self._open: dict[Track, _OpenTurn] = {}

    def extend(self, tracks: Sequence[Track], time: float, pose: Pose | None) -> tuple[Turn, ...]:
        """Take the talkers who were heard in this step, and return the turns that they begin."""
        begun: tuple[Turn, ...] = ()
        for track in tracks:
            if turn := self._open.get(track):
                turn.add(track)
                continue
            start = max(track.onset - ONSET_DELAY, time - LONGEST_ONSET, track.turn_end)
            turn = self._open[track] = _OpenTurn(start, time)
            turn.add(track)
            begun += (turn.report(track, math.nan, time, pose),)
        return begun

    def close(self, time: float, pose: Pose | None, *, everyone: bool = False) -> tuple[Turn, ...]:
        """The turns that are over by `time`, in order of their start."""
        over = [
            track for track, turn in self._open.items() if everyone or (not track.speaking and time - turn.end > PAUSE)
        ]
        if not over:
            return ()
        ended = []
        for track in over:
            turn = self._open.pop(track)
            track.turn_end = turn.end
            ended.append(turn.report(track, turn.end, time, pose))
        return tuple(sorted(ended, key=lambda turn: turn.start))
