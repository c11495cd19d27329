"""robot.launch.py under launch_testing: `launch_test test/ros/robot_launch.py file:=talk.wav`.

The file holds a talker at 60 degrees. test_launch_files.py writes one and runs this.
"""

import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

import launch_testing
import numpy as np
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from probe import ARRAY, PATIENCE, Probe, heard
from ssl_bnp.msg import SpeakerArray

from ssl_bnp.nodes.processes import private_node


def generate_test_description():
    robot = Path(get_package_share_directory("ssl_bnp"), "launch", "robot.launch.py")
    arguments = {"array": ARRAY, "loop": "true", "namespace": "launched", "frame_id": "head"}
    source = PythonLaunchDescriptionSource(str(robot))
    return LaunchDescription([IncludeLaunchDescription(source, launch_arguments=arguments.items()), ReadyToTest()])


class TestWhileRunning(unittest.TestCase):
    def test_the_talker_is_published_in_the_namespace(self, proc_output):
        proc_output.assertWaitFor(f"localizing with {ARRAY}", timeout=PATIENCE)
        with TemporaryDirectory() as folder, private_node("test") as node, Probe(node, Path(folder)) as ros:
            results = ros.listen(SpeakerArray, "/launched/speakers")
            ros.wait(lambda: len(heard(results)) > 10)
        self.assertAlmostEqual(np.median(heard(results)), 60, delta=10)
        self.assertEqual(results[0].header.frame_id, "head")


@launch_testing.post_shutdown_test()
class TestAfterCtrlC(unittest.TestCase):
    def test_every_node_has_ended_cleanly(self, proc_info):
        assertExitCodes(proc_info)
