"""The samples of one file or pipe: through libsndfile, or as plain PCM where that would misread them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Protocol

import numpy as np
import soundfile

from ssl_bnp.errors import InputError
from ssl_bnp.io.byte_sources import ByteSource
from ssl_bnp.io.containers import advice_if_unreadable, check_headerless, reordered_channel_counts
from ssl_bnp.io.sample_formats import RawFormat
from ssl_bnp.io.wav_header import read_wav_header

_LONGEST_TAG = 16384  # bytes after the end that a header gives; more are audio that it does not count
_LONGEST_TRAILER = 2**24  # bytes of chunks after the audio on a pipe
_UNKNOWN_LENGTH = 2**60  # libsndfile gives more for a file that does not say


class SoundStream(Protocol):
    source: ByteSource
    sample_rate: int
    channels: int
    samples: int | None  # None where it is not known ahead

    def read(self, size: int) -> np.ndarray:
        """Float32 of shape (size, channels), or fewer at the end."""


def open_stream(path: str, raw: RawFormat | None, stack: ExitStack) -> SoundStream:
    """The file `path`, or standard input, open for as long as `stack` is."""
    source = ByteSource(path, stack)
    if not source.peek(0, 1):
        raise InputError(f"{source.name} is empty")
    if raw:
        check_headerless(source)
        return _PcmStream(source, raw)
    if wav := read_wav_header(source):
        # A recorder that was killed has written no length, or only an early one.
        size = None if (source.size or 0) > wav.file_size + _LONGEST_TAG else wav.data_size
        # libsndfile also misreads RF64 on a pipe, and 24 bits in 4 bytes.
        if size is None or source.is_pipe or wav.format.sample_format.is_padded:
            trailer = min(max(wav.file_size - wav.data_start - (size or 0), 0), _LONGEST_TRAILER)
            return _PcmStream(source, wav.format, wav.data_start, size, trailer)
    return _DecodedStream(source, stack)


class _PcmStream:
    """`size` bytes from `start`, or all that there are. A `trailer` of other bytes may follow them."""

    def __init__(
        self, source: ByteSource, raw: RawFormat, start: int = 0, size: int | None = None, trailer: int = 0
    ) -> None:
        self.source, self.sample_rate, self.channels = source, raw.sample_rate, raw.channels
        self._format, self._frame_bytes = raw.sample_format, raw.sample_format.width * raw.channels
        self._left, self._trailer = size, trailer
        self.samples: int | None = None
        if source.size is not None:
            self.samples = min(source.size - start, size or source.size) // self._frame_bytes
        source.read(start)

    def read(self, size: int) -> np.ndarray:
        count = size * self._frame_bytes
        if self._left is not None:
            if not self._left:
                self._check_end()
            count = min(count, self._left)
            self._left -= count
        data = self.source.read(count)
        data = data[: len(data) - len(data) % self._frame_bytes]
        if self._format.is_padded and data[0 if self._format.big_endian else 3 :: 4].strip(b"\0\xff"):
            raise InputError(f"{self.source.name} says 24 bits in 4 bytes, but its samples fill all 4")
        with np.errstate(all="ignore"):  # the localizer refuses what is not finite
            return self._format.decode(data).astype(np.float32).reshape(-1, self.channels)

    def _check_end(self) -> None:
        """arecord's pipe goes on after the 2 GiB that its header gives."""
        if self.source.peek(self._trailer + _LONGEST_TAG, 1):
            raise InputError(
                f"{self.source.name} goes on past the length in its WAV header; send PCM without one "
                "(arecord -t raw), and give the raw option"
            )


class _DecodedStream:
    def __init__(self, source: ByteSource, stack: ExitStack) -> None:
        self.source, self._position = source, 0
        advice, reordered = advice_if_unreadable(source), reordered_channel_counts(source)
        opened = stack.enter_context(ExitStack())  # closed last, when no thread is in libsndfile
        self._thread = stack.enter_context(ThreadPoolExecutor(1)) if source.is_pipe else None
        try:
            # libsndfile closes the descriptor, also if it cannot read it.
            self._file = opened.enter_context(self._call(_Unseekable, source.hand_over(stack)))
        except RuntimeError as error:
            formats = "WAV or OGG" if source.is_pipe else "WAV, FLAC or OGG"
            raise InputError(f"cannot read {source.name} as {formats} ({sound_error(error)}); {advice}") from error
        self.sample_rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        is_known = not source.is_pipe and self._file.frames < _UNKNOWN_LENGTH
        self.samples: int | None = self._file.frames if is_known else None
        if source.is_pipe and self._file.format == "RF64":
            raise InputError(f"{source.name} is RF64 but not plain PCM, which can be read only from a file")
        if self.channels in reordered:
            raise InputError(
                f"{source.name} holds {self.channels} channels as surround sound, which changes their order and "
                "can leave one only its bass; use the WAV or FLAC original, or convert it back with the program "
                "that made it and run `ssl-bnp check` on that"
            )

    def read(self, size: int) -> np.ndarray:
        try:
            block: np.ndarray = self._call(self._file.read, size, "float32", True)
        except RuntimeError as error:
            seconds = self._position / self.sample_rate
            raise InputError(
                f"{self.source.name} is damaged or cut off after {seconds:.1f} s: {sound_error(error)}"
            ) from error
        self._position += len(block)
        return block

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """libsndfile waits for a pipe through every signal, so it does so on a thread of its own."""
        return self._thread.submit(function, *arguments).result() if self._thread else function(*arguments)


def sound_error(error: RuntimeError) -> str:
    """libsndfile's reason. Before 0.11, soundfile has no error type that holds it."""
    return str(error).rpartition(": ")[2].rstrip(".")


class _Unseekable(soundfile.SoundFile):
    """Otherwise soundfile seeks after each read, which is slow in FLAC and fails where it has no length."""

    def seekable(self) -> bool:
        return False
