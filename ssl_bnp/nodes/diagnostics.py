"""A node's problems and figures on /diagnostics (REP 107), and its problems in the log."""

import re
import time
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ssl_bnp.nodes.parameters import Values

PROBLEM_LASTS = 1.5  # s in the diagnostics, after it was last seen
LOG_EVERY = 10.0  # s, while a problem lasts


@dataclass
class _Problem:
    text: str
    level: bytes
    seen: float
    logged: float


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._problems: dict[str, _Problem] = {}
        self._frames_before = 0
        self._reported = time.monotonic()

    def frame_rate(self, frames: int) -> float:
        """Since the last status, from the count of frames so far."""
        rate = (frames - self._frames_before) / (time.monotonic() - self._reported)
        self._frames_before = frames
        return round(rate, 1)

    def report(self, text: str, *, error: bool = False) -> None:
        """Show a problem in the diagnostics, and in the log unless one of its kind was just logged."""
        now, kind = time.monotonic(), re.sub(r"[\d.]+", "", text)[:40]
        known = self._problems.get(kind)
        logged = known.logged if known and now - known.logged < LOG_EVERY else now
        level = DiagnosticStatus.ERROR if error else DiagnosticStatus.WARN
        self._problems[kind] = _Problem(text, level, now, logged)
        if logged == now and error:
            self._node.get_logger().error(text)
        elif logged == now:
            self._node.get_logger().warning(text)

    def publish(self, hardware_id: str, figures: Values) -> None:
        now = self._reported = time.monotonic()
        problems = []
        for kind, problem in self._problems.copy().items():
            if now - problem.seen < PROBLEM_LASTS:
                problems.append(problem)
            elif now - problem.seen > LOG_EVERY:
                del self._problems[kind]
        status = DiagnosticStatus(
            level=max((problem.level for problem in problems), default=DiagnosticStatus.OK),
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message="; ".join(problem.text for problem in problems) or "OK",
            hardware_id=hardware_id,
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
