"""What the library returns. Angles are radians in the array's frame; times are seconds of audio."""

import math
from dataclasses import dataclass, field

from ssl_bnp.angles import unit_vector
from ssl_bnp.evidence import Observations
from ssl_bnp.separation.voice import Voice


@dataclass(frozen=True)
class Speaker:
    """One talker, with the fields of the `Speaker` message and their distance."""

    id: int
    speaking: bool
    azimuth: float  # counter-clockwise from +x, in [-pi, pi)
    azimuth_std: float
    elevation: float  # up from the xy-plane; NaN where the method or the geometry cannot tell
    elevation_std: float
    confidence: float
    last_spoke: float
    distance: float = math.nan  # metres along the floor; NaN until the array's motion has shown it
    distance_std: float = math.nan

    @property
    def direction(self) -> tuple[float, float, float]:
        """Unit vector toward the talker; level where the elevation is unknown."""
        return unit_vector(self.azimuth, 0.0 if math.isnan(self.elevation) else self.elevation)


@dataclass(frozen=True)
class Turn:
    """One talker's speech, up to a pause. A talker's `id` and its `start` identify it."""

    speaker: Speaker  # who, and where they are at the time of the result that tells of the turn
    start: float  # of the speech itself, which is before the detector noticed it
    end: float  # likewise; NaN in a turn that has just begun
    azimuth: float  # the mean over the turn, in the array's frame as it lay at each moment
    azimuth_spread: float  # the circular deviation about that mean: wide if the talker or the array moved
    elevation: float  # the mean
    confidence: float  # the mean

    @property
    def id(self) -> int:
        """The talker's."""
        return self.speaker.id


@dataclass(frozen=True)
class Result:
    """The talkers known at one moment: the leader, the others who speak, then the silent."""

    time: float  # of the end of the newest audio used, gaps included
    speakers: tuple[Speaker, ...]
    dropped_channels: tuple[int, ...] = ()  # device channels left out as dead, stuck, hissing or copied
    observations: Observations | None = field(default=None, repr=False, compare=False)  # the newest bins
    inverted_channels: tuple[int, ...] = ()  # device channels whose polarity was found reversed, and mended
    fault: str = ""  # why nobody can be reported, if the array is miswired or wrongly described
    turns_begun: tuple[Turn, ...] = ()  # each turn is told once here,
    turns_ended: tuple[Turn, ...] = ()  # and once here, in a later result
    voices: tuple[Voice, ...] = field(default=(), compare=False)  # the next pieces of sound, if they were asked for

    @property
    def count(self) -> int:
        """How many speak now."""
        return sum(speaker.speaking for speaker in self.speakers)
