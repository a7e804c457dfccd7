"""depth.launch.py, with all its arguments, and the map node."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from acanet_ros.settings import MAP_ARGUMENTS

INPUTS = ("depth/image", "depth/camera_info", "color/image")
SAVE_S = "120"  # How long the map may take to save at shutdown, before launch ends the node


def map_node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    values = {n: ParameterValue(given[n], value_type=str) for n in MAP_ARGUMENTS if given[n]}
    values["use_sim_time"] = ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    node = Node(
        package="acanet_ros",
        executable="map_node",
        name="acanet_map",
        namespace=given["namespace"],
        parameters=[*files, values],
        remappings=[(topic, f"acanet/{topic}") for topic in INPUTS],
        output="screen",
        sigterm_timeout=SAVE_S,
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    depth = PythonLaunchDescriptionSource(str(Path(__file__).with_name("depth.launch.py")))
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in MAP_ARGUMENTS.items()
    ]
    return LaunchDescription(
        [*arguments, IncludeLaunchDescription(depth), OpaqueFunction(function=map_node)]
    )
