"""The truth about a recording as a CSV file: who speaks when, and from where."""

import csv
import math
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ssl_bnp.angles import wrap
from ssl_bnp.errors import InputError
from ssl_bnp.io.bags import STORAGE_SUFFIXES
from ssl_bnp.results import Result, Speaker

COLUMNS = ("start", "end", "azimuth_deg", "elevation_deg", "talker")
REQUIRED = COLUMNS[:3]
MAX_BYTES = 50 * 2**20


class Label(NamedTuple):
    """A stretch of one talker's speech from one direction, in seconds and radians."""

    start: float
    end: float
    azimuth: float
    elevation: float  # NaN where it is not known
    talker: str


class Labels:
    """Labels, looked up by time. Talkers get ids from 1, in the order in which they first speak."""

    def __init__(self, labels: Iterable[Label]) -> None:
        self._talkers: dict[str, list[Label]] = {}
        self.end = 0.0
        for label in sorted(labels, key=lambda label: label.start):
            earlier = self._talkers.setdefault(label.talker, [])
            earlier.append(label._replace(end=max(label.end, earlier[-1].end)) if earlier else label)
            self.end = max(self.end, label.end)

    def truth_at(self, time: float) -> Result:
        speakers = []
        for number, labels in enumerate(self._talkers.values(), 1):
            if begun := bisect_right(labels, time, key=lambda label: label.start):
                _, end, azimuth, elevation, _ = labels[begun - 1]
                speakers.append(Speaker(number, time < end, azimuth, 0.0, elevation, 0.0, 1.0, min(time, end)))
        return Result(time, tuple(speakers))


def labels_beside(recording: Path) -> Path:
    """Where the labels of a sound file or a bag are by default."""
    if recording.suffix in STORAGE_SUFFIXES or recording.name == "metadata.yaml":
        recording = recording.absolute().parent
    is_file = recording.suffix.lower() in (".wav", ".flac", ".ogg")
    return Path(f"{recording.with_suffix('') if is_file else recording}.truth.csv")


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for start, end, azimuth, elevation, talker in labels:
            numbers = start, end, math.degrees(azimuth), math.degrees(elevation)
            writer.writerow([*(f"{number:.2f}" for number in numbers), talker])


def read_labels(path: Path) -> Labels:
    """Columns go by their names, and others are ignored. Without `talker`, each azimuth is one talker."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"is larger than {MAX_BYTES >> 20} MiB")
        with path.open(newline="", encoding="utf-8-sig") as file:
            return Labels(_parse(file.readlines()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _parse(lines: list[str]) -> Iterable[Label]:
    top = next((n for n, line in enumerate(lines) if "azimuth" in line.lower() and "start" in line.lower()), 0)
    delimiter = max(",;\t", key="".join(lines[top : top + 1]).count)
    rows = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True)
    names = ["_".join(name.lower().split()) for name in next(rows, [])]
    if wrong := [name for name in COLUMNS if names.count(name) > 1 or (name in REQUIRED and name not in names)]:
        raise InputError(f"the header needs one column named {wrong[0]}; the columns are {', '.join(COLUMNS)}")
    for row in rows:
        cells = [cell.strip() for cell in row]
        try:
            if any(cells[len(names) :]):
                raise InputError("there are more values than columns; write decimals with a point")
            if any(cells):
                yield _label(dict(zip(names, cells)), decimal_comma=delimiter != ",")
        except InputError as error:
            raise InputError(f"line {top + rows.line_num}: {error}") from error


def _label(row: dict[str, str], *, decimal_comma: bool) -> Label:
    def number(name: str, low: float, high: float) -> float:
        text = row.get(name, "")
        try:
            value = float((text.replace(",", ".") if decimal_comma else text).replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {text[:40]!r}")
        return value

    start = number("start", 0, 1e6)
    azimuth = wrap(math.radians(number("azimuth_deg", -360, 360)))
    elevation = math.radians(number("elevation_deg", -90, 90)) if row.get("elevation_deg") else math.nan
    talker = unicodedata.normalize("NFKC", row.get("talker", "")).casefold().rstrip(".")
    return Label(start, number("end", start, 1e6), azimuth, elevation, talker or f"{azimuth:.4f}")
