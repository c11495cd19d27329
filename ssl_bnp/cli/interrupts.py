"""What SIGTERM, a closed terminal and Ctrl-C do to a command."""

import signal
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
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


def until_ctrl_c(items: Iterator[_Item], *others: int) -> Generator[_Item, None, None]:
    """Ctrl-C ends `items` as if there were no more. The work on an item is finished, unless a second one comes.

    `others` are signals that do the same.
    """
    waiting = pressed = False

    def stop(number: int, frame: object) -> None:
        nonlocal pressed
        if waiting or pressed:
            raise KeyboardInterrupt
        pressed = True

    with ExitStack() as stack, suppress(KeyboardInterrupt, StopIteration):
        for number in (signal.SIGINT, *others):
            stack.enter_context(handling(number, stop))
        while True:
            waiting = True
            if pressed:
                return
            item = next(items)
            waiting = False
            yield item
