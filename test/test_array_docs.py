"""The examples of docs/arrays.md, docs/command.md and docs/troubleshooting.md."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import soundfile
from commands import run
from rooms import recording

from ssl_bnp import load_array
from ssl_bnp.arrays.loading import preset_names
from ssl_bnp.arrays.yaml_format import parse_array
from ssl_bnp.cli import devices, sources

DOCS = Path(__file__).parents[1] / "docs"
PAGES = "".join((DOCS / f"{name}.md").read_text() for name in ("arrays", "command", "troubleshooting"))


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGES, re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    talk = recording("respeaker_usb", [60, -100], spans=[(0.5, 2), (2.5, 4)], seconds=4.5)
    files = {"talk.wav": talk, "talk.raw": talk} | {f"mic{n}.wav": talk[:, n] for n in range(1, 5)}
    files |= {"front.wav": recording("respeaker_usb", [0]), "left.wav": recording("respeaker_usb", [90])}
    for name, audio in files.items():
        soundfile.write(folder / name, audio, 16000, "PCM_16")
    return folder


@pytest.mark.parametrize("line", "".join(blocks("bash")).splitlines())
def test_command(line, folder, monkeypatch):
    """Live commands get as far as looking for a device; test_listen.py takes them further."""
    monkeypatch.chdir(folder)
    for module in (devices, sources):
        monkeypatch.setattr(module, "list_devices", list)
    (folder / "robot.yaml").unlink(missing_ok=True)
    if "--array robot.yaml" in line:
        (folder / "robot.yaml").write_text(blocks("yaml")[0])
    arguments = shlex.split(line.rpartition("| ")[2], comments=True)[1:]
    with (folder / "talk.raw").open() as recorder:
        monkeypatch.setattr(sys, "stdin", recorder)
        outcome = run(*arguments)
    if arguments[0] == "arrays" or re.search(r"\.wav|--raw", line):
        assert outcome.status == 0 and outcome.out
    else:
        assert re.match("ssl-bnp: (no input|there is no sound input)", outcome.err)


def test_array_file():
    assert parse_array(blocks("yaml")[0], "example").channels == load_array("respeaker_usb").channels


@pytest.mark.parametrize("name", preset_names())
def test_table_of_presets(name):
    array = load_array(name)
    first, last, count = min(array.channels), max(array.channels), array.device_channels
    raw = f"all {count}" if len(array.channels) == count else f"{first} to {last} of {count}"
    row = next(line for line in PAGES.splitlines() if line.startswith(f"| `{name}` |"))
    assert f"| {raw} | {array.sample_rate // 1000} kHz |" in row and array.device_name in row
