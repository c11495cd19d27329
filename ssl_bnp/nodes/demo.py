"""Plays a simulated room through the real nodes, and prints their estimates beside the truth."""

import argparse
import math
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from statistics import median

import rclpy

from ssl_bnp.errors import InputError
from ssl_bnp.evaluation.metrics import match
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.msg import AudioFrame, Speaker, SpeakerArray, SpeakerPositionArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.conversions import stamp_of
from ssl_bnp.nodes.parameters import SCENE
from ssl_bnp.nodes.processes import node_process, private_node
from ssl_bnp.simulation.routes import ROOM_FRAME
from ssl_bnp.simulation.scenes import Scene, load_scene

ROW_SECONDS = 0.5
SAME_TALKER = math.radians(20)


def _seconds(message: SpeakerArray | AudioFrame) -> float:
    return stamp_of(message.header.stamp) / SECOND


def _listed(speakers: list[Speaker], labels: list[str], distances: Mapping[int, float]) -> str:
    parts = [
        f"{label:>2}:{round(math.degrees(s.azimuth)):>5}" + (f" {distances[s.id]:4.1f} m" if s.id in distances else "")
        for label, s in zip(labels, speakers)
    ]
    return "  ".join(parts) or " -"


class Table:
    """A row for every half second of audio, and a count of the talkers found in them."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._scene_start = scene, 0.0
        self._distances: dict[int, float] = {}
        self._distance_errors: list[float] = []
        self.truths: deque[SpeakerArray] = deque(maxlen=200)
        self.rows = self._talkers = self._ghosts = 0
        self._errors: list[float] = []
        self._start: float | None = None

    def add_audio(self, frame: AudioFrame) -> None:
        self._scene_start = _seconds(frame) - frame.first_sample / frame.sample_rate

    def add_positions(self, positions: SpeakerPositionArray) -> None:
        self._distances = {each.id: each.distance for each in positions.speakers}

    def _true_distances(self, time: float) -> dict[int, float]:
        """Only an array that moves can tell them."""
        scene, time = self._scene, time - self._scene_start
        array, talkers = scene.route.pose_at(time).position, scene.talkers if scene.route.moves else ()
        return {number: math.dist(each.position_at(time)[:2], array[:2]) for number, each in enumerate(talkers, 1)}

    def add(self, estimate: SpeakerArray) -> None:
        time = _seconds(estimate)
        if self._start is None:
            self._start = time
            print(f"\nWho speaks, and their azimuth in degrees\n{'time':>7}   {'truth':<32}estimate")
        if not self.truths or time - self._start < self.rows * ROW_SECONDS:
            return
        truth = min(self.truths, key=lambda each: abs(_seconds(each) - time))
        real, found = (sorted(m.speakers[: m.count], key=lambda s: s.azimuth) for m in (truth, estimate))
        true_distances = self._true_distances(time)
        names = _listed(real, [chr(ord("A") + (s.id - 1) % 26) for s in real], true_distances)
        print(
            f"{time - self._start:5.1f} s  {names:<32}{_listed(found, [str(s.id) for s in found], self._distances)}",
            flush=True,
        )
        pairs = match([s.azimuth for s in found], [s.azimuth for s in real], SAME_TALKER)
        self._errors += [error for _, _, error in pairs]
        self._distance_errors += [
            abs(self._distances[found[i].id] / true_distances[real[j].id] - 1)
            for i, j, _ in pairs
            if found[i].id in self._distances
        ]
        self.rows += 1
        self._talkers += len(real)
        talkers = [s.azimuth for s in truth.speakers]
        self._ghosts += len(found) - len(match([s.azimuth for s in found], talkers, SAME_TALKER))

    def summary(self) -> str:
        error = math.degrees(sum(self._errors) / len(self._errors)) if self._errors else math.nan
        summary = (
            f"In these rows: {len(self._errors)} of {self._talkers} found, "
            f"{error:.1f} degrees off on average; {self._ghosts} reported where no talker is."
        )
        if errors := self._distance_errors:
            summary += f" {len(errors)} had a distance, {median(errors):.0%} off in the median."
        return summary


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default=SCENE.default, help=SCENE.meaning)
    name = parser.parse_args().scene
    try:
        scene = load_scene(name)
    except InputError as error:
        parser.error(str(error))
    table, fixed_frame = Table(scene), ROOM_FRAME if scene.route.moves and find_spec("tf2_ros") else ""
    if scene.route.moves and not fixed_frame:
        print("Without tf2_ros the array's motion is not known: there are no distances, and ids will change.")
    with private_node("demo") as node:
        node.create_subscription(SpeakerArray, topics.TRUTH, lambda truth: table.truths.append(truth), 100)
        node.create_subscription(SpeakerArray, topics.SPEAKERS, table.add, 100)
        if scene.route.moves:
            node.create_subscription(AudioFrame, topics.AUDIO, table.add_audio, 1)
            node.create_subscription(SpeakerPositionArray, topics.POSITIONS, table.add_positions, 1)
        with (
            suppress(KeyboardInterrupt),
            node_process("localization", node.get_namespace(), fixed_frame=fixed_frame) as localization,
            node_process("simulator", node.get_namespace(), scene=name, wait_for="localization") as simulator,
        ):
            while simulator.poll() is None and localization.poll() is None:
                rclpy.spin_once(node, timeout_sec=0.2)
    if not table.rows or simulator.returncode or localization.returncode:
        print("The nodes gave no results, or failed; their messages are above.", file=sys.stderr)
        return 1
    print(table.summary())
    return 0
