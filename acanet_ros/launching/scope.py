"""Launch arguments that neither leak into nor out of an including launch file.

launch keeps every file's arguments in one dictionary. A robot's `model` would so become our
model, and our `params_file` would become that of a Nav2 that is included next. A scoped group can
only be put around an include, by whoever writes it, and launch does not tell a file which
arguments were meant for it. The include that is loading the file knows, and is on the call stack.
"""

import inspect
from collections.abc import Iterable

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions


class Scope:
    """Make it in `generate_launch_description`, which runs before the include sets anything."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._outer: dict[str, str] = {}
        self._include: IncludeLaunchDescription | None = None
        frame = inspect.currentframe()
        while frame and not isinstance(frame.f_locals.get("self"), IncludeLaunchDescription):
            frame = frame.f_back
        if frame and isinstance(context := frame.f_locals.get("context"), LaunchContext):
            self._include, self._outer = frame.f_locals["self"], dict(context.launch_configurations)

    def take_arguments(self, context: LaunchContext) -> dict[str, str]:
        """Those passed to our include, or to `ros2 launch`. The outer values are put back."""
        shared = context.launch_configurations
        if self._include is None:  # The description is being run directly, so it has no parent.
            return {name: shared[name] for name in self._names}
        passed = [
            perform_substitutions(context, normalize_to_list_of_substitutions(name))
            for name, _ in self._include.launch_arguments
        ]
        given = {name: shared[name] for name in passed}
        for name in self._names:
            del shared[name]
        shared.update({name: self._outer[name] for name in self._names if name in self._outer})
        return given

    def not_inherited(self, given: Iterable[str]) -> list[str]:
        """The names of ours that have a value outside, and were not passed in."""
        return [name for name in self._names if self._outer.get(name) and name not in given]
