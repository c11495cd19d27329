"""Signals and full disks, in real processes."""

import io
import resource
import signal
import time

import numpy as np
import pytest
import soundfile
from commands import finish, start

from ssl_bnp.cli.interrupts import until_ctrl_c
from ssl_bnp.io.bag_writer import BagWriter
from ssl_bnp.io.pcm import Frame

NOISE = np.random.default_rng(0).normal(0, 0.01, (48000, 6))
ARRAY = ("--array", "respeaker_usb")


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def stalled_pipe(container, *options):
    """`locate` on a pipe that has given some audio, and stays open."""
    data = io.BytesIO()
    soundfile.write(data, NOISE, 16000, format=container)
    process = start("locate", "-", *ARRAY, "--json", *options)
    process.stdin.write(data.getvalue()[: data.tell() * 3 // 4])
    process.stdin.flush()
    while b'"time": 1.024' not in (process.stdout.readline() or pytest.fail(finish(process).err)):
        pass
    return process


def end(process, number):
    """Without closing its input."""
    process.send_signal(number)
    try:
        process.wait(60)
    finally:
        outcome = finish(process)
    return outcome


@pytest.mark.parametrize("container", ["WAV", "OGG"])
def test_ctrl_c_on_a_pipe_still_writes_the_outputs(tmp_path, container):
    outcome = end(stalled_pipe(container, "--plot", tmp_path / "a.png"), signal.SIGINT)
    assert outcome.status == 0 and outcome.err.startswith("Nobody spoke")
    assert [data[:4] for data in contents(tmp_path).values()] == [b"\x89PNG"]


def test_ctrl_c_lets_the_work_on_a_block_finish():
    done = []
    for item in until_ctrl_c(iter(range(9))):
        if item == 2:
            signal.raise_signal(signal.SIGINT)
        done.append(item)
    assert done == [0, 1, 2] and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("container", ["WAV", "OGG"])
def test_sigterm_ends_a_wait_for_a_pipe(container):
    outcome = end(stalled_pipe(container), signal.SIGTERM)
    assert (outcome.status, outcome.err) == (143, "")


@pytest.mark.parametrize(("number", "output"), [(signal.SIGTERM, ["a.wav"]), (signal.SIGINT, ["a", "--bag"])])
def test_a_signal_leaves_the_earlier_outputs_and_no_draft(tmp_path, number, output):
    (tmp_path / "long.yaml").write_text(
        "duration: 3000\nroom: {size: [5, 4, 3], rt60: 0.2}\narray: {model: respeaker_usb, position: [2, 2, 1]}\n"
        "talkers: [{speech: john, position: [3, 3, 1]}]"
    )
    for name in "a.wav", "a.truth.csv":
        (tmp_path / name).write_text("old")
    before = contents(tmp_path)
    process = start("simulate", "long.yaml", *output, "--overwrite", cwd=tmp_path)
    while not list(tmp_path.glob(f".*/{output[0]}")):
        assert process.poll() is None, finish(process)
        time.sleep(0.02)
    outcome = end(process, number)
    # After a Ctrl-C that fell within an import, Python ends by the signal itself, which a shell shows alike.
    assert outcome.status in (128 + number, -number) and not outcome.err and contents(tmp_path) == before


@pytest.mark.parametrize("output", [("--plot", "a.png"), ("--output-bag", "speakers")])
def test_a_full_disk_leaves_the_earlier_output(tmp_path, output):
    for name in "talk", "speakers":
        with BagWriter(tmp_path / name) as writer:
            writer.write_audio(Frame(NOISE, 16000, 10**9))
    (tmp_path / "a.png").write_text("old")
    before = contents(tmp_path)
    process = start("locate", "talk", *ARRAY, *output, "--overwrite", cwd=tmp_path)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (10000, 10000))
    outcome = finish(process)
    assert outcome.status == 1 and outcome.err.splitlines()[-1].startswith(f"ssl-bnp: cannot write {output[1]}: ")
    assert "Traceback" not in outcome.err and contents(tmp_path) == before
