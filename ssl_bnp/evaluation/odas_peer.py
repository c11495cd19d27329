"""Times ODAS's localizer, tracker and separation on the benchmark's audio."""

import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ssl_bnp.arrays.odas_format import parse_config, read_odas
from ssl_bnp.errors import InputError
from ssl_bnp.files.text import read_text

_AUDIO = "audio.raw"


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + " ".join(f"{key} = {_written(each)};" for key, each in value.items()) + " }"
    return f"({', '.join(map(_written, value))})" if isinstance(value, list) else str(value)


def _silence(group: dict[str, Any]) -> None:
    """No socket, sound card or file that the user's configuration names is opened."""
    if "interface" in group:
        group["interface"] = {"type": '"blackhole"'}
    if "format" in group:
        group["format"] = '"undefined"'
    for value in group.values():
        if isinstance(value, dict):
            _silence(value)


class Odas:
    """`program` is `odaslive`. Its settings come from `config`; the array and the input are replaced."""

    def __init__(self, program: Path, config: Path) -> None:
        read_odas(config)  # for its errors
        self._program, self._text = program.resolve(), read_text(config)

    def config(self, microphones: np.ndarray, sample_rate: int, separate: bool = False) -> str:
        config = parse_config(self._text)
        _silence(config)
        source = {"type": '"file"', "path": f'"{_AUDIO}"'}
        config["raw"] |= {"fS": sample_rate, "hopSize": 128, "nBits": 16, "nChannels": len(microphones)}
        config["raw"]["interface"] = source
        config["mapping"]["map"] = list(range(1, len(microphones) + 1))
        model = config["general"]["mics"][0]
        config["general"]["mics"] = [model | {"mu": [f"{x:.6f}" for x in point]} for point in microphones]
        # ODAS skips every stage whose output goes nowhere.
        tracks = {"format": '"json"', "interface": {"type": '"file"', "path": '"tracks.json"'}}
        config.setdefault("sst", {})["tracked"] = tracks
        if separate:
            voices = config.setdefault("sss", {}).setdefault("postfiltered", {})
            voices["interface"] = {"type": '"file"', "path": '"voices.raw"'}
        return _written(config)[1:-1]

    @property
    def separation_mode(self) -> str:
        """Such as dds (delay and sum) or dgss (geometric source separation), which differ in cost."""
        return str(parse_config(self._text).get("sss", {}).get("mode_sep", "")).strip('"')

    def cpu_share(self, audio: np.ndarray, microphones: np.ndarray, sample_rate: int, separate: bool = False) -> float:
        """CPU seconds for a second of audio, without the start-up."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "odas.cfg").write_text(self.config(microphones, sample_rate, separate))
            pcm = (audio * (30000 / np.abs(audio).max())).astype("<i2")
            whole, start_up = self._run(folder, pcm), self._run(folder, pcm[:256])
        return (whole - start_up) * sample_rate / len(audio)

    def _run(self, folder: str, pcm: np.ndarray) -> float:
        pcm.tofile(Path(folder, _AUDIO))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([self._program, "-s", "-c", "odas.cfg"], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise InputError(f"{self._program} failed: {(done.stdout + done.stderr).strip()[-200:]}")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
