"""The depth node; with `source:=`, the player; with `rviz:=true`, RViz."""

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from acanet_core.topics import camera_info_topic
from acanet_ros.launching import launch_node
from acanet_ros.settings import DEPTH_ARGUMENTS, DEPTH_PARAMETER_ARGUMENTS


def nodes(context: LaunchContext) -> list[Node]:
    given, values, started = context.launch_configurations, {}, []
    camera = [
        ("image", given["image"]),
        ("camera_info", given["camera_info"] or camera_info_topic(given["image"])),
    ]
    anchors = [(name, given[name]) for name in ("scan", "anchors") if given[name]]
    if len(anchors) > 1:
        raise ValueError("give scan or anchors, not both")
    if anchors:
        values["anchor_source"] = "scan" if given["scan"] else "cloud"
    # With its own player, the launch has nothing left to do once either node has ended.
    on_exit = Shutdown() if given["source"] else None
    if given["source"]:
        types = {"source": str, "topic": str}
        options = {"remappings": camera, "on_exit": on_exit}
        started.append(launch_node(context, "player_node", "acanet_player", types, **options))
    if evaluate_condition_expression(context, [LaunchConfiguration("rviz")]):
        values["view_frame"] = f"{given['namespace']}/acanet_view".lstrip("/")
        config = get_package_share_path("acanet_ros") / "config" / "depth.rviz"
        options = {"package": "rviz2", "arguments": ["-d", str(config), "-f", values["view_frame"]]}
        started.append(launch_node(context, "rviz2", "rviz", {}, **options))
    types = {name: type(rule.default) for name, rule in DEPTH_PARAMETER_ARGUMENTS.items()}
    options = {"remappings": camera + anchors, "on_exit": on_exit}
    return [launch_node(context, "depth_node", "acanet", types, values, **options), *started]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in DEPTH_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
