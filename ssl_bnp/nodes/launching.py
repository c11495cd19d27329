"""What the launch files share: their arguments, and the nodes that listen to the audio."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import yaml
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from ssl_bnp.errors import InputError
from ssl_bnp.nodes.middleware import CONFIG
from ssl_bnp.nodes.parameters import PARAMETERS, Values, checked

SHIPPED_PARAMETERS = CONFIG / "params.yaml"
_ON_PURPOSE = (0, 2)  # exit statuses: done, and refused


class Arguments:
    """The launch arguments.

    A parameter is taken from the first of these that has it: an argument that is not empty, the user's
    `params_file`, what an including launch file has set, and the shipped file.
    """

    def __init__(self, context: LaunchContext) -> None:
        self._given = dict(context.launch_configurations)

    def __getitem__(self, name: str) -> str:
        return str(self._given.get(name, ""))

    def is_true(self, name: str) -> bool:
        return self[name].lower() == "true"

    @property
    def uses_sim_time(self) -> bool:
        """For a process that takes no parameters, and so does not see a parent's `SetParameter`."""
        inherited: Values = dict(each for each in self._given.get("global_params", ()) if isinstance(each, tuple))
        return (self["use_sim_time"] or str(inherited.get("use_sim_time"))).lower() == "true"

    def _clock(self) -> Values:
        return {"use_sim_time": self.uses_sim_time} if self["use_sim_time"] else {}

    def node(self, name: str, *, respawn: bool = False, **defaults: Any) -> Node:
        """The launch ends when the node does, unless it crashed and is to `respawn`."""
        given = self._clock()
        for setting in PARAMETERS[name]:
            if text := self[setting.name]:
                value = text if isinstance(setting.default, str) else yaml.safe_load(text)
                given[setting.name] = checked(setting, value)
        params_file = Path(self["params_file"]).expanduser()
        if not params_file.is_file():
            raise InputError(f"params_file: there is no file {params_file}")
        # launch_ros puts `ros_arguments` before a parent's parameters, and `parameters` after them.
        is_shipped = params_file == SHIPPED_PARAMETERS
        first, then = (["--params-file", str(params_file)], []) if is_shipped else ([], [str(params_file)])

        def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
            ends = not context.is_shutdown and (not respawn or event.returncode in _ON_PURPOSE)
            return Shutdown(reason=f"{name} has ended") if ends else None

        return Node(
            package="ssl_bnp",
            executable=name,
            name=name,
            namespace=self["namespace"] or None,
            parameters=[*then, _overriding_file(name, defaults | given)],
            ros_arguments=[*first, "--log-level", self["log_level"]],
            output="screen",
            respawn=respawn,
            respawn_delay=0.5,
            on_exit=on_exit,
        )

    def viewers(self, fixed_frame: str = "") -> list[Node]:
        """The voices node and RViz, as far as they are asked for. `fixed_frame` stands in for that argument."""
        nodes = [self.node("voices")] if self.is_true("voices") else []
        if self.is_true("rviz"):
            shown = self["fixed_frame"] or fixed_frame or self["frame_id"]
            frame = ["-f", shown] if shown else []
            nodes.append(
                Node(
                    package="rviz2",
                    executable="rviz2",
                    namespace=self["namespace"] or None,
                    arguments=["-d", str(CONFIG / "speakers.rviz"), *frame],
                    parameters=[self._clock()] if self._clock() else None,
                )
            )
        return nodes


def _overriding_file(node: str, values: Values) -> str:
    """A parameter file that wins over all before it.

    ROS applies sections in the order in which their names first appear, and merges those of one name. So this one
    has a name that matches the node in any namespace, spelled as no other file would.
    """
    # ROS refuses a list of both whole numbers and others.
    values = values | {
        name: [float(each) for each in value]
        for name, value in values.items()
        if isinstance(value, list) and float in map(type, value)
    }
    with NamedTemporaryFile("w", encoding="utf-8", prefix="launch_params_", delete=False) as file:
        json.dump({f"/**/**/{node}": {"ros__parameters": values}}, file, ensure_ascii=False)
    return file.name


def describe(
    source: str, actions: Callable[[Arguments], list[Any]], own: Sequence[DeclareLaunchArgument] = ()
) -> LaunchDescription:
    """A launch file with an argument for each parameter of the node `source` and of localization."""
    settings = {setting.name: setting for name in (source, "localization") for setting in PARAMETERS[name]}
    truths = ["true", "false", "True", "False"]
    switch = {"default_value": "false", "choices": truths}
    return LaunchDescription(
        [
            *(DeclareLaunchArgument(s.name, default_value="", description=s.meaning) for s in settings.values()),
            *own,
            DeclareLaunchArgument("namespace", default_value="", description="of the nodes and their topics"),
            DeclareLaunchArgument(
                "params_file", default_value=str(SHIPPED_PARAMETERS), description="the nodes' parameters"
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="", choices=["", *truths], description="take the time from /clock"
            ),
            DeclareLaunchArgument("log_level", default_value="info", description="debug, info, warn or error"),
            DeclareLaunchArgument("rviz", description="show the speakers in RViz", **switch),
            DeclareLaunchArgument("voices", description="publish REP 155 voices; needs hri_msgs", **switch),
            OpaqueFunction(function=lambda context: actions(Arguments(context))),
        ]
    )
