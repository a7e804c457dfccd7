"""Groups of settings as a node's parameters."""

from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from acanet_core.errors import AcanetError
from acanet_core.settings.rules import Rule, S, Settings


class Parameters:
    """`parameters[Group]` is that group as it now stands, from any thread.

    The `fixed` groups refuse changes while `locked`. `check` may refuse any change.
    """

    def __init__(
        self,
        node: Node,
        fixed: Sequence[type[Settings]],
        live: Sequence[type[Settings]] = (),
        check: Callable[[Settings], object] = lambda group: None,
    ) -> None:
        self.locked = True
        self._fixed, self._check = fixed, check
        self._rules = {name: rule for group in (*fixed, *live) for name, rule in group.rules()}
        # rclpy has no public view of the overrides that are not yet declared.
        given = {name: each.value for name, each in node._parameter_overrides.items()}
        self.values = {
            name: _typed(rule, given.get(name, rule.default)) for name, rule in self._rules.items()
        }
        self._groups = {group: group.pick(self.values) for group in (*fixed, *live)}
        for name, rule in self._rules.items():
            descriptor = _descriptor(rule, read_only=not live)
            node.declare_parameter(name, self.values[name], descriptor, ignore_override=True)
        for name in given:
            if not (node.has_parameter(name) or name.startswith("qos_overrides.")):
                node.get_logger().warning(f"there is no parameter {name}, so it has no effect")
        node.add_on_set_parameters_callback(self._on_set)

    def __getitem__(self, group: type[S]) -> S:
        settings = self._groups[group]
        assert isinstance(settings, group)
        return settings

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        values = self.values | {
            each.name: _typed(self._rules[each.name], each.value)
            for each in parameters
            if each.name in self._rules
        }
        try:
            groups = {group: group.pick(values) for group in self._groups}
            for group, settings in groups.items():
                changed = [name for name, _ in group.rules() if values[name] != self.values[name]]
                if changed and self.locked and group in self._fixed:
                    raise AcanetError(
                        f"{changed[0]} cannot change while the node is configured; "
                        "restart it, or deactivate and clean it up first"
                    )
                if changed:
                    self._check(settings)
        except AcanetError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values, self._groups = values, groups
        return SetParametersResult(successful=True)


def _typed(rule: Rule, value: Any) -> Any:
    """YAML makes integers of `hfov:=70` and `source:=0`."""
    widened = type(value) is int and isinstance(rule.default, float | str)
    return type(rule.default)(value) if widened else value


def _descriptor(rule: Rule, read_only: bool) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=rule.help, dynamic_typing=True, read_only=read_only
    )
    descriptor.additional_constraints = ", ".join(rule.choices)
    if rule.limits:
        low, high = map(type(rule.default), rule.limits)
        if isinstance(rule.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
