"""What depth.launch.py starts, with all its arguments, and the map node with its own."""

from launch import LaunchDescription

from acanet_ros.launching.arguments import MAPPING_NODES
from acanet_ros.launching.description import describe_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch(MAPPING_NODES)
