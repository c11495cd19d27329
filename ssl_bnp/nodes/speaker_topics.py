"""The localization node's way out: each result on the topics that show it."""

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from ssl_bnp.io.frames import StampedResult
from ssl_bnp.msg import SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.conversions import pose_message, speakers_message
from ssl_bnp.nodes.markers import markers_message


class SpeakerTopics:
    def __init__(self, node: Node) -> None:
        self._speakers = node.create_publisher(SpeakerArray, topics.SPEAKERS, 100)
        self._leading = node.create_publisher(PoseStamped, "leading_speaker", 10)
        self._markers = node.create_publisher(MarkerArray, "speaker_markers", 10)

    def publish(self, stamped: StampedResult) -> None:
        message = speakers_message(stamped)
        self._speakers.publish(message)
        if message.count and self._leading.get_subscription_count():
            self._leading.publish(pose_message(message.header, message.speakers[0]))
        if self._markers.get_subscription_count():
            self._markers.publish(markers_message(message))
