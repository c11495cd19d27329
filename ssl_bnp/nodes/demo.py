"""Plays a simulated room through the real nodes, and prints their estimates beside the truth."""

import argparse
import math
import sys
from collections import deque
from contextlib import suppress

import rclpy

from ssl_bnp.evaluation.metrics import match
from ssl_bnp.msg import Speaker, SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.parameters import SCENE
from ssl_bnp.nodes.processes import node_process, private_node

ROW_SECONDS = 0.5
SAME_TALKER = math.radians(20)


def _seconds(message: SpeakerArray) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def _listed(speakers: list[Speaker], labels: list[str]) -> str:
    parts = [f"{label:>2}:{round(math.degrees(s.azimuth)):>5}" for label, s in zip(labels, speakers)]
    return "  ".join(parts) or " -"


class Table:
    """A row for every half second of audio, and a count of the talkers found in them."""

    def __init__(self) -> None:
        self.truths: deque[SpeakerArray] = deque(maxlen=200)
        self.rows = self._talkers = self._ghosts = 0
        self._errors: list[float] = []
        self._start: float | None = None

    def add(self, estimate: SpeakerArray) -> None:
        time = _seconds(estimate)
        if self._start is None:
            self._start = time
            print(f"\nWho speaks, and their azimuth in degrees\n{'time':>7}   {'truth':<32}estimate")
        if not self.truths or time - self._start < self.rows * ROW_SECONDS:
            return
        truth = min(self.truths, key=lambda each: abs(_seconds(each) - time))
        real, found = (sorted(m.speakers[: m.count], key=lambda s: s.azimuth) for m in (truth, estimate))
        names = _listed(real, [chr(ord("A") + (s.id - 1) % 26) for s in real])
        print(
            f"{time - self._start:5.1f} s  {names:<32}{_listed(found, [str(s.id) for s in found])}",
            flush=True,
        )
        pairs = match([s.azimuth for s in found], [s.azimuth for s in real], SAME_TALKER)
        self._errors += [error for _, _, error in pairs]
        self.rows += 1
        self._talkers += len(real)
        talkers = [s.azimuth for s in truth.speakers]
        self._ghosts += len(found) - len(match([s.azimuth for s in found], talkers, SAME_TALKER))

    def summary(self) -> str:
        error = math.degrees(sum(self._errors) / len(self._errors)) if self._errors else math.nan
        return (
            f"In these rows: {len(self._errors)} of {self._talkers} found, "
            f"{error:.1f} degrees off on average; {self._ghosts} reported where no talker is."
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default=SCENE.default, help=SCENE.meaning)
    scene, table = parser.parse_args().scene, Table()
    with private_node("demo") as node:
        node.create_subscription(SpeakerArray, topics.TRUTH, lambda truth: table.truths.append(truth), 100)
        node.create_subscription(SpeakerArray, topics.SPEAKERS, table.add, 100)
        with (
            suppress(KeyboardInterrupt),
            node_process("localization", node.get_namespace()) as localization,
            node_process("simulator", node.get_namespace(), scene=scene) as simulator,
        ):
            while simulator.poll() is None and localization.poll() is None:
                rclpy.spin_once(node, timeout_sec=0.2)
    if not table.rows or simulator.returncode or localization.returncode:
        print("The nodes gave no results, or failed; their messages are above.", file=sys.stderr)
        return 1
    print(table.summary())
    return 0
