"""A queue between two threads that drops its oldest items, so that delay cannot build up. Needs no ROS."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

MAX_BYTES = 2**28

Item = TypeVar("Item")


class Backlog(Generic[Item]):
    """Holds items for `max_delay` seconds, or for ever if that is 0, and never more than `MAX_BYTES`."""

    def __init__(self, max_delay: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.max_delay = max_delay
        self.dropped = 0
        self._clock = clock
        self._items: deque[tuple[Item, float, int]] = deque()
        self._bytes = 0
        self._filled = threading.Condition()

    def put(self, item: Item, size: int) -> None:
        with self._filled:
            self._items.append((item, self._clock(), size))
            self._bytes += size
            self._drop_oldest()
            self._filled.notify()

    def get(self, timeout: float) -> tuple[Item, float] | None:
        """The oldest item and when it was put, or None after `timeout` seconds without one."""
        with self._filled:
            if not self._filled.wait_for(lambda: self._items, timeout):
                return None
            self._drop_oldest()
            return self._pop()

    def _pop(self) -> tuple[Item, float]:
        item, arrival, size = self._items.popleft()
        self._bytes -= size
        return item, arrival

    def _drop_oldest(self) -> None:
        while len(self._items) > 1 and (
            self._bytes > MAX_BYTES or 0 < self.max_delay < self._clock() - self._items[0][1]
        ):
            self._pop()
            self.dropped += 1
