"""Which publisher's stream to follow where several share the audio topic, and with which array. Needs no ROS."""

import math
from collections.abc import Callable

from ssl_bnp.io.frames import TAKEOVER, stream_identity
from ssl_bnp.io.pcm import Frame

ANNOUNCEMENTS_KEPT = 16


class SourceChoice:
    """Stays with a stream for as long as it goes on. A lone publisher's next stream is followed at once."""

    def __init__(self, count_publishers: Callable[[], int]) -> None:
        self._count_publishers = count_publishers
        self._followed: Frame | None = None
        self._heard = -math.inf
        self._announced: dict[int | None, str] = {}  # by stream, oldest first

    def follows(self, frame: Frame, arrival: float) -> bool:
        """Whether `frame`, which came at `arrival` seconds, is to be localized."""
        is_other = self._followed is not None and stream_identity(frame) != stream_identity(self._followed)
        if is_other and arrival - self._heard < TAKEOVER and self._count_publishers() > 1:
            return False
        self._followed, self._heard = frame, arrival
        return True

    def announce(self, stream_id: int | None, array_text: str) -> None:
        self._announced.pop(stream_id, None)
        self._announced[stream_id] = array_text
        if len(self._announced) > ANNOUNCEMENTS_KEPT:
            followed = self._followed.stream_id if self._followed else None
            del self._announced[next(each for each in self._announced if each != followed)]

    @property
    def array_text(self) -> str | None:
        """What was announced for the stream that is followed, or else last."""
        own = self._announced.get(self._followed.stream_id) if self._followed else None
        return own or next(reversed(self._announced.values()), None)
