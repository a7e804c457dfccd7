"""What both launch files do to start a node."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch import LaunchContext
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue


def launch_node(
    context: LaunchContext,
    executable: str,
    name: str,
    argument_types: Mapping[str, type],
    values: Mapping[str, Any] = {},
    package: str = "acanet_ros",
    **options: Any,
) -> Node:
    """Its parameters are the file's, then the arguments that are not empty, then `values`."""
    given = context.launch_configurations
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():  # launch_ros would carry on without it.
        raise FileNotFoundError(f"params_file {files[0]} does not exist")
    chosen = {
        argument: ParameterValue(LaunchConfiguration(argument), value_type=kind)
        for argument, kind in {**argument_types, "use_sim_time": bool}.items()
        if given[argument]
    }
    return Node(
        package=package,
        executable=executable,
        name=name,
        namespace=given["namespace"],
        parameters=[*files, *filter(None, [{**chosen, **values}])],
        output="screen",
        **options,
    )
