"""What a node fills in, and what it is given: checked parameters, a tick and diagnostics."""

import threading
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks

from ssl_bnp.nodes.declared_parameters import DeclaredParameters
from ssl_bnp.nodes.diagnostics import Diagnostics
from ssl_bnp.nodes.parameters import PARAMETERS, Values

TICKS_A_SECOND = 2


class BaseNode(Node):
    """A node whose parameters are those of its name in `PARAMETERS`. `life_cycle.run` runs it."""

    def __init__(self, name: str, *, read_only: bool = False) -> None:
        super().__init__(name)
        self.stopping = threading.Event()
        self.hardware_id = ""
        self._declared = DeclaredParameters(self, PARAMETERS[name], self.configure, read_only=read_only)
        self.diagnostics = Diagnostics(self)
        self._ticks = 0
        # On the steady clock, since simulated time may stand still.
        self.create_timer(1 / TICKS_A_SECOND, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def values(self) -> Values:
        """The parameters. A change replaces the dictionary, so the worker can hold on to one."""
        return self._declared.values

    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        """Without the default QoS warnings, which subscribers give too: they slow the executor's waits."""
        options.setdefault("event_callbacks", PublisherEventCallbacks(use_default_callbacks=False))
        return super().create_publisher(*arguments, **options)

    def configure(self, values: Values) -> None:
        """Take new parameters, or raise `InputError` and change nothing."""

    def tick(self) -> None:
        """Runs `TICKS_A_SECOND` times a second."""

    def figures(self) -> Values:
        """For the diagnostics; called once a second."""
        return {}

    def work(self) -> None:
        """Runs in a thread of its own until `stopping` is set. The node ends when it returns."""
        self.stopping.wait()

    def now(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def _on_timer(self) -> None:
        self.tick()
        self._ticks += 1
        if self._ticks % TICKS_A_SECOND == 0:
            self.diagnostics.publish(self.hardware_id, self.figures())
