"""Smooth stamps for a sound card, whose crystal drifts from the system's clock. Needs no ROS."""

from collections import deque

from ssl_bnp.io.pcm import SECOND

WINDOW = 2 * SECOND  # holds a block that was delivered promptly
SETTLING = SECOND // 2  # time constant of the correction
MAX_SLEW = 0.05  # so stamps never run backward, unless the clock is set
STEP = SECOND  # an error this large is a clock that was set


class SampleClock:
    """The time of each sample of one stream, in nanoseconds.

    Scheduling only ever makes a block seem later than it was, so the earliest recent observation is the best.
    """

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self._origin: int | None = None  # the time of sample 0
        self._elapsed = 0
        self._candidates: deque[tuple[int, int]] = deque()  # (elapsed, origin), both rising

    def stamp(self, sample: int, observed: int) -> int:
        """The time of `sample`, which seemed to be `observed`."""
        elapsed = sample * SECOND // self._sample_rate
        origin = observed - elapsed
        if self._origin is None or abs(origin - self._origin) > STEP:
            self._origin = origin
            self._candidates.clear()
        while self._candidates and self._candidates[-1][1] >= origin:
            self._candidates.pop()
        self._candidates.append((elapsed, origin))
        while self._candidates[0][0] < elapsed - WINDOW:
            self._candidates.popleft()
        step, self._elapsed = min(elapsed - self._elapsed, SETTLING), elapsed
        slew = (self._candidates[0][1] - self._origin) / SETTLING
        self._origin += round(step * max(-MAX_SLEW, min(slew, MAX_SLEW)))
        return self._origin + elapsed

    def missing(self, sample: int, observed: int) -> int:
        """How many samples an overflow lost, if what would have been `sample` came at `observed`."""
        if self._origin is None:
            return 0
        return max(0, (observed - self._origin) * self._sample_rate // SECOND - sample)
