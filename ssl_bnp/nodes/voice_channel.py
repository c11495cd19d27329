"""The topics of one voice of REP 155."""

import time
from collections import deque

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Bool

from ssl_bnp.nodes.inlet import message_class
from ssl_bnp.nodes.recogniser_formats import audio_data

DISCOVERY = 3.0  # s that the first audio waits for a subscriber, who can only now learn of the topic
_DEPTH = 32  # pieces; more than come in that time


class VoiceChannel:
    def __init__(self, node: Node, namespace: str) -> None:
        self.used = self._created = time.monotonic()
        self._node, self._namespace = node, namespace
        self._is_speaking = node.create_publisher(Bool, f"{namespace}/is_speaking", 10)
        self._audio: Publisher | None = None
        self._waiting: deque[np.ndarray] = deque(maxlen=_DEPTH)

    def set_speaking(self, speaking: bool) -> None:
        self.used = time.monotonic()
        self._is_speaking.publish(Bool(data=speaking))
        self._send_waiting()

    def add_audio(self, samples: np.ndarray) -> None:
        """Raises `InputError` without audio_common_msgs."""
        if self._audio is None:
            topic = f"{self._namespace}/audio"
            kind = message_class("audio_common_msgs/msg/AudioData", topic)
            self._audio = self._node.create_publisher(kind, topic, _DEPTH)
        self._waiting.append(samples)
        self._send_waiting()

    def _send_waiting(self) -> None:
        if not (self._audio and self._waiting):
            return
        if self._audio.get_subscription_count():
            # As one message, which fits the shortest queue.
            self._audio.publish(audio_data(self._audio.msg_type, np.concatenate(self._waiting)))
            self._waiting.clear()
        elif time.monotonic() - self._created > DISCOVERY:
            self._waiting.clear()

    def close(self) -> None:
        for publisher in filter(None, (self._is_speaking, self._audio)):
            self._node.destroy_publisher(publisher)
