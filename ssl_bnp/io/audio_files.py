"""A recording from files or a pipe, a block at a time."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os import PathLike

import numpy as np

from ssl_bnp.arrays.geometry import MAX_CHANNELS
from ssl_bnp.errors import InputError
from ssl_bnp.io.sample_formats import RawFormat
from ssl_bnp.io.sound_streams import open_stream
from ssl_bnp.settings import SAMPLE_RATE

_UNEVEN_SECONDS = 1.0  # by which the files of one recording may differ in length


class AudioFile:
    """A context that reads one recording: a file, `-` for standard input, or several files side by side."""

    def __init__(self, *paths: str | PathLike[str], raw: RawFormat | None = None) -> None:
        names = [os.fspath(path) for path in paths]
        if len(names) > MAX_CHANNELS:
            raise InputError(f"{len(names)} files are over the limit of {MAX_CHANNELS} channels")
        _check_order(names)
        with ExitStack() as stack:
            self._files = [open_stream(name, raw, stack) for name in names]
            self.name = self._files[0].source.name + f" with {len(names) - 1} more" * (len(names) > 1)
            self.is_pipe = any(file.source.is_pipe for file in self._files)
            self.sample_rate = self._files[0].sample_rate
            self.channels = sum(file.channels for file in self._files)
            lengths = [file.samples for file in self._files if file.samples is not None]
            self.samples = min(lengths, default=None)  # None for a pipe
            self._check(lengths)
            self._stack = stack.pop_all()

    def __enter__(self) -> "AudioFile":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """Float32 of shape (size, channels); the last may be shorter. To read again, open again."""
        is_empty = True
        while True:
            parts = [file.read(size) for file in self._files]
            length = min(map(len, parts))
            if not length:
                break
            is_empty = False
            yield parts[0] if len(parts) == 1 else np.hstack([part[:length] for part in parts])
        if is_empty:
            raise InputError(f"{self.name} holds no audio")

    def _check(self, lengths: Sequence[int]) -> None:
        for file in self._files:
            if file.sample_rate != self.sample_rate:
                raise InputError(
                    f"{file.source.name} is at {file.sample_rate} Hz, but the first file is at {self.sample_rate} Hz"
                )
            if len(self._files) > 1 and file.channels > 2:
                raise InputError(
                    f"{file.source.name} has {file.channels} channels: several files must be the microphones of one "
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
