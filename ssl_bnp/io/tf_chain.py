"""The pose of one TF frame in another, by tf2's rules and without ROS. Only the links between the two are kept."""

import math
from bisect import bisect_left, insort
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from ssl_bnp.errors import InputError
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.io.transforms import Transform

CACHE_TIME = 10 * SECOND  # of each link's past, as in tf2
CACHE_SIZE = 10_000  # transforms of each link, whatever their stamps
STALE = SECOND // 2  # a link whose nearest transform is further off has stopped
LOOP = SECOND  # a stamp from further back shows that the clock has started again

_STAMP = attrgetter("stamp")


class Sample(NamedTuple):
    """One transform of a `TFMessage`."""

    parent: str
    child: str
    stamp: int
    transform: Transform
    static: bool


def read_sample(stamped: Any, static: bool) -> Sample:
    """From a `TransformStamped`. Refuses what tf2 refuses."""
    t, q, header = stamped.transform.translation, stamped.transform.rotation, stamped.header
    parent, child = header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
    norm = math.hypot(q.x, q.y, q.z, q.w)
    if not (parent and child and parent != child and abs(norm * norm - 1) < 0.01 and math.isfinite(t.x + t.y + t.z)):
        raise InputError(f"the transform from {parent!r:.60} to {child!r:.60} is not valid")
    transform = Transform((t.x, t.y, t.z), (q.x / norm, q.y / norm, q.z / norm, q.w / norm))
    return Sample(parent, child, header.stamp.sec * SECOND + header.stamp.nanosec, transform, static)


def lineage(tree: Mapping[str, Sample], frame: str) -> list[str]:
    """`frame`, its parent, and so on to the root. `tree` holds a sample for each child."""
    frames = {frame: None}
    while frame in tree and (frame := tree[frame].parent) not in frames:
        frames[frame] = None
    return list(frames)


class _Link:
    def __init__(self, first: Sample) -> None:
        self._samples = [first]

    def add(self, sample: Sample) -> None:
        samples = self._samples
        if sample.parent != samples[-1].parent:
            return
        if sample.static or samples[-1].static or sample.stamp < samples[-1].stamp - LOOP:
            samples.clear()
        insort(samples, sample, key=_STAMP)
        old = bisect_left(samples, samples[-1].stamp - CACHE_TIME, key=_STAMP)
        del samples[: max(old, len(samples) - CACHE_SIZE)]

    def at(self, stamp: int) -> Transform | None:
        samples = self._samples
        later = bisect_left(samples, stamp, key=_STAMP)
        if 0 < later < len(samples):
            before, after = samples[later - 1 : later + 1]
            return before.transform.toward(after.transform, (stamp - before.stamp) / (after.stamp - before.stamp))
        nearest = samples[-1 if later else 0]
        return nearest.transform if nearest.static or abs(nearest.stamp - stamp) <= STALE else None


class Chain:
    """The links from a frame up to the nearest ancestor that it shares with the fixed frame, and down to that."""

    def __init__(self, tree: Mapping[str, Sample], fixed_frame: str, frame: str) -> None:
        """The two frames must have one root in `tree`."""
        above_frame, above_fixed = lineage(tree, frame), lineage(tree, fixed_frame)
        self.fixed_frame = fixed_frame
        self._up = [child for child in above_frame if child not in above_fixed]
        self._down = [child for child in above_fixed if child not in above_frame]
        self.links = {child: _Link(tree[child]) for child in self._up + self._down}

    def add(self, sample: Sample) -> None:
        if link := self.links.get(sample.child):
            link.add(sample)

    def pose_at(self, stamp: int) -> Transform | None:
        """None where a link has no transform near `stamp`."""
        frame, fixed = self._in_ancestor(self._up, stamp), self._in_ancestor(self._down, stamp)
        return fixed.inverse() @ frame if frame and fixed else None

    def _in_ancestor(self, children: list[str], stamp: int) -> Transform | None:
        pose = Transform()
        for child in children:
            if (step := self.links[child].at(stamp)) is None:
                return None
            pose = step @ pose
        return pose
