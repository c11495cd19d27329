"""What the launch files share: their arguments, and the nodes that listen to the audio."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from ssl_bnp.errors import InputError
from ssl_bnp.nodes.parameters import PARAMETERS, checked

CONFIG = Path(get_package_share_directory("ssl_bnp"), "config")
_ON_PURPOSE = (0, 2)  # exit statuses: done, and refused


class Arguments:
    """The launch arguments. Those that are parameters override `params_file` unless they are empty."""

    def __init__(self, context: LaunchContext) -> None:
        self._given = dict(context.launch_configurations)

    def __getitem__(self, name: str) -> str:
        return str(self._given.get(name, ""))

    def is_true(self, name: str) -> bool:
        return self[name].lower() == "true"

    def node(self, name: str, *, respawn: bool = False, **defaults: Any) -> Node:
        """The launch ends when the node does, unless it crashed and is to `respawn`."""
        given = {"use_sim_time": self.is_true("use_sim_time")}
        for setting in PARAMETERS[name]:
            if text := self[setting.name]:
                value = text if isinstance(setting.default, str) else yaml.safe_load(text)
                given[setting.name] = checked(setting, value)
        params_file = Path(self["params_file"]).expanduser()
        if not params_file.is_file():
            raise InputError(f"params_file: there is no file {params_file}")

        def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
            ends = not context.is_shutdown and (not respawn or event.returncode in _ON_PURPOSE)
            return Shutdown(reason=f"{name} has ended") if ends else None

        return Node(
            package="ssl_bnp",
            executable=name,
            name=name,
            namespace=self["namespace"] or None,
            parameters=[str(params_file), defaults | given],
            ros_arguments=["--log-level", self["log_level"]],
            output="screen",
            respawn=respawn,
            respawn_delay=0.5,
            on_exit=on_exit,
        )

    def viewers(self) -> list[Node]:
        """The voices node and RViz, as far as they are asked for."""
        nodes = [self.node("voices")] if self.is_true("voices") else []
        if self.is_true("rviz"):
            frame = ["-f", self["frame_id"]] if self["frame_id"] else []
            nodes.append(
                Node(
                    package="rviz2",
                    executable="rviz2",
                    namespace=self["namespace"] or None,
                    arguments=["-d", str(CONFIG / "speakers.rviz"), *frame],
                    parameters=[{"use_sim_time": self.is_true("use_sim_time")}],
                )
            )
        return nodes


def describe(
    source: str, actions: Callable[[Arguments], list[Any]], own: Sequence[DeclareLaunchArgument] = ()
) -> LaunchDescription:
    """A launch file with an argument for each parameter of the node `source` and of localization."""
    settings = {setting.name: setting for name in (source, "localization") for setting in PARAMETERS[name]}
    switch = {"default_value": "false", "choices": ["true", "false", "True", "False"]}
    return LaunchDescription(
        [
            *(DeclareLaunchArgument(s.name, default_value="", description=s.meaning) for s in settings.values()),
            *own,
            DeclareLaunchArgument("namespace", default_value="", description="of the nodes and their topics"),
            DeclareLaunchArgument(
                "params_file", default_value=str(CONFIG / "params.yaml"), description="the nodes' parameters"
            ),
            DeclareLaunchArgument("use_sim_time", description="take the time from /clock", **switch),
            DeclareLaunchArgument("log_level", default_value="info", description="debug, info, warn or error"),
            DeclareLaunchArgument("rviz", description="show the speakers in RViz", **switch),
            DeclareLaunchArgument("voices", description="publish REP 155 voices; needs hri_msgs", **switch),
            OpaqueFunction(function=lambda context: actions(Arguments(context))),
        ]
    )
