"""The voices node: speakers as the voices of REP 155 (ROS4HRI)."""

import re
import time
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped, Vector3
from std_msgs.msg import Header

from ssl_bnp.errors import InputError
from ssl_bnp.msg import Speaker, SpeakerArray, SpeakerPositionArray, Voice
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.base import BaseNode
from ssl_bnp.nodes.conversions import header_message, stamp_of
from ssl_bnp.nodes.life_cycle import run
from ssl_bnp.nodes.voice_channel import VoiceChannel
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
        self._channels: dict[str, VoiceChannel] = {}
        self._ranges: dict[int, float] = {}
        self._voices: list[str] = []
        self._last_result = self._last_positions = 0.0
        self.create_subscription(SpeakerArray, topics.SPEAKERS, self._on_speakers, 10)
        self.create_subscription(SpeakerPositionArray, topics.POSITIONS, self._on_positions, 10)
        self.create_subscription(Voice, topics.VOICE_AUDIO, self._on_audio, 100)

    def tick(self) -> None:
        now = time.monotonic()
        self._roster.settle(self.count_publishers(ROSTER), now)
        if now - self._last_result > STALE:
            self._publish(SpeakerArray(header=Header(stamp=self.get_clock().now().to_msg())))
        if now - self._last_positions > STALE:
            self._ranges = {}
        self._tell_others()
        # Not as soon as a voice has gone, or its last message would be lost.
        for voice in [voice for voice, channel in self._channels.items() if now - channel.used > 3 * STALE]:
            self._channels.pop(voice).close()

    def _on_member(self, message: Any) -> None:
        born, prefix = stamp_of(message.header.stamp), self._roster.prefix
        self._roster.hear(born, message.header.frame_id, message.ids, time.monotonic())
        if self._roster.prefix != prefix:
            self.get_logger().info(f"another node has the id_prefix {prefix}, so this takes {self._roster.prefix}")

    def _tell_others(self) -> None:
        header = header_message(self._roster.born, self._roster.prefix)
        self._own.publish(self._own.msg_type(header=header, ids=self._voices))

    def _on_speakers(self, message: SpeakerArray) -> None:
        self._last_result = time.monotonic()
        if self._roster.is_settled:
            self._publish(message)

    def _on_positions(self, message: SpeakerPositionArray) -> None:
        self._last_positions = time.monotonic()
        self._ranges = {each.id: each.range for each in message.speakers}

    def _on_audio(self, message: Voice) -> None:
        if self._roster.is_settled:
            try:
                self._channel(f"{self._roster.prefix}{message.id}").add_audio(np.asarray(message.data))
            except InputError as error:
                self.diagnostics.report(str(error), error=True)

    def _channel(self, voice: str) -> VoiceChannel:
        if voice not in self._channels:
            self._channels[voice] = VoiceChannel(self, f"{NAMESPACE}/{voice}")
        return self._channels[voice]

    def _offset(self, speaker: Speaker) -> Vector3:
        """From the array; 1 m long until the talker's position is known."""
        reach, direction = self._ranges.get(speaker.id, 1.0), speaker.direction
        return Vector3(x=reach * direction.x, y=reach * direction.y, z=reach * direction.z)

    def _publish(self, message: SpeakerArray) -> None:
        voices = {f"{self._roster.prefix}{speaker.id}": speaker for speaker in message.speakers}
        before, self._voices = set(self._voices), list(voices)
        for gone in before - voices.keys():
            self._channel(gone).set_speaking(False)
        if before != voices.keys():
            self._tell_others()
        transforms = []
        for voice, speaker in voices.items():
            self._channel(voice).set_speaking(speaker.speaking)
            transforms.append(TransformStamped(header=message.header, child_frame_id=f"{topics.VOICE_FRAME}{voice}"))
            transforms[-1].transform.translation = self._offset(speaker)
        if transforms:
            self._frames.publish(self._frames.msg_type(transforms=transforms))
        if (tracked := self._roster.tracked(self._voices, time.monotonic())) is not None:
            self._tracked.publish(self._tracked.msg_type(header=message.header, ids=tracked))


def main() -> int:
    return run(VoicesNode)
