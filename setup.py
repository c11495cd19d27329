"""For `pip install`; setup.cfg has the details. ROS 2 builds with CMakeLists.txt."""

from setuptools import setup

setup()
