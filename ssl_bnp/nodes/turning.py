"""The array's orientation at the time of a frame, from transforms that may lag the audio. Needs no ROS."""

import time
from typing import NamedTuple, Protocol

from ssl_bnp.errors import InputError
from ssl_bnp.io.frames import LATEST
from ssl_bnp.io.pcm import SECOND, Frame

PATIENCE = 0.05  # s after a frame's arrival for its transform to come
OLDEST = SECOND // 2  # a transform that lags by more has stopped


class Orientation(NamedTuple):
    quaternion: tuple[float, float, float, float]
    stamp: int  # 0 where it never changes


class Transforms(Protocol):
    def lookup(self, fixed_frame: str, frame_id: str, stamp: int) -> Orientation:
        """At `stamp`, or the newest if that is 0. Raises `InputError` where there is none."""

    def clear(self) -> None:
        """Forget the transforms that change."""


class Turning:
    def __init__(self, transforms: Transforms) -> None:
        self._transforms = transforms
        self._stamp = 0

    def orientation(self, fixed_frame: str, frame: Frame, arrival: float) -> tuple[float, ...]:
        """The quaternion at the end of `frame`, which came at the `time.monotonic()` of `arrival`."""
        stamp = frame.end_stamp
        if stamp < self._stamp - LATEST:
            self._transforms.clear()  # a bag has looped, and TF would refuse its transforms as old
        self._stamp = stamp
        while True:
            try:
                return self._transforms.lookup(fixed_frame, frame.frame_id, stamp).quaternion
            except InputError:
                if time.monotonic() >= arrival + PATIENCE:
                    break
                time.sleep(PATIENCE / 10)
        newest = self._transforms.lookup(fixed_frame, frame.frame_id, 0)
        if abs(stamp - newest.stamp) > OLDEST:
            raise InputError(
                f"the newest transform is {(newest.stamp - stamp) / SECOND:+.1f} s from the audio; "
                "do all nodes have the same use_sim_time?"
            )
        return newest.quaternion
