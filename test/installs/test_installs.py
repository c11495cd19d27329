"""Each way to install the last commit does the main job outside the checkout: `make test-installs`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).parents[2]
SCENE = """
duration: 6
room: {size: [5, 4, 3], rt60: 0.2}
array: {model: respeaker_usb, position: [2, 2, 1]}
talkers: [{speech: john, position: [3, 3, 1.2]}]
"""


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if "PYTHON" not in name} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_locates(command, recording, **options):
    lines = run(*command, "locate", recording, "--array", "respeaker_usb", "--json", **options).splitlines()
    azimuths = [speaker["azimuth_deg"] for line in lines for speaker in json.loads(line)["speakers"]]
    assert len(azimuths) > 20 and np.median(azimuths) == pytest.approx(45, abs=10)


def install(folder, requirement):
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run("venv/bin/pip", "install", "--no-compile", requirement, cwd=folder)
    return [folder / "venv" / "bin" / "ssl-bnp"]


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """A folder with a scene, and its audio as a file and as a bag."""
    folder = tmp_path_factory.mktemp("room")
    (folder / "scene.yaml").write_text(SCENE)
    for output in (["talk.wav"], ["bag", "--bag"]):
        run(CHECKOUT / "scripts" / "run", "ssl-bnp", "simulate", "scene.yaml", *output, cwd=folder)
    return folder


def test_wheel(tmp_path, room):
    run("git", "clone", CHECKOUT, "source", cwd=tmp_path)
    run(sys.executable, "-m", "build", "--outdir", ".", "source", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    command = install(tmp_path, f"{wheel}[bags]")
    assert_locates(command, "talk.wav", cwd=room)
    assert_locates(command, "bag", cwd=room)


def test_pip_from_git(tmp_path, room):
    assert_locates(install(tmp_path, f"git+file://{CHECKOUT}"), "talk.wav", cwd=room)


def test_colcon_workspace(tmp_path, room):
    with_ros = CHECKOUT / "scripts" / "run"
    run("git", "clone", CHECKOUT, "src/ssl_bnp", cwd=tmp_path)
    run(with_ros, "colcon", "build", cwd=tmp_path)
    run("rm", "-rf", "src", "build", cwd=tmp_path)
    options = {"cwd": room, "SSL_BNP_INSTALL": str(tmp_path / "install")}
    prefix = tmp_path / "install" / "ssl_bnp"
    assert str(prefix) in run(with_ros, "python", "-c", "import ssl_bnp; print(ssl_bnp.__file__)", **options)
    assert_locates([with_ros, "ssl-bnp"], "bag", **options)
    assert re.search(r"A: +45 +\d: +[345]\d\n", run(with_ros, prefix / "lib/ssl_bnp/demo", "scene.yaml", **options))
    for folder in ("launch", "config"):
        shipped = {path.name for path in (tmp_path / prefix / "share" / "ssl_bnp" / folder).iterdir()}
        assert shipped == {path.name for path in (CHECKOUT / folder).glob("*.*")}
