"""The voices node: speakers as the voices of REP 155 (ROS4HRI), without their separated audio."""

import re
import time
from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.time import Time
from std_msgs.msg import Bool, Header

from ssl_bnp.errors import InputError
from ssl_bnp.msg import SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.base import BaseNode
from ssl_bnp.nodes.conversions import time_message
from ssl_bnp.nodes.life_cycle import run
from ssl_bnp.nodes.voice_roster import STALE, VoiceRoster

NAMESPACE = "/humans/voices"
ROSTER = "/ssl_bnp/voice_roster"  # each node's own voices; the header holds its time of birth and its prefix


class VoicesNode(BaseNode):
    def __init__(self) -> None:
        # Imported here, so that a missing hri_msgs is one line.
        from hri_msgs.msg import IdsList
        from tf2_msgs.msg import TFMessage

        super().__init__("voices", read_only=True)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", self.values["id_prefix"]):
            raise InputError("id_prefix must be letters and digits, and start with a letter")
        self._tracked = self.create_publisher(IdsList, f"{NAMESPACE}/tracked", 10)
        self._roster = VoiceRoster(time.time_ns(), self.values["id_prefix"], time.monotonic())
        self._own = self.create_publisher(IdsList, ROSTER, 10)
        self.create_subscription(IdsList, ROSTER, self._on_member, 10)
        self._frames = self.create_publisher(TFMessage, "/tf", 100)
        self._is_speaking: dict[str, Any] = {}
        self._last_listed: dict[str, float] = {}
        self._voices: list[str] = []
        self._last_result = 0.0
        self.create_subscription(SpeakerArray, topics.SPEAKERS, self._on_speakers, 10)

    def tick(self) -> None:
        now = time.monotonic()
        self._roster.settle(self.count_publishers(ROSTER), now)
        if now - self._last_result > STALE:
            self._publish(SpeakerArray(header=Header(stamp=self.get_clock().now().to_msg())))
        self._tell_others()
        # Not as soon as a voice has gone, or its last message would be lost.
        for voice in [voice for voice, listed in self._last_listed.items() if now - listed > 3 * STALE]:
            self.destroy_publisher(self._is_speaking.pop(voice))
            del self._last_listed[voice]

    def _on_member(self, message: Any) -> None:
        born, prefix = Time.from_msg(message.header.stamp).nanoseconds, self._roster.prefix
        self._roster.hear(born, message.header.frame_id, message.ids, time.monotonic())
        if self._roster.prefix != prefix:
            self.get_logger().info(f"another node has the id_prefix {prefix}, so this takes {self._roster.prefix}")

    def _tell_others(self) -> None:
        header = Header(stamp=time_message(self._roster.born), frame_id=self._roster.prefix)
        self._own.publish(self._own.msg_type(header=header, ids=self._voices))

    def _on_speakers(self, message: SpeakerArray) -> None:
        self._last_result = time.monotonic()
        if self._roster.is_settled:
            self._publish(message)

    def _publish(self, message: SpeakerArray) -> None:
        voices = {f"{self._roster.prefix}{speaker.id}": speaker for speaker in message.speakers}
        before, self._voices = set(self._voices), list(voices)
        for gone in before - voices.keys():
            self._is_speaking[gone].publish(Bool(data=False))
        if before != voices.keys():
            self._tell_others()
        self._last_listed |= dict.fromkeys(voices, time.monotonic())
        transforms = []
        for voice, speaker in voices.items():
            if voice not in self._is_speaking:
                self._is_speaking[voice] = self.create_publisher(Bool, f"{NAMESPACE}/{voice}/is_speaking", 10)
            self._is_speaking[voice].publish(Bool(data=speaker.speaking))
            transforms.append(TransformStamped(header=message.header, child_frame_id=f"voice_{voice}"))
            transforms[-1].transform.translation = speaker.direction
        if transforms:
            self._frames.publish(self._frames.msg_type(transforms=transforms))
        if (tracked := self._roster.tracked(self._voices, time.monotonic())) is not None:
            self._tracked.publish(self._tracked.msg_type(header=message.header, ids=tracked))


def main() -> int:
    return run(VoicesNode)
