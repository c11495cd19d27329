"""Runs `ssl-bnp` for tests, in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import ssl_bnp
from ssl_bnp.cli.main import main

COMMAND = (sys.executable, "-m", "ssl_bnp.cli")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def results(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def refusal(*arguments):
    """The one line with which the command refuses."""
    outcome = run(*arguments)
    assert outcome.status and not outcome.out and outcome.err.count("\n") == 1, outcome
    return outcome.err


def environment(**variables):
    """In which a process imports the same package as the tests do."""
    paths = [str(Path(ssl_bnp.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | variables


def start(*arguments, env=None, **streams):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment(**env or {}), **pipes)


def finish(process, data=None):
    try:
        out, err = process.communicate(data, timeout=120)
    finally:
        process.kill()
    return Outcome(process.returncode, (out or b"").decode(), (err or b"").decode())
