"""An example to copy: turns a robot toward whoever speaks. The array faces forward, with z up."""

import signal

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ssl_bnp.msg import SpeakerArray

GAIN = 1.5  # 1/s
MAX_SPEED = 1.0  # rad/s
CLOSE_ENOUGH = 0.1  # rad


class TurnToSpeaker(Node):
    def __init__(self) -> None:
        super().__init__("turn_to_speaker")
        self._commands = self.create_publisher(Twist, "cmd_vel", 10)
        self.create_timer(0.5, self._match_the_base)
        self._turning = False
        self._watchdog = self.create_timer(0.5, self.turn)  # stops the robot when results stop
        self.create_subscription(SpeakerArray, "speakers", self._on_speakers, 1)

    def _match_the_base(self) -> None:
        """Some bases take `Twist`, and others, such as Jazzy's diff_drive_controller, only `TwistStamped`."""
        wanted = {each.topic_type for each in self.get_subscriptions_info_by_topic(self._commands.topic_name)}
        kind = TwistStamped if "geometry_msgs/msg/TwistStamped" in wanted else Twist
        if wanted and kind is not self._commands.msg_type:
            self.destroy_publisher(self._commands)
            self._commands = self.create_publisher(kind, "cmd_vel", 10)

    def _on_speakers(self, message: SpeakerArray) -> None:
        self._watchdog.reset()
        azimuth = message.speakers[0].azimuth if message.count else 0.0
        self.turn(max(-MAX_SPEED, min(GAIN * azimuth, MAX_SPEED)) if abs(azimuth) > CLOSE_ENOUGH else 0.0)

    def turn(self, speed: float = 0.0) -> None:
        """Says "stop" only once, which leaves cmd_vel to others while nobody speaks."""
        if speed or self._turning:
            command = TwistStamped()
            command.header.stamp, command.header.frame_id = self.get_clock().now().to_msg(), "base_link"
            command.twist.angular.z = speed
            self._commands.publish(command if self._commands.msg_type is TwistStamped else command.twist)
        self._turning = bool(speed)

    def stop(self) -> None:
        """A message that is still on its way is lost with its publisher."""
        self.turn()
        self._commands.wait_for_all_acked(Duration(seconds=2))


def main() -> None:
    # rclpy's own handlers would shut down before the robot could be stopped.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    node = TurnToSpeaker()
    while not signals:
        rclpy.spin_once(node, timeout_sec=0.2)
    node.stop()
    node.destroy_node()
    rclpy.shutdown()
