"""Localize in a simulated room. The truth is published beside the estimates."""

from typing import Any

from launch import LaunchDescription

from ssl_bnp.nodes.launching import Arguments, describe
from ssl_bnp.simulation.routes import ROOM_FRAME
from ssl_bnp.simulation.scenes import load_scene


def actions(arguments: Arguments) -> list[Any]:
    moves = arguments["scene"] and load_scene(arguments["scene"], array=arguments["array"] or None).route.moves
    frame = {"fixed_frame": ROOM_FRAME} if moves else {}
    simulator = arguments.node("simulator", wait_for="localization")
    return [simulator, arguments.node("localization", **frame), *arguments.viewers(**frame)]


def generate_launch_description() -> LaunchDescription:
    return describe("simulator", actions)
