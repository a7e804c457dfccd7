"""The depth node; with `source:=`, the player; with `rviz:=true`, RViz.

Every parameter is an argument: `ros2 launch acanet_ros depth.launch.py --show-args` lists them.
"""

from launch import LaunchDescription

from acanet_ros.launching.arguments import DEPTH_NODES
from acanet_ros.launching.description import describe_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch(DEPTH_NODES)
