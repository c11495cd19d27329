"""An example to copy: turns a robot toward whoever has the floor. The array faces forward, with z up.

Of those whose turns are open, that is the one who began first: a breath or an interjection does not move the robot.
"""

import signal

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from ssl_bnp.msg import SpeakerArray, Turn

GAIN = 1.5  # 1/s
MAX_SPEED = 1.0  # rad/s
CLOSE_ENOUGH = 0.1  # rad
LONGEST_PAUSE = 2.0  # s; a turn whose talker is silent for longer has lost its end
LONGEST_STEP = 0.5  # s between two results


def seconds(stamp: object) -> float:
    return float(Time.from_msg(stamp).nanoseconds / 1e9)


class TurnToSpeaker(Node):
    def __init__(self) -> None:
        super().__init__("turn_to_speaker")
        self._commands = self.create_publisher(Twist, "cmd_vel", 10)
        self.create_timer(0.5, self._match_the_base)
        self._talkers: list[int] = []  # whose turns are open, the oldest first
        self._angle = self._speed = self._time = 0.0  # left to turn, as last commanded, and of the last result
        self._watchdog = self.create_timer(LONGEST_STEP, self._halt)  # stops the robot when results stop
        self.create_subscription(Turn, "turns", self._on_turn, 10)
        self.create_subscription(SpeakerArray, "speakers", self._on_speakers, 1)

    def _match_the_base(self) -> None:
        """Some bases take `Twist`, and others, such as Jazzy's diff_drive_controller, only `TwistStamped`."""
        wanted = {each.topic_type for each in self.get_subscriptions_info_by_topic(self._commands.topic_name)}
        kind = TwistStamped if "geometry_msgs/msg/TwistStamped" in wanted else Twist
        if wanted and kind is not self._commands.msg_type:
            self.destroy_publisher(self._commands)
            self._commands = self.create_publisher(kind, "cmd_vel", 10)

    def _on_turn(self, turn: Turn) -> None:
        self._talkers = [talker for talker in self._talkers if talker != turn.id] + ([] if turn.ended else [turn.id])

    def _on_speakers(self, message: SpeakerArray) -> None:
        self._watchdog.reset()
        before, self._time = self._time, seconds(message.header.stamp)
        heard = {each.id: each for each in message.speakers if self._time - seconds(each.last_spoke) < LONGEST_PAUSE}
        talker = next((heard[talker] for talker in self._talkers if talker in heard), None)
        if talker and talker.speaking:
            self._angle = talker.azimuth
        else:  # finish the move by dead reckoning, so that a short call is enough
            self._angle -= self._speed * (
                self._time - before if 0 < self._time - before < LONGEST_STEP else LONGEST_STEP
            )
        self.turn(max(-MAX_SPEED, min(GAIN * self._angle, MAX_SPEED)) if abs(self._angle) > CLOSE_ENOUGH else 0.0)

    def _halt(self) -> None:
        self._angle = 0.0
        self.turn()

    def turn(self, speed: float = 0.0) -> None:
        """Says "stop" only once, which leaves cmd_vel to others while nobody speaks."""
        if speed or self._speed:
            command = TwistStamped()
            command.header.stamp, command.header.frame_id = self.get_clock().now().to_msg(), "base_link"
            command.twist.angular.z = speed
            self._commands.publish(command if self._commands.msg_type is TwistStamped else command.twist)
        self._speed = speed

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
