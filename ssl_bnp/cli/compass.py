"""A live compass in the terminal: plain ASCII and a few ANSI codes, so that it works over SSH."""

import math
import shutil
import sys
import time

from ssl_bnp.results import Result, Speaker

REDRAW_SECONDS = 0.1
LARGEST_RADIUS = 10  # rows
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"  # the alternate screen, without a cursor
_COLOURS = (36, 33, 32, 35, 31, 34)
_DIM = "2"
_SMALLEST_RADIUS = 3
_TABLE_WIDTH, _TABLE_HEIGHT = 40, 7

Cell = tuple[str, str]  # a character and its style


def _style(speaker: Speaker) -> str:
    return f"1;{_COLOURS[(speaker.id - 1) % len(_COLOURS)]}" if speaker.speaking else _DIM


def _text(text: str, style: str = "") -> list[Cell]:
    return [(character, style) for character in text]


def _dial(speakers: tuple[Speaker, ...], radius: int) -> list[list[Cell]]:
    """The array from above, +x up and +y left. A character is twice as high as wide."""
    middle_row, middle_column = radius + 1, 2 * radius + 5
    rows = [_text(" " * (2 * middle_column + 1)) for _ in range(2 * middle_row + 1)]

    def put(azimuth: float, distance: float, text: str, style: str) -> None:
        row = rows[middle_row - round(distance * math.cos(azimuth))]
        column = middle_column - round(2 * distance * math.sin(azimuth)) - len(text) // 2
        column = max(0, min(column, len(row) - len(text)))
        row[column : column + len(text)] = _text(text, style)

    for degrees in range(0, 360, 10 if radius > 8 else 15):
        put(math.radians(degrees), radius, ".", _DIM)
    put(0, radius + 1, "0 front", "")
    put(math.pi, radius + 1, "180", "")
    put(math.pi / 2, radius + 1.5, "90", "")
    put(-math.pi / 2, radius + 1.5, "-90", "")
    for speaker in reversed(speakers):
        for step in range(2, 2 * radius) if speaker.speaking else ():
            put(speaker.azimuth, step / 2, "*", _style(speaker))
        put(
            speaker.azimuth,
            radius,
            f"[{speaker.id}]" if speaker.speaking else f"({speaker.id})",
            _style(speaker),
        )
    put(0, 0, "+", "")
    return rows


def _table(result: Result) -> list[list[Cell]]:
    rows = [_text(f"{result.count} speaking at {result.time:.1f} s", "1"), []]
    rows.append(_text("  id  azimuth  elev.  conf."))
    for s in sorted(result.speakers, key=lambda s: (not s.speaking, s.id)):
        elevation = "-" if math.isnan(s.elevation) else round(math.degrees(s.elevation))
        state = "speaking" if s.speaking else f"{result.time - s.last_spoke:.0f} s ago"
        line = f"{s.id:4} {round(math.degrees(s.azimuth)):8} {elevation:>6} {s.confidence:6.2f}  {state}"
        rows.append(_text(line, _style(s)))
    return rows


def _ansi(cells: list[Cell]) -> str:
    parts, current = [], ""
    for character, style in cells:
        if style != current:
            parts.append(f"\x1b[0;{style}m" if style else "\x1b[0m")
            current = style
        parts.append(character)
    return "".join(parts).rstrip() + ("\x1b[0m" if current else "")


def draw(result: Result, note: str, columns: int, lines: int) -> list[str]:
    """The lines of a screen of this size: the table beside the dial, or under it, or alone."""
    rows = _table(result)
    beside = min(LARGEST_RADIUS, (lines - 5) // 2, (columns - _TABLE_WIDTH - 12) // 4)
    above = min(LARGEST_RADIUS, (lines - 5 - _TABLE_HEIGHT) // 2, (columns - 12) // 4)
    if beside >= max(above, _SMALLEST_RADIUS):
        dial = _dial(result.speakers, beside)
        rows = [left + _text(" ") + right for left, right in zip(dial, rows + [[]] * len(dial))]
    elif above >= _SMALLEST_RADIUS:
        rows = _dial(result.speakers, above) + rows
    # A device's name may hold anything.
    footer = _text("".join(character if " " <= character <= "~" else "?" for character in note))
    body = (rows + [[]] * lines)[: max(lines - 1, 1)]
    return [_ansi(row[: columns - 1]) for row in [*body, footer][:lines]]


def _terminal_size() -> tuple[int, int]:
    columns, lines = shutil.get_terminal_size()
    return columns or 80, lines or 24  # a serial line reports zeros


class Compass:
    """Takes over the terminal on standard output for as long as the context lasts."""

    def __init__(self) -> None:
        self._result = Result(0.0, ())
        self._note = "Ctrl-C stops"
        self._shown: list[str] = []
        self._size = (0, 0)
        self._due = 0.0

    def __enter__(self) -> "Compass":
        print(_ENTER, end="")
        self._redraw()
        return self

    def __exit__(self, *exception: object) -> None:
        print(_LEAVE, end="", flush=True)

    def show(self, result: Result) -> None:
        self._result = result
        if time.monotonic() >= self._due:
            self._redraw()

    def note(self, text: str) -> None:
        """Set the line under the compass."""
        self._note = text
        self._redraw()

    def _redraw(self) -> None:
        """Sends only the lines that changed, to spare a slow link."""
        size = _terminal_size()
        lines = draw(self._result, self._note, *size)
        if size != self._size:
            sys.stdout.write("\x1b[2J")
            self._size, self._shown = size, [""] * len(lines)
        for number, (line, before) in enumerate(zip(lines, self._shown), 1):
            if line != before:
                sys.stdout.write(f"\x1b[{number};1H{line}\x1b[K")
        sys.stdout.flush()
        self._shown, self._due = lines, time.monotonic() + REDRAW_SECONDS
