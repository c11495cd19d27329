"""What `locate` and `listen` make of the library's turns: their order, and a total for each talker."""

import cmath
import math
from dataclasses import dataclass

from ssl_bnp.results import Result, Turn

MOVED = math.radians(10)  # the spread of directions from which their mean says little


@dataclass
class Total:
    """One talker's turns, each weighed by its length."""

    seconds: float = 0.0
    _bearing: complex = 0j
    _elevation: float = 0.0
    _elevation_seconds: float = 0.0

    def add(self, turn: Turn) -> None:
        seconds = turn.end - turn.start
        self.seconds += seconds
        self._bearing += cmath.rect(seconds * math.exp(-(turn.azimuth_spread**2) / 2), turn.azimuth)
        if not math.isnan(turn.elevation):
            self._elevation += seconds * turn.elevation
            self._elevation_seconds += seconds

    @property
    def azimuth(self) -> float:
        return cmath.phase(self._bearing)

    @property
    def moved(self) -> bool:
        return abs(self._bearing) < math.cos(MOVED) * self.seconds

    @property
    def elevation(self) -> float:
        return self._elevation / self._elevation_seconds if self._elevation_seconds else math.nan


class Totals:
    def __init__(self) -> None:
        self.talkers: dict[int, Total] = {}
        self.time = 0.0
        self.had_fault = False  # so that people may have spoken without a turn

    def add(self, result: Result) -> None:
        self.time = result.time
        self.had_fault |= bool(result.fault)
        for turn in result.turns_ended:
            self.talkers.setdefault(turn.id, Total()).add(turn)


class TurnOrder:
    """Puts turns in order of their start: one that has ended waits for those that began before it."""

    def __init__(self) -> None:
        self._open: dict[int, float] = {}  # each talker's start
        self._waiting: list[Turn] = []

    def add(self, result: Result) -> list[Turn]:
        """The turns whose place in the order is now certain."""
        for turn in result.turns_ended:
            self._open.pop(turn.id, None)
        self._open |= {turn.id: turn.start for turn in result.turns_begun}
        if not result.turns_ended:
            return []
        turns = sorted([*self._waiting, *result.turns_ended], key=lambda turn: turn.start)
        first_open = min(self._open.values(), default=math.inf)
        self._waiting = [turn for turn in turns if turn.start > first_open]
        return turns[: len(turns) - len(self._waiting)]
