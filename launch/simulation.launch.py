"""Localize in a simulated room. The truth is published beside the estimates."""

from typing import Any

from launch import LaunchDescription

from ssl_bnp.nodes.launching import Arguments, describe


def actions(arguments: Arguments) -> list[Any]:
    simulator = arguments.node("simulator", wait_for="localization")
    return [simulator, arguments.node("localization"), *arguments.viewers()]


def generate_launch_description() -> LaunchDescription:
    return describe("simulator", actions)
