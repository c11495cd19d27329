"""What the library returns. Angles are radians in the array's frame; times are seconds of audio."""

import math
from dataclasses import dataclass, field

from ssl_bnp.evidence import Observations


@dataclass(frozen=True)
class Speaker:
    """One talker, with the fields of the `Speaker` message."""

    id: int
    speaking: bool
    azimuth: float  # counter-clockwise from +x, in [-pi, pi)
    azimuth_std: float
    elevation: float  # up from the xy-plane; NaN where the method or the geometry cannot tell
    elevation_std: float
    confidence: float
    last_spoke: float

    @property
    def direction(self) -> tuple[float, float, float]:
        """Unit vector toward the talker; level where the elevation is unknown."""
        elevation = 0.0 if math.isnan(self.elevation) else self.elevation
        level = math.cos(elevation)
        return level * math.cos(self.azimuth), level * math.sin(self.azimuth), math.sin(elevation)


@dataclass(frozen=True)
class Result:
    """The talkers known at one moment: those speaking first, then by strength."""

    time: float  # of the end of the newest audio used, gaps included
    speakers: tuple[Speaker, ...]
    dropped_channels: tuple[int, ...] = ()  # device channels left out as dead, stuck, hissing or copied
    observations: Observations | None = field(default=None, repr=False, compare=False)  # the newest bins
    inverted_channels: tuple[int, ...] = ()  # device channels whose polarity was found reversed, and mended
    fault: str = ""  # why nobody can be reported, if the array is miswired or wrongly described

    @property
    def count(self) -> int:
        """How many speak now."""
        return sum(speaker.speaking for speaker in self.speakers)
