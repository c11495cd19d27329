import math
import os
import re
import subprocess
import sys

import pytest

from ssl_bnp import Result, Speaker
from ssl_bnp.cli.compass import Compass, draw


def speaker(number, degrees, speaking=True):
    return Speaker(number, speaking, math.radians(degrees), 0.02, math.nan, math.nan, 0.9, 8.0)


RESULT = Result(12.0, (speaker(1, 0), speaker(2, 90), speaker(1234, -135, speaking=False)))


def screen(columns, lines, note=""):
    return [re.sub(r"\x1b\[[\d;]*m", "", line) for line in draw(RESULT, note, columns, lines)]


def find(text, lines):
    return next((row, line.index(text) + len(text) // 2) for row, line in enumerate(lines) if text in line)


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (45, 30), (70, 12)])
def test_front_is_up_and_left_is_left(size):
    lines = screen(*size)
    centre, front, left, behind = (find(text, lines) for text in ("+", "[1]", "[2]", "(1234)"))
    assert front[0] < centre[0] == left[0] < behind[0]
    assert left[1] < centre[1] == front[1] < behind[1]
    assert re.search(
        r"2 speaking.*\n.*\n.*\n.*\n.* 2 +90 +- +0.90  speaking\n.*1234 +-135 .* 4 s ago", "\n".join(lines)
    )


def test_every_screen_fits_its_terminal_in_ascii():
    for columns in range(1, 130, 7):
        for lines in range(1, 40, 3):
            drawn = screen(columns, lines, "Mikrofon für\x1b[2J\n" * 9)
            assert len(drawn) == lines
            assert all(len(line) < columns and line.isascii() and line.isprintable() for line in drawn)
    assert screen(30, 1) == ["2 speaking at 12.0 s"]


def test_only_changed_lines_are_sent(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    with Compass() as compass:
        capsys.readouterr()
        compass.note("hello")
        assert capsys.readouterr().out == "\x1b[24;1Hhello\x1b[K"
        monkeypatch.setenv("COLUMNS", "100")
        compass.note("hello")
        assert capsys.readouterr().out.startswith("\x1b[2J")


def test_an_ascii_terminal_without_a_size_is_drawn_on_and_given_back():
    script = (
        "from ssl_bnp.cli.compass import Compass\n"
        "with Compass() as compass:\n compass.note('f\\xfcr'); raise SystemExit(3)"
    )
    terminal, other_end = os.openpty()
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "COLUMNS": "", "LINES": ""}
    status = subprocess.run([sys.executable, "-c", script], stdout=other_end, env=environment).returncode
    shown = b""
    while not shown.endswith(b"\x1b[?25h\x1b[?1049l") and status == 3:
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(other_end)
    assert status == 3
    assert b"0 front" in shown
    assert b"\x1b[24;1Hf?r" in shown
