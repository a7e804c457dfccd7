"""The depth node; with `source:=`, the player; with `rviz:=true`, RViz."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from acanet_core.topics import camera_info_topic
from acanet_ros.settings import DEPTH_ARGUMENTS, DEPTH_PARAMETER_ARGUMENTS


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in DEPTH_ARGUMENTS}

    def is_true(name: str) -> bool:
        return bool(evaluate_condition_expression(context, [LaunchConfiguration(name)]))

    def node(package: str, executable: str, name: str, *parameters: Any, **options: Any) -> Node:
        return Node(
            package=package,
            executable=executable,
            name=name,
            namespace=given["namespace"],
            parameters=[*parameters, {"use_sim_time": is_true("use_sim_time")}],
            output="screen",
            **options,
        )

    # An argument that is left empty leaves its parameter to the file.
    values: dict[str, Any] = {
        name: ParameterValue(LaunchConfiguration(name), value_type=type(rule.default))
        for name, rule in DEPTH_PARAMETER_ARGUMENTS.items()
        if given[name]
    }
    camera = {
        "image": given["image"],
        "camera_info": given["camera_info"] or camera_info_topic(given["image"]),
    }
    anchors = {name: given[name] for name in ("scan", "anchors") if given[name]}
    if len(anchors) > 1:
        raise ValueError("give scan or anchors, not both")
    if anchors:
        values["anchor_source"] = "scan" if given["scan"] else "cloud"
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():
        raise FileNotFoundError(f"params_file {files[0]} does not exist")

    started = []
    if given["source"]:
        playing = {
            name: ParameterValue(given[name], value_type=str) for name in ("source", "topic")
        }
        started.append(
            node(
                "acanet_ros",
                "player_node",
                "acanet_player",
                *files,
                {name: value for name, value in playing.items() if given[name]},
                remappings=camera.items(),
                on_exit=Shutdown(),
            )
        )
    if is_true("rviz"):
        values["view_frame"] = f"{given['namespace']}/acanet_view".lstrip("/")
        config = get_package_share_path("acanet_ros") / "config" / "depth.rviz"
        arguments = ["-d", str(config), "-f", values["view_frame"]]
        started.append(node("rviz2", "rviz2", "rviz", arguments=arguments))
    remappings = (camera | anchors).items()
    # With its own player, the launch has nothing left to do once the depth node has failed.
    on_exit = Shutdown() if given["source"] else None
    depth = node(
        "acanet_ros", "depth_node", "acanet", *files, values, remappings=remappings, on_exit=on_exit
    )
    return [depth, *started]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in DEPTH_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
