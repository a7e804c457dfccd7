"""depth.launch.py, with all its arguments, and the map node."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from acanet_ros.launching import launch_node
from acanet_ros.settings import MAP_ARGUMENTS, MAP_INPUTS

SAVE_S = "120"  # How long the map may take to save at shutdown, before launch ends the node


def map_node(context: LaunchContext) -> list[Node]:
    remappings = [(topic, f"acanet/{topic}") for topic in MAP_INPUTS]
    types, options = dict.fromkeys(MAP_ARGUMENTS, str), {"sigterm_timeout": SAVE_S}
    return [launch_node(context, "map_node", "acanet_map", types, remappings=remappings, **options)]


def generate_launch_description() -> LaunchDescription:
    depth = PythonLaunchDescriptionSource(str(Path(__file__).with_name("depth.launch.py")))
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in MAP_ARGUMENTS.items()
    ]
    return LaunchDescription(
        [*arguments, IncludeLaunchDescription(depth), OpaqueFunction(function=map_node)]
    )
