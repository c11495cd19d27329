"""The truth about a recording as a CSV file: who speaks when, and from where."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ssl_bnp.angles import wrap
from ssl_bnp.errors import InputError
from ssl_bnp.files.text import parse_number
from ssl_bnp.io.bags import STORAGE_SUFFIXES
from ssl_bnp.results import Result, Speaker

COLUMNS = ("start", "end", "azimuth_deg", "elevation_deg", "talker")
REQUIRED = COLUMNS[:3]
HEADER = ",".join(COLUMNS) + "\n"
MAX_BYTES = 50 * 2**20
MAX_AT_ONCE = 64  # talkers

_TITLE_LINES = 1000  # within which the header is sought
_TALKER_SYNONYMS = ("speaker", "talker_id", "speaker_id")
_REMEMBERED = 2.0  # s for which the truth lists a silent talker; longer than any score looks back
_JOIN_SECONDS, _JOIN_ANGLE = 0.1, math.radians(10)  # within which one label goes on from another
_UNNAMED = " "  # starts the made-up names; those in a file are stripped


class Label(NamedTuple):
    """A stretch of one talker's speech from one direction, in seconds and radians."""

    start: float
    end: float
    azimuth: float
    elevation: float  # NaN where it is not known
    talker: str  # empty where it is not known


class Labels:
    """Labels, looked up by time. Talkers get ids from 1, in the order in which they first speak."""

    def __init__(self, labels: Iterable[Label]) -> None:
        self._labels = list(_with_talkers(sorted(labels, key=lambda label: label.start)))
        self._ids = {talker: n for n, talker in enumerate(dict.fromkeys(each.talker for each in self._labels), 1)}
        self.end = max((label.end for label in self._labels), default=0.0)
        self._begun = 0  # labels that start by the time last asked for
        self._recent: dict[str, Label] = {}
        self._time = 0.0

    def truth_at(self, time: float) -> Result:
        """Those who speak at `time`, or did shortly before. It is quick while `time` rises."""
        if time < self._time:
            self._begun, self._recent = 0, {}
        self._time = time
        while self._begun < len(self._labels) and (label := self._labels[self._begun]).start <= time:
            self._recent[label.talker] = label
            self._begun += 1
        self._recent = {talker: each for talker, each in self._recent.items() if time - each.end <= _REMEMBERED}
        speakers = (
            Speaker(self._ids[talker], time < end, azimuth, 0.0, elevation, 0.0, 1.0, min(time, end))
            for _, end, azimuth, elevation, talker in self._recent.values()
        )
        return Result(time, tuple(sorted(speakers, key=lambda speaker: speaker.id)))


def _with_talkers(labels: Iterable[Label]) -> Iterator[Label]:
    """`labels`, in order of their start, each with a talker and ending no sooner than that talker's earlier ones.

    One without a talker goes on from the nearest that has just ended, as labels for each frame do.
    Otherwise each azimuth is one talker.
    """
    recent: dict[str, Label] = {}
    seats: dict[float, str] = {}  # who of those without a name was last at each azimuth
    seat_of: dict[str, float] = {}
    for number, label in enumerate(labels):
        recent = {talker: each for talker, each in recent.items() if label.start - each.end <= _JOIN_SECONDS}
        if not (talker := label.talker):
            seat = round(label.azimuth, 4)
            talker = _continued_talker(label, recent.values()) or seats.get(seat, f"{_UNNAMED}{number}")
            seats.pop(seat_of.get(talker, seat), None)
            seats[seat], seat_of[talker] = talker, seat
        recent[talker] = label._replace(talker=talker, end=max(label.end, recent.get(talker, label).end))
        if len(recent) > MAX_AT_ONCE:
            raise InputError(f"at {label.start:g} s, more talkers speak than the limit of {MAX_AT_ONCE}")
        yield recent[talker]


def _continued_talker(label: Label, recent: Iterable[Label]) -> str:
    turns = (
        (abs(math.remainder(label.azimuth - each.azimuth, math.tau)), each.talker)
        for each in recent
        if each.talker.startswith(_UNNAMED) and each.start < label.start and each.end - label.start <= _JOIN_SECONDS
    )
    turn, talker = min(turns, default=(math.inf, ""))
    return talker if turn <= _JOIN_ANGLE else ""


def labels_beside(recording: Path) -> Path:
    """Where the labels of a sound file or a bag are by default."""
    if recording.suffix in STORAGE_SUFFIXES or recording.name == "metadata.yaml":
        recording = recording.absolute().parent
    is_file = recording.suffix.lower() in (".wav", ".flac", ".ogg")
    return Path(f"{recording.with_suffix('') if is_file else recording}.truth.csv")


def label_line(label: Label) -> str:
    """An unknown elevation is an empty cell."""
    numbers = label.start, label.end, math.degrees(label.azimuth), math.degrees(label.elevation)
    cells, line = ["" if math.isnan(number) else f"{number:.2f}" for number in numbers], io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([*cells, label.talker])
    return line.getvalue()


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        file.writelines(chain([HEADER], map(label_line, labels)))


def read_labels(path: Path) -> Labels:
    """Columns go by their names, and others are ignored."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"is larger than {MAX_BYTES >> 20} MiB")
        with path.open(newline="", encoding="utf-8-sig") as file:
            return Labels(_parse(file))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _parse(file: Iterator[str]) -> Iterable[Label]:
    lines = list(islice(file, _TITLE_LINES))
    top = next((n for n, line in enumerate(lines) if "azimuth" in line.lower() and "start" in line.lower()), 0)
    delimiter = max(",;\t", key="".join(lines[top : top + 1]).count)
    rows = csv.reader(chain(lines[top:], file), delimiter=delimiter, skipinitialspace=True)
    names = ["_".join(name.lower().split()) for name in next(rows, [])]
    if talker := next((name for name in ("talker", *_TALKER_SYNONYMS) if name in names), None):
        names = ["talker" if name == talker else name for name in names]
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
        value = parse_number(text.replace(",", ".") if decimal_comma else text)
        if not low <= value <= high:
            raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {text[:40]!r}")
        return value

    start = number("start", 0, 1e6)
    azimuth = wrap(math.radians(number("azimuth_deg", -360, 360)))
    elevation = math.radians(number("elevation_deg", -90, 90)) if row.get("elevation_deg") else math.nan
    talker = " ".join(unicodedata.normalize("NFKC", row.get("talker", "")).casefold().split()).rstrip(".")
    return Label(start, number("end", start, 1e6), azimuth, elevation, talker)
