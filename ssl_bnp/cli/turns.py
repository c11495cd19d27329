"""Who spoke from where and when: a stream of results as turns, and totals for each talker."""

import cmath
import math
from dataclasses import dataclass

from ssl_bnp.angles import wrap
from ssl_bnp.frontend.stft import STEP_SECONDS
from ssl_bnp.results import Result, Speaker

PAUSE = 0.6  # s of silence that end a turn
LONGEST_TURN = 30.0  # s; a longer one is split, so that it does not hold up the turns behind it
MOVE = math.radians(20)  # from a turn's direction, which starts the next


@dataclass
class Speech:
    """The sum of one talker's reports, over a turn or a whole recording."""

    talker: int
    start: float
    end: float = 0.0
    seconds: float = 0.0  # of speech, without the pauses
    _bearing: complex = 0j
    _confidence: float = 0.0
    _elevation: float = 0.0
    _elevation_seconds: float = 0.0

    def add(self, speaker: Speaker, time: float, seconds: float) -> None:
        self.end = time
        self.seconds += seconds
        self._bearing += cmath.rect(seconds, speaker.azimuth)
        self._confidence += seconds * speaker.confidence
        if not math.isnan(speaker.elevation):
            self._elevation += seconds * speaker.elevation
            self._elevation_seconds += seconds

    @property
    def azimuth(self) -> float:
        return cmath.phase(self._bearing)

    @property
    def moved(self) -> bool:
        """Whether the directions are spread too widely for their mean to say much."""
        return abs(self._bearing) < math.cos(MOVE / 2) * self.seconds

    @property
    def elevation(self) -> float:
        return self._elevation / self._elevation_seconds if self._elevation_seconds else math.nan

    @property
    def confidence(self) -> float:
        return self._confidence / self.seconds


class Turns:
    """Keeps only the unfinished turns, and one total for each talker."""

    def __init__(self) -> None:
        self.totals: dict[int, Speech] = {}
        self.time = 0.0
        self.had_fault = False  # so that people may have spoken without a turn
        self._open: dict[int, Speech] = {}
        self._waiting: list[Speech] = []  # in order of their start

    def add(self, result: Result) -> list[Speech]:
        """The turns that start with `result`."""
        # Sample rates differ a little in their step; anything longer is a gap.
        elapsed = result.time - self.time
        seconds = elapsed if 0 < elapsed < 1.5 * STEP_SECONDS else STEP_SECONDS
        self.time = result.time
        self.had_fault |= bool(result.fault)
        self._open = {
            talker: turn
            for talker, turn in self._open.items()
            if 0 <= self.time - turn.end <= PAUSE and self.time - turn.start <= LONGEST_TURN
        }
        started = []
        for speaker in result.speakers[: result.count]:
            turn, start = self._open.get(speaker.id), max(0.0, self.time - seconds)
            if turn is None or abs(wrap(speaker.azimuth - turn.azimuth)) > MOVE:
                turn = self._open[speaker.id] = Speech(speaker.id, start)
                started.append(turn)
            turn.add(speaker, self.time, seconds)
            self.totals.setdefault(speaker.id, Speech(speaker.id, start)).add(speaker, self.time, seconds)
        self._waiting += started
        return started

    def take_finished(self, *, at_end: bool = False) -> list[Speech]:
        """The turns that are over, up to the first that is not."""
        finished = []
        while self._waiting and (at_end or self._open.get(self._waiting[0].talker) is not self._waiting[0]):
            finished.append(self._waiting.pop(0))
        return finished
