"""The array's pose at the time of a frame, from transforms that may lag the audio. Needs no ROS."""

import time
from typing import Protocol

from ssl_bnp.errors import InputError
from ssl_bnp.io.frames import LATEST
from ssl_bnp.io.pcm import SECOND, Frame
from ssl_bnp.io.tf_chain import CACHE_TIME, STALE
from ssl_bnp.io.transforms import Transform
from ssl_bnp.tracking.odometry import Odometry

PATIENCE = 0.05  # s after a frame's arrival for its transform to come


class Transforms(Protocol):
    def lookup(self, fixed_frame: str, frame_id: str, stamp: int) -> tuple[Transform, int]:
        """The pose at `stamp`, or the newest if that is 0, and its stamp. Raises `InputError` where there is none."""

    def rewind(self, stamp: int) -> None:
        """Forget the transforms that change, but for those that have just come with about this `stamp`."""


class Poses:
    def __init__(self, transforms: Transforms) -> None:
        self._transforms = transforms
        self._stamp = 0

    def at(self, fixed_frame: str, frame: Frame, arrival: float) -> Transform:
        """At the end of `frame`, which came at the `time.monotonic()` of `arrival`. Raises `InputError` without one."""
        stamp = frame.end_stamp
        if stamp < self._stamp - LATEST:
            self._transforms.rewind(stamp)  # a bag has looped, and TF would refuse its transforms as old
        self._stamp = stamp
        pose = self._await(fixed_frame, frame.frame_id, stamp, arrival + PATIENCE)
        Odometry().give(pose.orientation, pose.position)  # or the localizer would refuse the audio with it
        return pose

    def _await(self, fixed_frame: str, frame_id: str, stamp: int, deadline: float) -> Transform:
        while True:
            try:
                return self._transforms.lookup(fixed_frame, frame_id, stamp)[0]
            except InputError:
                if time.monotonic() >= deadline:
                    break
                time.sleep(PATIENCE / 10)
        pose, newest = self._transforms.lookup(fixed_frame, frame_id, 0)
        if newest - stamp > CACHE_TIME:
            self._transforms.rewind(stamp)  # one wrong stamp would shut all the right ones out
        if abs(stamp - newest) > STALE:
            raise InputError(
                f"the newest transform is {(newest - stamp) / SECOND:+.1f} s from the audio; "
                "do all nodes have the same use_sim_time?"
            )
        return pose
