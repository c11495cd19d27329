"""The localization node's way out: each result on the topics that show it."""

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from ssl_bnp.io.frames import StampedResult
from ssl_bnp.io.transforms import Transform
from ssl_bnp.msg import SpeakerArray, SpeakerPositionArray, Turn
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.conversions import pose_message, positions_message, speakers_message, turn_message
from ssl_bnp.nodes.markers import markers_message
from ssl_bnp.nodes.places import places_of


class SpeakerTopics:
    def __init__(self, node: Node) -> None:
        self._speakers = node.create_publisher(SpeakerArray, topics.SPEAKERS, 100)
        self._positions = node.create_publisher(SpeakerPositionArray, topics.POSITIONS, 100)
        self._turns = node.create_publisher(Turn, topics.TURNS, 100)
        self._leading = node.create_publisher(PoseStamped, topics.LEADING_SPEAKER, 10)
        self._markers = node.create_publisher(MarkerArray, topics.MARKERS, 10)

    def publish(self, stamped: StampedResult, fixed_frame: str, pose: Transform | None) -> None:
        """`pose` is the array's in `fixed_frame`, where that is known."""
        if not stamped.flushed:
            self._publish_step(stamped, fixed_frame, pose)
        for turn in (*stamped.result.turns_ended, *stamped.result.turns_begun):
            self._turns.publish(turn_message(stamped, turn))

    def _publish_step(self, stamped: StampedResult, fixed_frame: str, pose: Transform | None) -> None:
        message = speakers_message(stamped)
        self._speakers.publish(message)
        if message.count and self._leading.get_subscription_count():
            self._leading.publish(pose_message(message.header, message.speakers[0]))
        locates = bool(fixed_frame and self._positions.get_subscription_count())
        draws = self._markers.get_subscription_count()
        places = places_of(stamped.result.speakers, pose) if pose and (locates or draws) else []
        if locates:
            self._positions.publish(positions_message(stamped.stamp, fixed_frame, places))
        if draws:
            self._markers.publish(markers_message(message, places))

    def deliver(self) -> None:
        """Give the last turn time to arrive before the node ends."""
        self._turns.wait_for_all_acked(Duration(seconds=1))
