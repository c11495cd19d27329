"""What SIGTERM, a closed terminal and Ctrl-C do to a command."""

import signal
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

_Item = TypeVar("_Item")


@contextmanager
def handling(number: int, handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that the caller has us ignore, as nohup does, stays ignored."""
    earlier = signal.getsignal(number)
    if earlier != signal.SIG_IGN:
        signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, earlier)


@contextmanager
def orderly_termination() -> Iterator[None]:
    """Being told to end unwinds the stack, which removes the drafts of outputs."""

    def leave(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice, which would cut the clean-up short
        raise SystemExit(128 + number)

    with handling(signal.SIGTERM, leave), handling(signal.SIGHUP, leave):
        yield


def until_ctrl_c(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """Ctrl-C ends `items` as if there were no more. The work on an item is finished, unless a second one comes."""
    waiting = pressed = False

    def stop(number: int, frame: object) -> None:
        nonlocal pressed
        if waiting or pressed:
            raise KeyboardInterrupt
        pressed = True

    with handling(signal.SIGINT, stop), suppress(KeyboardInterrupt, StopIteration):
        while True:
            waiting = True
            if pressed:
                return
            item = next(items)
            waiting = False
            yield item
