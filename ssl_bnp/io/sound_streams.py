"""One file or pipe through libsndfile, with the flaws that recorders leave in WAV files put right."""

import io
import os
import re
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import soundfile

from ssl_bnp.arrays.geometry import MAX_CHANNELS
from ssl_bnp.errors import InputError
from ssl_bnp.files.paths import user_path
from ssl_bnp.settings import SAMPLE_RATE

STANDARD_INPUT = "-"
_WAV_FORMATS = ("WAV", "WAVEX", "RF64")
_LONGEST_TAG = 16384  # bytes after the audio; more are audio that the header does not count
_UNKNOWN_LENGTH = 2**60  # libsndfile gives more for a file that does not say
_WHOLE_SAMPLES = 24  # bytes that samples of any width fill
_PADDED = "S24"  # in the low three of four bytes, which libsndfile cannot read

# By their names in ALSA, without the byte order.
_SUBTYPES = {
    "U8": "PCM_U8",
    "S8": "PCM_S8",
    "S16": "PCM_16",
    "S24_3": "PCM_24",
    _PADDED: "PCM_32",
    "S32": "PCM_32",
    "FLOAT": "FLOAT",
    "FLOAT64": "DOUBLE",
}


@dataclass(frozen=True)
class RawFormat:
    """What PCM without a header holds."""

    subtype: str  # soundfile's name
    endian: str
    sample_rate: int
    channels: int
    padded: bool = False

    @classmethod
    def parse(cls, text: str) -> "RawFormat":
        """From `FORMAT,RATE,CHANNELS`, with a format of arecord's."""
        parts = re.fullmatch(r"(\w+?)(?:_?([LB])E)? *, *(\d{1,9}) *, *(\d{1,9})", text.strip().upper())
        if not parts or parts[1] not in _SUBTYPES:
            raise InputError(
                f"raw audio needs FORMAT,RATE,CHANNELS such as S16_LE,16000,6, not {text!r}; the formats are "
                "U8, S8, S16_LE, S24_LE, S24_3LE, S32_LE, FLOAT_LE, FLOAT64_LE and their BE forms"
            )
        if not 1 <= int(parts[4]) <= MAX_CHANNELS:
            raise InputError(f"raw audio can have 1 to {MAX_CHANNELS} channels, not {parts[4]}")
        endian = "BIG" if parts[2] == "B" else "LITTLE"
        rate = SAMPLE_RATE.check(int(parts[3]))
        return cls(_SUBTYPES[parts[1]], endian, rate, int(parts[4]), parts[1] == _PADDED)


