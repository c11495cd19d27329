"""The voices node: speakers as the voices of REP 155 (ROS4HRI), without their separated audio."""

import re
import time
from typing import Any

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Bool

from ssl_bnp.errors import InputError
from ssl_bnp.msg import SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.base import BaseNode
from ssl_bnp.nodes.life_cycle import run

NAMESPACE = "/humans/voices"
STALE = 2.0  # s without results, after which nobody is tracked


class VoicesNode(BaseNode):
    def __init__(self) -> None:
        # Imported here, so that a missing hri_msgs is one line.
        from hri_msgs.msg import IdsList
        from tf2_msgs.msg import TFMessage

        super().__init__("voices", read_only=True)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", self.values["id_prefix"]):
            raise InputError("id_prefix must be letters and digits, and start with a letter")
        self._tracked = self.create_publisher(IdsList, f"{NAMESPACE}/tracked", 10)
        self._frames = self.create_publisher(TFMessage, "/tf", 100)
        self._is_speaking: dict[str, Any] = {}
        self._last_listed: dict[str, float] = {}
        self._voices: set[str] = set()
        self.create_subscription(SpeakerArray, topics.SPEAKERS, self._on_speakers, 10)

    def tick(self) -> None:
        absent = {voice: time.monotonic() - listed for voice, listed in self._last_listed.items()}
        if any(absent[voice] > STALE for voice in self._voices):
            nobody = SpeakerArray()
            nobody.header.stamp = self.get_clock().now().to_msg()
            self._on_speakers(nobody)
            return
        # Not as soon as a voice has gone, or its last message would be lost.
        for voice in [voice for voice, seconds in absent.items() if seconds > 3 * STALE]:
            self.destroy_publisher(self._is_speaking.pop(voice))
            del self._last_listed[voice]

    def _on_speakers(self, message: SpeakerArray) -> None:
        voices = {f"{self.values['id_prefix']}{speaker.id}": speaker for speaker in message.speakers}
        for gone in self._voices - voices.keys():
            self._is_speaking[gone].publish(Bool(data=False))
        self._voices = set(voices)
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
        self._tracked.publish(self._tracked.msg_type(header=message.header, ids=list(voices)))


def main() -> int:
    return run(VoicesNode)
