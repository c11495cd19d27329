"""The localization node's way out for separated voices: as pieces, as turns, and the leader's for a recogniser."""

import secrets
from dataclasses import replace

from rclpy.duration import Duration
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.validate_full_topic_name import validate_full_topic_name
from rclpy.validate_topic_name import validate_topic_name

from ssl_bnp.errors import InputError
from ssl_bnp.io.frames import StampedResult
from ssl_bnp.io.pcm import Frame
from ssl_bnp.msg import TurnAudio, Voice
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.conversions import turn_audio_message, voice_message
from ssl_bnp.nodes.leading_voice import CHUNK, LeadingVoice
from ssl_bnp.nodes.outlet import Outlet
from ssl_bnp.nodes.parameters import LEADING_VOICE_TOPIC
from ssl_bnp.nodes.turn_audio import TurnCollector
from ssl_bnp.separation.voice import VOICE_RATE


def check_leading_topic(node: Node, topic: str) -> None:
    try:
        validate_topic_name(topic)
        name = node.resolve_topic_name(topic)
        validate_full_topic_name(name)
    except (NameValidationException, ValueError, RuntimeError) as error:
        raise InputError(f"{LEADING_VOICE_TOPIC.name} must be a topic's name, not {topic!r:.60}") from error
    own = {name for name, _ in node.get_subscriber_names_and_types_by_node(node.get_name(), node.get_namespace())}
    if name in own | {node.resolve_topic_name(each) for each in topics.ALL}:
        raise InputError(f"{LEADING_VOICE_TOPIC.name} cannot be {name}, which has another use here")


class VoiceTopics:
    """Every publisher keeps only its newest messages, so none waits for a subscriber."""

    def __init__(self, node: Node, leading_topic: str) -> None:
        self._node = node
        self._pieces = node.create_publisher(Voice, topics.VOICE_AUDIO, 100)
        self._turns = node.create_publisher(TurnAudio, topics.TURN_AUDIO, 10)
        self.outlet = Outlet(node, leading_topic)
        self._stream_id, self._sent = secrets.randbits(32), 0
        self._start(0)

    def _start(self, stream: int) -> None:
        self._stream, self._collector, self._leading = stream, TurnCollector(), LeadingVoice()

    def publish(self, stamped: StampedResult, *, paused: bool) -> None:
        """While `paused`, nothing goes out, and what was waiting to is discarded."""
        if stamped.stream != self._stream:
            self._start(stamped.stream)
        result = stamped.result
        if paused:
            self._collector.discard_audio()
            self._collector.add(replace(result, voices=()))
            self._leading = LeadingVoice()
            return
        if self._pieces.get_subscription_count():
            for voice in result.voices:
                self._pieces.publish(voice_message(stamped, voice))
        for chunk in self._leading.add(result, last=stamped.flushed):
            frame = Frame(chunk[:, None], VOICE_RATE, stamped.stamp, stamped.frame_id, self._stream_id, self._sent)
            self.outlet.publish(frame)
            self._sent += CHUNK
        for part in self._collector.add(result):
            self._turns.publish(turn_audio_message(stamped, part))

    def deliver(self) -> None:
        """Give the last turn time to arrive before the node ends."""
        self._turns.wait_for_all_acked(Duration(seconds=1))

    def close(self) -> None:
        self._node.destroy_publisher(self._pieces)
        self._node.destroy_publisher(self._turns)
        self.outlet.close()
