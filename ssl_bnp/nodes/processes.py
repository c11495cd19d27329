"""The installed nodes as child processes, for where `ros2 launch` is not to be had."""

import json
import secrets
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import rclpy
from ament_index_python.packages import get_package_prefix
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions


@contextmanager
def node_process(
    name: str,
    namespace: str,
    *arguments: str,
    env: Mapping[str, str] | None = None,
    log: IO[Any] | None = None,
    **parameters: Any,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Ends the node as Ctrl-C does. `arguments` follow --ros-args."""
    command = [str(Path(get_package_prefix("ssl_bnp"), "lib", "ssl_bnp", name))]
    command += ["--ros-args", "-r", f"__ns:={namespace}", *arguments]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(20)
        finally:
            process.kill()


@contextmanager
def private_node(name: str) -> Iterator[Node]:
    """A node in a namespace of its own, where it meets no robot's topics."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node(name, namespace=f"/{name}_{secrets.token_hex(4)}")
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()
