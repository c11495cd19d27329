"""On a recording, somebody who listens for long is still one talker.

The tracker forgets a silent talker, since on a robot they may be anywhere by then. Their seat is remembered here, and
a new track takes the number of the empty seat with the highest

    log(seconds spoken from it, up to FAMILIAR) - (arc / SCATTER)^2 / 2,   among those within REACH

Holding the track for longer would not do: its gate widens until it takes in the neighbours.
"""

import math
from dataclasses import dataclass, replace

from ssl_bnp.angles import arc, direction_angles
from ssl_bnp.io.transforms import Transform
from ssl_bnp.results import Result, Speaker, Turn

REACH = math.radians(18)  # of arc: leaning in a chair, and the error of a first word
SCATTER = math.radians(6)
FAMILIAR = 10.0  # s; a seat that has said less may be an echo's
STAYED = 0.3  # m that the array may travel before a bearing without a distance is lost


@dataclass
class _Seat:
    speaker: Speaker  # as last listed, with the track's id
    pose: Transform  # the array's, then
    seconds: float = 0.0

    def arc_to(self, speaker: Speaker, pose: Transform) -> float:
        then, sitter = pose.inverse() @ self.pose, self.speaker
        if not math.isnan(sitter.distance):
            x, y, z = sitter.direction
            reach = sitter.distance / max(math.hypot(*self.pose.rotate((x, y, z))[:2]), 0.1)
            azimuth, elevation = direction_angles(*then.apply((reach * x, reach * y, reach * z)))
        elif math.hypot(*then.position) <= STAYED:
            azimuth, elevation = direction_angles(*then.rotate(sitter.direction))
        else:
            return math.inf
        lower = 0.0 if math.isnan(speaker.elevation) else min(abs(elevation), abs(speaker.elevation))
        return arc(speaker.azimuth - azimuth, math.cos(lower))


class Seats:
    """Numbers the talkers from 1. Those are the tracker's own ids, until somebody returns to a seat."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # by the id of a track
        self._seats: dict[int, _Seat] = {}  # by number
        self._count = 0

    def forget(self) -> None:
        """Whoever comes next is new."""
        self._seats.clear()

    def renumber(self, result: Result, pose: Transform | None) -> Result:
        """`pose` is the array's in the fixed frame, if it has one."""
        if result.fault:
            self.forget()  # their directions were wrong
        pose = pose or Transform()
        for speaker in result.speakers:
            if speaker.id not in self._numbers:
                self._numbers[speaker.id] = self._number_for(speaker, result, pose)
            seat = self._seats.setdefault(self._numbers[speaker.id], _Seat(speaker, pose))
            seat.speaker, seat.pose = speaker, pose
        for turn in result.turns_ended:
            if self._numbers[turn.id] in self._seats:
                self._seats[self._numbers[turn.id]].seconds += turn.end - turn.start
        if self._count == len(self._numbers):
            return result
        return replace(
            result,
            speakers=tuple(map(self._speaker, result.speakers)),
            turns_begun=tuple(map(self._turn, result.turns_begun)),
            turns_ended=tuple(map(self._turn, result.turns_ended)),
            voices=tuple(replace(voice, id=self._numbers[voice.id]) for voice in result.voices),
        )

    def _number_for(self, newcomer: Speaker, result: Result, pose: Transform) -> int:
        listed = {speaker.id for speaker in result.speakers}
        scores = {
            number: math.log(min(seat.seconds + 0.1, FAMILIAR)) - (miss / SCATTER) ** 2 / 2
            for number, seat in self._seats.items()
            if seat.speaker.id not in listed and (miss := seat.arc_to(newcomer, pose)) <= REACH
        }
        self._count += not scores
        return max(scores, key=scores.__getitem__, default=self._count)

    def _speaker(self, speaker: Speaker) -> Speaker:
        return replace(speaker, id=self._numbers[speaker.id])

    def _turn(self, turn: Turn) -> Turn:
        return replace(turn, speaker=self._speaker(turn.speaker))
