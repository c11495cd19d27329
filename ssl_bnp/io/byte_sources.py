"""The bytes of a file or a pipe, whose start can be looked at before it is read."""

import io
import os
import socket
import sys
import threading
from contextlib import ExitStack, suppress

from ssl_bnp.errors import InputError
from ssl_bnp.files.paths import user_path

STANDARD_INPUT = "-"
_PIECE = 2**20  # bytes


class ByteSource:
    """The file `path`, or standard input, open for as long as `stack` is. Signals interrupt its waits."""

    def __init__(self, path: str, stack: ExitStack) -> None:
        self.name = "standard input" if path == STANDARD_INPUT else path
        try:
            file = sys.stdin if path == STANDARD_INPUT else stack.enter_context(io.FileIO(user_path(path)))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if file.isatty():
            raise InputError(f"{self.name} is a terminal; pipe audio into it, as from arecord")
        self.is_pipe = not file.seekable()
        self._descriptor = file.fileno()
        self.size = None if self.is_pipe else os.fstat(self._descriptor).st_size
        self._ahead = bytearray()

    def peek(self, offset: int, count: int) -> bytes:
        """Of what is still to be read. Fewer only at the end."""
        while (missing := offset + count - len(self._ahead)) > 0:
            if not (more := os.read(self._descriptor, min(missing, _PIECE))):
                break
            self._ahead += more
        return bytes(self._ahead[offset : offset + count])

    def read(self, count: int) -> bytes:
        data = self.peek(0, count)
        del self._ahead[:count]
        return data

    def hand_over(self, stack: ExitStack) -> int:
        """A new descriptor with all that is still to be read. That of a pipe ends when `stack` closes."""
        if not self.is_pipe:
            os.lseek(self._descriptor, -len(self._ahead), os.SEEK_CUR)
            return os.dup(self._descriptor)
        inlet, outlet = socket.socketpair()
        stack.enter_context(outlet)
        stack.callback(outlet.shutdown, socket.SHUT_RDWR)
        arguments = bytes(self._ahead), os.dup(self._descriptor), inlet
        threading.Thread(target=_relay, args=arguments, daemon=True).start()
        return os.dup(outlet.fileno())


def _relay(start: bytes, descriptor: int, inlet: socket.socket) -> None:
    with io.FileIO(descriptor) as pipe, inlet, suppress(OSError):  # the reader has had enough
        inlet.sendall(start)
        while data := pipe.read(_PIECE):
            inlet.sendall(data)
