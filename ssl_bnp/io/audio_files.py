"""Audio from files and pipes, a block at a time."""

import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from ssl_bnp.errors import InputError
from ssl_bnp.geometry import MAX_CHANNELS
from ssl_bnp.settings import SAMPLE_RATE

STANDARD_INPUT = "-"
_UNEVEN_SECONDS = 1.0  # by which the files of one recording may differ in length
_UNKNOWN_LENGTH = 2**60  # libsndfile gives more for a file that does not say

# By their names in ALSA, without the byte order.
_SUBTYPES = {
    "U8": "PCM_U8",
    "S8": "PCM_S8",
    "S16": "PCM_16",
    "S24_3": "PCM_24",
    "S32": "PCM_32",
    "FLOAT": "FLOAT",
    "FLOAT64": "DOUBLE",
}


@dataclass(frozen=True)
class RawFormat:
    """What PCM without a header holds, in soundfile's terms."""

    subtype: str
    endian: str
    samplerate: int
    channels: int

    @classmethod
    def parse(cls, text: str) -> "RawFormat":
        """From `FORMAT,RATE,CHANNELS`, with a format of arecord's."""
        parts = re.fullmatch(r"(\w+?)(?:_?([LB])E)? *, *(\d{1,9}) *, *(\d{1,9})", text.strip().upper())
        if not parts or parts[1] not in _SUBTYPES:
            raise InputError(
                f"raw audio needs FORMAT,RATE,CHANNELS such as S16_LE,16000,6, not {text!r}; the formats are "
                "U8, S8, S16_LE, S24_3LE, S32_LE, FLOAT_LE, FLOAT64_LE and their BE forms"
            )
        if not 1 <= int(parts[4]) <= MAX_CHANNELS:
            raise InputError(f"raw audio can have 1 to {MAX_CHANNELS} channels, not {parts[4]}")
        endian = "BIG" if parts[2] == "B" else "LITTLE"
        return cls(_SUBTYPES[parts[1]], endian, SAMPLE_RATE.check(int(parts[3])), int(parts[4]))


class AudioFile:
    """A context that reads one recording: a file, `-` for standard input, or several files side by side."""

    def __init__(self, *paths: str | PathLike[str], raw: RawFormat | None = None) -> None:
        names = [os.fspath(path) for path in paths]
        _check_order(names)
        with ExitStack() as stack:
            self._files = [(name, _open(name, raw, stack)) for name in names]
            self.name = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
            self.sample_rate: int = self._files[0][1].samplerate
            self.channels: int = sum(file.channels for _, file in self._files)
            lengths = [f.frames for _, f in self._files if f.has_length and f.frames < _UNKNOWN_LENGTH]
            self.samples: int | None = min(lengths, default=None)  # None for a pipe
            self._check(lengths)
            self._stack = stack.pop_all()

    def __enter__(self) -> "AudioFile":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """Float32 of shape (size, channels); the last may be shorter. To read again, open again."""
        position = 0
        while True:
            parts = [self._read(name, file, size, position) for name, file in self._files]
            length = min(map(len, parts))
            if not length:
                break
            position += length
            yield parts[0] if len(parts) == 1 else np.hstack([part[:length] for part in parts])
        if not position:
            raise InputError(f"{self.name} holds no audio")

    def _read(self, name: str, file: soundfile.SoundFile, size: int, position: int) -> np.ndarray:
        try:
            return file.read(size, dtype="float32", always_2d=True)
        except RuntimeError as error:
            seconds = position / self.sample_rate
            raise InputError(
                f"{name} is damaged or cut off after {seconds:.1f} s: {_reason(error)}"
            ) from error

    def _check(self, lengths: Sequence[int]) -> None:
        for name, file in self._files:
            if file.samplerate != self.sample_rate:
                raise InputError(
                    f"{name} is at {file.samplerate} Hz, but the first file is at {self.sample_rate} Hz"
                )
            if len(self._files) > 1 and file.channels > 2:
                raise InputError(
                    f"{name} has {file.channels} channels: several files must be the microphones of one "
                    "recording, so give whole recordings one at a time"
                )
        if lengths and max(lengths) - min(lengths) > _UNEVEN_SECONDS * self.sample_rate:
            raise InputError(
                f"the files last from {min(lengths) / self.sample_rate:.1f} to "
                f"{max(lengths) / self.sample_rate:.1f} s, so they are not one recording"
            )
        if self.channels > MAX_CHANNELS:
            raise InputError(f"{self.name} has {self.channels} channels, over the limit of {MAX_CHANNELS}")
        try:
            SAMPLE_RATE.check(self.sample_rate)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error


