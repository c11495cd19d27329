"""Turns as files: RTTM (NIST's Rich Transcription Time Marked), the label CSV, or Audacity's labels."""

import re
from collections.abc import Iterable
from pathlib import Path

from ssl_bnp.errors import InputError
from ssl_bnp.io.labels import HEADER, Label, label_line
from ssl_bnp.results import Turn

SUFFIXES = (".rttm", ".csv", ".txt")


def talker_name(talker: int) -> str:
    return f"talker_{talker}"


def check_turns_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name of a file of turns must end in {', '.join(SUFFIXES)}")


class TurnFile:
    """Writes each turn as it comes, in the format that the suffix of `path` names."""

    def __init__(self, path: Path, recording: str) -> None:
        """`recording` is the name by which RTTM knows the audio."""
        check_turns_name(path)
        self._path, self._format, self._file_id = path, path.suffix.lower(), _file_id(recording)
        path.write_text(HEADER if self._format == ".csv" else "", "utf-8")

    def add(self, turns: Iterable[Turn]) -> None:
        if lines := [self._line(turn) for turn in turns]:
            with self._path.open("a", newline="", encoding="utf-8") as file:
                file.writelines(lines)

    def _line(self, turn: Turn) -> str:
        start, end, name = round(turn.start, 3), round(turn.end, 3), talker_name(turn.id)
        if self._format == ".csv":
            return label_line(Label(start, end, turn.azimuth, turn.elevation, str(turn.id)))
        if self._format == ".txt":
            return f"{start:.3f}\t{end:.3f}\t{name}\n"
        return f"SPEAKER {self._file_id} 1 {start:.3f} {end - start:.3f} <NA> <NA> {name} {turn.confidence:.2f} <NA>\n"


def _file_id(recording: str) -> str:
    """One field to every reader: no space, separator or quote, and no start of a spreadsheet's formula."""
    printable = "".join(character if character.isprintable() else "_" for character in recording)
    return re.sub(r"""[\s"',;]|^[=+@-]""", "_", printable) or "_"
