"""What the nodes share: checked parameters, a worker thread, diagnostics, and a clean end."""

import gc
import os
import re
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidParameterValueException
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import PublisherEventCallbacks
from rclpy.signals import SignalHandlerOptions

from ssl_bnp.errors import InputError
from ssl_bnp.nodes.parameters import PARAMETERS, checked
from ssl_bnp.settings import Setting

TICKS_A_SECOND = 2
REFUSED = 2  # the exit status of a node that cannot start as asked
PROBLEM_LASTS = 1.5  # s in the diagnostics, after it was last seen
LOG_EVERY = 10.0  # s, while a problem lasts

Values = dict[str, Any]


@dataclass
class _Problem:
    text: str
    level: bytes
    seen: float
    logged: float


def _descriptor(setting: Setting, read_only: bool) -> ParameterDescriptor:
    # Typed by `checked`: rclpy's own check would refuse 30 for 30.0.
    descriptor = ParameterDescriptor(
        description=setting.meaning + (f" [{setting.unit}]" if setting.unit else ""),
        additional_constraints=", ".join(setting.choices),
        dynamic_typing=True,
        read_only=read_only,
    )
    if setting.limits:
        low, high = setting.limits
        if isinstance(setting.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
    return descriptor


class BaseNode(Node):
    """A node whose parameters are those of its name in `PARAMETERS`. `values` is replaced, never changed."""

    def __init__(self, name: str, *, read_only: bool = False) -> None:
        super().__init__(name)
        self.stopping = threading.Event()
        self.hardware_id = ""
        self._settings = {setting.name: setting for setting in PARAMETERS[name]}
        self.values: Values = {}
        for setting in self._settings.values():
            try:
                declared = self.declare_parameter(setting.name, setting.default, _descriptor(setting, read_only))
            except InvalidParameterValueException as error:
                reason = str(error).rpartition("Reason: ")[2]
                raise InputError(reason.removesuffix(f": {setting.name}")) from error
            # An empty list in a parameter file arrives as no value.
            given = setting.default if declared.value is None else declared.value
            self.values[setting.name] = checked(setting, given)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._problems: dict[str, _Problem] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._ticks = self._frames_before = 0
        self._reported = time.monotonic()
        # On the steady clock, since simulated time may stand still.
        self.create_timer(1 / TICKS_A_SECOND, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))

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

    def frame_rate(self, frames: int) -> float:
        """For `figures`, from the count of frames so far."""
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
            self.get_logger().error(text)
        elif logged == now:
            self.get_logger().warning(text)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            values = self.values | {
                p.name: checked(self._settings[p.name], p.value) for p in parameters if p.name in self._settings
            }
            if values != self.values:
                self.configure(values)
                self.values = values
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_timer(self) -> None:
        self.tick()
        self._ticks += 1
        if self._ticks % TICKS_A_SECOND == 0:
            self._publish_diagnostics()

    def _publish_diagnostics(self) -> None:
        figures = self.figures()
        now = self._reported = time.monotonic()
        problems = []
        for kind, problem in self._problems.copy().items():
            if now - problem.seen < PROBLEM_LASTS:
                problems.append(problem)
            elif now - problem.seen > LOG_EVERY:
                del self._problems[kind]
        status = DiagnosticStatus(
            level=max((problem.level for problem in problems), default=DiagnosticStatus.OK),
            name=self.get_fully_qualified_name().lstrip("/"),
            message="; ".join(problem.text for problem in problems) or "OK",
            hardware_id=self.hardware_id,
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def run(create: Callable[[], BaseNode]) -> int:
    """Run a node until its work is done or it is told to end, and return the exit status."""
    # rclpy's own handlers would shut the context down under the worker's feet.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # an argument or a parameter file that ROS cannot parse
        print(error, file=sys.stderr)
        return REFUSED
    status = 0

    def guarded(action: Callable[[], Any]) -> Any:
        nonlocal status
        try:
            return action()
        except InputError as error:
            get_logger("ssl_bnp").fatal(str(error))
            status = REFUSED
        except ModuleNotFoundError as error:
            get_logger("ssl_bnp").fatal(f"this node needs the package {error.name}, which is not installed")
            status = REFUSED
        except Exception:
            traceback.print_exc()
            status = 1

    node = guarded(create)
    if node is not None:
        gc.freeze()  # or each full collection would walk all that was imported, and hold up a result
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        worker = threading.Thread(target=guarded, args=[node.work], daemon=True)
        worker.start()
        while worker.is_alive() and not (signals or node.stopping.is_set()):
            executor.spin_once()
        node.stopping.set()
        worker.join(3.0)
        executor.shutdown()
        node.destroy_node()
        if worker.is_alive():
            os._exit(0 if signals else 1)  # it is stuck in a driver, whose exit handler would be too
    rclpy.shutdown()
    return status