class SoundStream:
    """The file `path`, or standard input, open for as long as `stack` is."""

    def __init__(self, path: str, raw: RawFormat | None, stack: ExitStack) -> None:
        self.name = "standard input" if path == STANDARD_INPUT else path
        try:
            source = sys.stdin if path == STANDARD_INPUT else stack.enter_context(io.FileIO(user_path(path)))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if source.isatty():
            raise InputError(f"{self.name} is a terminal; pipe audio into it, as from arecord")
        self._descriptor, self._is_pipe, self._position = source.fileno(), not source.seekable(), 0
        self._head: soundfile.SoundFile | None = None
        if not self._is_pipe:
            self._check_start(os.pread(self._descriptor, 4, 0), raw)
        elif raw:
            # A pipe's start cannot be read twice, so its samples are kept.
            start = _read_bytes(self._descriptor, _WHOLE_SAMPLES * raw.channels)
            self._check_start(start, raw)
            self._head = stack.enter_context(self._open(io.BytesIO(start), raw))
        # libsndfile closes a descriptor that it cannot read, whatever it is told, so it gets its own.
        self._file = stack.enter_context(self._open(os.dup(self._descriptor), raw))
        if not raw and (raw := self._true_format()):
            # libsndfile has left the descriptor at the first sample.
            rest = os.dup(self._descriptor) if self._is_pipe else stack.enter_context(_Tail(self._descriptor))
            self._file = stack.enter_context(self._open(rest, raw))
        self._padded = bool(raw and raw.padded)
        self.sample_rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        is_known = not self._is_pipe and self._file.frames < _UNKNOWN_LENGTH
        self.samples: int | None = self._file.frames if is_known else None

    def read(self, size: int) -> np.ndarray:
        """Float32 of shape (size, channels), or fewer at the end."""
        dtype = "int32" if self._padded else "float32"
        try:
            block = (self._head or self._file).read(size, dtype, always_2d=True)
            if self._head and len(block) < size:
                self._head = None
                block = np.vstack([block, self._file.read(size - len(block), dtype, always_2d=True)])
        except RuntimeError as error:
            seconds = self._position / self.sample_rate
            raise InputError(
                f"{self.name} is damaged or cut off after {seconds:.1f} s: {sound_error(error)}"
            ) from error
        self._position += len(block)
        if not len(block) and self._outlasts_header():
            raise InputError(
                f"{self.name} goes on past the length in its WAV header; send PCM without one "
                "(arecord -t raw), and give the raw option"
            )
        if not self._padded:
            return block
        if not np.isin(block >> 24, (0, -1)).all():
            raise InputError(f"{self.name} says 24 bits in 4 bytes, but its samples fill all 4")
        return (block << 8).astype(np.float32) * np.float32(2.0**-31)

    def _check_start(self, start: bytes, raw: RawFormat | None) -> None:
        """A header that is taken for samples shifts the channels, and so turns the directions."""
        if not start:
            raise InputError(f"{self.name} is empty")
        if raw and start[:4] in (b"RIFF", b"RF64", b"fLaC", b"OggS"):
            raise InputError(f"{self.name} has a header that gives its format, so leave out the raw option")

    def _open(self, source: Any, raw: RawFormat | None) -> soundfile.SoundFile:
        options = (raw.sample_rate, raw.channels, raw.subtype, raw.endian, "RAW") if raw else ()
        try:
            return _Unseekable(source, "r", *options)
        except RuntimeError as error:
            formats = "WAV or OGG" if self._is_pipe else "WAV, FLAC or OGG"
            raise InputError(
                f"cannot read {self.name} as {formats} ({sound_error(error)}); "
                "for PCM without a header, give the raw option"
            ) from error

    def _true_format(self) -> RawFormat | None:
        """Of a WAV file that has to be read past libsndfile's view of its header."""
        file = self._file
        if file.format not in _WAV_FORMATS or file.endian == "BIG" or file.subtype not in _SUBTYPES.values():
            return None
        # As arecord writes S24_LE.
        if re.search(rf"Block Align *: {4 * file.channels}\b.*Bit Width *: 24\b", file.extra_info, re.DOTALL):
            return RawFormat("PCM_32", "LITTLE", file.samplerate, file.channels, padded=True)
        if self._is_pipe:
            return None
        # A recorder that was killed has written no length, or only an early one.
        declared = int.from_bytes(os.pread(self._descriptor, 4, 4), "little") if file.frames else 0
        if os.fstat(self._descriptor).st_size > declared + _LONGEST_TAG:
            return RawFormat(file.subtype, "LITTLE", file.samplerate, file.channels)
        return None

    def _outlasts_header(self) -> bool:
        """Whether a pipe has more audio after libsndfile has ended it, as arecord's has after 2 GiB."""
        if not self._is_pipe or self._file.format not in _WAV_FORMATS:
            return False
        return len(_read_bytes(self._descriptor, _LONGEST_TAG)) == _LONGEST_TAG


def _read_bytes(descriptor: int, count: int) -> bytes:
    """Fewer only at the end. A buffered read would take more from a pipe."""
    data = b""
    while len(data) < count and (more := os.read(descriptor, count - len(data))):
        data += more
    return data


def sound_error(error: RuntimeError) -> str:
    """libsndfile's reason. Before 0.11, soundfile has no error type that holds it."""
    return str(error).rpartition(": ")[2].rstrip(".")


class _Unseekable(soundfile.SoundFile):
    """Otherwise soundfile seeks after each read, which is slow in FLAC and fails where it has no length."""

    def seekable(self) -> bool:
        return False


class _Tail(io.FileIO):
    """A file from where its descriptor stands."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, closefd=False)
        self._start = super().tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start
