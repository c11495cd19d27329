"""A publisher of mono audio that takes on the type of its topic's subscribers."""

from rclpy.node import Node

from ssl_bnp.errors import InputError
from ssl_bnp.io.pcm import FRAME_TYPE, Frame
from ssl_bnp.msg import AudioFrame
from ssl_bnp.nodes.inlet import message_class
from ssl_bnp.nodes.recogniser_formats import FORMATS

DEPTH = 64  # messages kept for a subscriber that missed them


class Outlet:
    def __init__(self, node: Node, topic: str) -> None:
        self.topic, self._node = topic, node
        self._type_name = FRAME_TYPE
        self._publisher = node.create_publisher(AudioFrame, topic, DEPTH)

    def match(self) -> None:
        """Publish anew if the subscribers want another type. Raises `InputError` if it cannot be given."""
        name = self._publisher.topic_name
        wanted = {each.topic_type for each in self._node.get_subscriptions_info_by_topic(name)}
        type_name = next((each for each in FORMATS if each in wanted), None)
        if wanted and type_name is None:
            raise InputError(f"a subscriber of {name} takes {min(wanted)}; it can have {', '.join(FORMATS)}")
        if type_name and type_name != self._type_name:
            kind = message_class(type_name, name)
            self.close()
            self._publisher, self._type_name = self._node.create_publisher(kind, self.topic, DEPTH), type_name
        if len(wanted) > 1:
            raise InputError(f"the subscribers of {name} take several types, and only {type_name} is published")

    def publish(self, frame: Frame) -> None:
        if self._publisher.get_subscription_count():
            self._publisher.publish(FORMATS[self._type_name](self._publisher.msg_type, frame))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
