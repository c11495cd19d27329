"""Play a bag through the localization node, without losing a frame, and end when the bag does."""

from typing import Any

from launch import LaunchDescription

from ssl_bnp.nodes.launching import Arguments, describe


def actions(arguments: Arguments) -> list[Any]:
    return [arguments.node("replay"), arguments.node("localization", max_delay=0.0), *arguments.viewers()]


def generate_launch_description() -> LaunchDescription:
    return describe("replay", actions)