def _check_order(names: Sequence[str]) -> None:
    """Microphones in the wrong order give wrong directions, and nothing would show it."""
    if len(set(names)) < len(names):
        raise InputError("a file is given twice; give one for each microphone")
    padded = [re.sub(r"\d+", lambda number: number[0].zfill(9), name) for name in names]
    # Locales differ in whether mic1.wav sorts before mic10.wav.
    orders = sorted(names), sorted(names, key=lambda name: re.sub(r"[\W_]", "", name))
    if names in orders and padded != sorted(padded):
        raise InputError(
            "the files are in alphabetical order, with 10 before 2; list them by number, as in mic{1..16}.wav"
        )


def _reason(error: Exception) -> str:
    return str(error).rpartition(": ")[2].rstrip(".")


class _Stream(soundfile.SoundFile):
    """Read from start to end. Otherwise soundfile seeks after each read, which is slow in a FLAC file."""

    @property
    def has_length(self) -> bool:
        return bool(super().seekable())

    def seekable(self) -> bool:
        return False


class _Tail(io.FileIO):
    """A file from the byte `start` on."""

    def __init__(self, name: str, start: int) -> None:
        super().__init__(name)
        self._start = super().seek(start)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start


def _open(name: str, raw: RawFormat | None, stack: ExitStack) -> _Stream:
    try:
        source: Any = sys.stdin if name == STANDARD_INPUT else stack.enter_context(io.FileIO(name))
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    if source.isatty():
        raise InputError("standard input is a terminal; pipe audio into it, as from arecord")
    options = {"format": "RAW", **vars(raw)} if raw else {}
    try:
        # libsndfile closes a descriptor that it cannot read, whatever it is told, so it gets its own.
        file = stack.enter_context(_Stream(os.dup(source.fileno()), **options))
    except RuntimeError as error:
        if Path(name).is_file() and not Path(name).stat().st_size:
            raise InputError(f"{name} is empty") from error
        raise InputError(
            f"cannot read {name} as WAV, FLAC or OGG ({_reason(error)}); "
            "for PCM without a header, give the raw option"
        ) from error
    if name == STANDARD_INPUT or not file.has_length:
        return file
    if raw and os.pread(source.fileno(), 4, 0) in (b"RIFF", b"RF64", b"fLaC", b"OggS"):
        raise InputError(f"{name} has a header that gives its format, so leave out the raw option")
    if _is_unfinished(file, source.fileno()):
        tail = stack.enter_context(_Tail(name, source.tell()))
        file = stack.enter_context(
            _Stream(tail, "r", file.samplerate, file.channels, file.subtype, "LITTLE", "RAW")
        )
    return file


def _is_unfinished(file: _Stream, descriptor: int) -> bool:
    """Whether a recorder was killed before it wrote the length of a WAV file, or its final length."""
    if file.format not in ("WAV", "WAVEX", "RF64") or file.subtype not in _SUBTYPES.values():
        return False
    declared = int.from_bytes(os.pread(descriptor, 4, 4), "little") if file.frames else 0
    return os.fstat(descriptor).st_size > declared + 16384  # more than a tag that was appended
