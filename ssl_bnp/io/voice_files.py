"""One WAV file for each talker, on the recording's own time axis."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ssl_bnp.errors import InputError
from ssl_bnp.io.outputs import whole_output
from ssl_bnp.io.turn_files import talker_name
from ssl_bnp.results import Result
from ssl_bnp.separation.voice import VOICE_RATE

LONGEST_HOURS = 37  # a WAV file holds 4 GiB
_NAME = re.compile(r"talker_[1-9][0-9]*\.wav")
_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_WIDTH = 2  # bytes in a sample


def check_voices_length(seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise InputError(f"the recording spans {seconds / 3600:.1f} hours, and a voice's file at most {LONGEST_HOURS}")


def earlier_voices(folder: Path) -> list[Path]:
    """The files in `folder` that would pass for talkers'."""
    return sorted(path for path in folder.iterdir() if _NAME.fullmatch(path.name)) if folder.is_dir() else []


class VoiceFiles:
    """Silence is skipped and not written, so it takes no time, and on most file systems no space."""

    def __init__(self, folder: Path) -> None:
        self.paths: set[Path] = set()
        self._folder, self._length = folder, 0  # samples

    def add(self, result: Result) -> None:
        check_voices_length(result.time)
        self._length = max(self._length, round(result.time * VOICE_RATE))
        for voice in result.voices:
            path = self._folder / f"{talker_name(voice.id)}.wav"
            samples = np.rint(voice.samples * 2**15).clip(-(2**15), 2**15 - 1).astype("<i2")
            with path.open("r+b" if path in self.paths else "wb") as file:
                file.seek(_HEADER.size + _WIDTH * round(voice.time * VOICE_RATE))
                file.write(samples.tobytes())
            self.paths.add(path)

    def finish(self) -> None:
        """Gives every file the length of the recording, and its header."""
        size = _WIDTH * self._length
        mono_pcm = 1, 1, VOICE_RATE, _WIDTH * VOICE_RATE, _WIDTH, 8 * _WIDTH
        header = _HEADER.pack(b"RIFF", _HEADER.size - 8 + size, b"WAVE", b"fmt ", 16, *mono_pcm, b"data", size)
        for path in self.paths:
            with path.open("r+b") as file:
                file.write(header)
                file.truncate(_HEADER.size + size)


def check_voices_folder(folder: Path, overwrite: bool) -> None:
    if not folder.is_dir() and (folder.exists() or folder.is_symlink()):
        raise InputError(f"{folder} is not a folder")
    for path in earlier_voices(folder):
        if not overwrite:
            raise InputError(f"{path} exists; choose another folder, or give --overwrite")
        if path.is_dir():
            raise InputError(f"{path} is a folder, so it is not overwritten")


@contextmanager
def voices_output(folder: Path, overwrite: bool) -> Iterator[VoiceFiles]:
    """`finish` the files before the context ends. They then replace all earlier talkers' files, and no others."""
    with whole_output(folder) as draft:
        draft.mkdir()
        files = VoiceFiles(draft)
        yield files
        check_voices_folder(folder, overwrite)  # another run may have written there meanwhile
    names = {path.name for path in files.paths}
    for path in earlier_voices(folder) if overwrite else ():
        if path.name not in names:
            path.unlink()
