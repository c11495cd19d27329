"""The live commands, through real PortAudio."""

import os
import pty
import re
import signal

import numpy as np
import pytest
import soundfile
from commands import finish, start
from rooms import recording

from ssl_bnp import load_array


@pytest.fixture
def talk(sound_card, tmp_path):
    """Starts somebody talking for two minutes, in place of the one before."""
    players = []

    def play(azimuth, order=slice(None)):
        audio = recording("respeaker_usb", [azimuth], seconds=4)[:, order]
        soundfile.write(tmp_path / f"{azimuth}.wav", np.tile(audio, (30, 1)), 16000)
        for player in players:
            player.kill()
        players.append(sound_card.play(tmp_path / f"{azimuth}.wav"))

    return play


def test_devices_names_the_preset(sound_card):
    assert re.search("ReSpeaker 4 Mic Array .* respeaker_usb", finish(start("devices", env=sound_card.env)).out)


def test_unknown_device_lists_the_inputs(sound_card):
    outcome = finish(start("listen", "--device", "kinect", env=sound_card.env))
    assert outcome.status == 1 and outcome.err.count("\n") == 1 and sound_card.name in outcome.err


def test_listen_finds_the_array_and_sums_up_at_ctrl_c(sound_card, talk):
    talk(120)
    process = start("listen", "--seconds", 100, env=sound_card.env)
    line = process.stdout.readline().decode()
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert int(re.search(r"speaks from (\S+) degrees", line)[1]) == pytest.approx(120, abs=10)
    assert outcome.status == 0 and "speaking time" in outcome.out


def test_compass_on_a_terminal_gives_the_screen_back(sound_card, talk):
    talk(120)
    terminal, its_end = pty.openpty()
    process = start("listen", "--seconds", 100, env=sound_card.env | {"TERM": "xterm"}, stdout=its_end)
    os.close(its_end)
    shown = b""
    while b"1 speaking" not in shown:
        shown += os.read(terminal, 4096)
    process.terminate()
    while b"speaking time" not in shown:
        shown += os.read(terminal, 4096)
    assert finish(process).status == 0 and b"\x1b[?1049l" in shown
    os.close(terminal)


def test_unplugging_ends_listen_with_the_reason(sound_card):
    process = start("listen", "--json", env=sound_card.env)
    assert b'"count": 0' in process.stdout.readline()
    sound_card.unplug()
    outcome = finish(process)
    assert outcome.status == 1 and "unplugged" in outcome.err.splitlines()[-1]


def test_check_finds_a_swap(sound_card, talk):
    talk(0, [0, 2, 1, 3, 4, 5])
    outcome = finish(start("check", "--seconds", 6, env=sound_card.env))
    assert outcome.status == 1 and "ORDER" in outcome.out


def test_calibrate_asks_for_each_side(sound_card, talk, tmp_path):
    order = [0, 3, 1, 2, 4, 5]
    process = start("calibrate", tmp_path / "robot.yaml", "--seconds", 3, env=sound_card.env)
    for azimuth, prompt in ((0, b"front"), (90, b"left")):
        shown = b""
        while prompt not in shown:
            shown += process.stdout.read1() or pytest.fail(finish(process).err)
        talk(azimuth, order)
        process.stdin.write(b"\n")
        process.stdin.flush()
    assert finish(process).status == 0
    array = load_array(tmp_path / "robot.yaml")
    truth = load_array("respeaker_usb").microphones[[order[channel] - 1 for channel in array.channels]]
    np.testing.assert_allclose(array.microphones, truth, atol=0.003)
    assert array.device_name == sound_card.name
