"""What the capture and localization nodes cost, measured from outside as real processes."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rclpy
import soundfile
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.time import Time

from ssl_bnp.angles import unit_vectors
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.arrays.loading import load_array
from ssl_bnp.msg import SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.processes import node_process, private_node
from ssl_bnp.simulation.speech import VOICES, load_voice

RATE = 48000
WARM_UP = 2.0  # s
PATIENCE = 60.0  # s


def _write_talk(path: Path, preset: str, seconds: float) -> None:
    """Two people who never stop talking, in the open air."""
    microphones = load_array(preset).microphones
    audio = 1e-3 * np.random.default_rng(0).standard_normal((10 * RATE, len(microphones)), np.float32)
    for name, azimuth in zip(VOICES, (0.5, 2.5)):
        voice = np.resize(load_voice(name, RATE), len(audio))
        leads = np.rint(microphones @ unit_vectors(azimuth) / SPEED_OF_SOUND * RATE).astype(int)
        audio += np.stack([np.roll(voice, -lead) for lead in leads], axis=1) * (0.3 / np.abs(voice).max())
    with soundfile.SoundFile(path, "w", RATE, len(microphones), format="RF64") as file:
        for _ in range(int(seconds / 10) + 1):
            file.write(audio)


def _cpu_seconds(pid: int) -> float:
    """Of every thread, in the kernel too."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _run(node: Node, preset: str, seconds: float) -> dict[str, float]:
    namespace = f"{node.get_namespace()}/{preset}"
    delays: list[float] = []
    figures: dict[str, str] = {}

    def on_speakers(message: SpeakerArray) -> None:
        delays.append(time.time() - Time.from_msg(message.header.stamp).nanoseconds * 1e-9)

    def on_diagnostics(message: DiagnosticArray) -> None:
        for status in message.status:
            if f"/{status.name}" == f"{namespace}/localization":
                figures.update((pair.key, pair.value) for pair in status.values)

    def spin(duration: float, until: object = False) -> None:
        end = time.monotonic() + duration
        while time.monotonic() < end and not until:
            rclpy.spin_once(node, timeout_sec=0.1)

    node.create_subscription(SpeakerArray, f"{preset}/{topics.SPEAKERS}", on_speakers, 100)
    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 10)
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory()), "talk.wav")
        _write_talk(path, preset, seconds + 2 * WARM_UP)
        quiet = ("--log-level", "warn")
        processes = [
            stack.enter_context(node_process("localization", namespace, *quiet, array=preset)),
            stack.enter_context(node_process("capture", namespace, *quiet, file=path)),
        ]
        spin(PATIENCE, until=delays)
        if not delays:
            raise RuntimeError("the nodes gave no results")
        spin(WARM_UP)
        delays.clear()
        before = sum(_cpu_seconds(process.pid) for process in processes)
        spin(seconds)
        spent = sum(_cpu_seconds(process.pid) for process in processes) - before
    return {
        "cpu_percent": 100 * spent / seconds,
        "latency_p99_ms": float(figures["latency_p99_ms"]),
        "sound_to_subscriber_p99_ms": 1000 * float(np.percentile(delays, 99)),
        "frames_sent": int(figures["frames_used"]) + int(figures["frames_lost"]),
        "frames_lost": int(figures["frames_lost"]),
    }


def measure(seconds: float) -> dict[str, float]:
    """Play 8 and then 16 channels at 48 kHz through both nodes, for `seconds` each.

    At 8 channels: `cpu_percent` of one core; `latency_p99_ms`, from a frame's arrival at the node to its
    published result; `sound_to_subscriber_p99_ms`, from its last sample to that result in another process.
    At 16 channels: `frames_sent` and `frames_lost`.
    """
    with private_node("benchmark") as node:
        eight, sixteen = (_run(node, preset, seconds) for preset in ("matrix_creator", "minidsp_uma16"))
    return eight | {name: sixteen[name] for name in ("frames_sent", "frames_lost")}
