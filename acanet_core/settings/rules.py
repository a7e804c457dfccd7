"""How a setting is declared, once, for Python, the command line and ROS parameters alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar

from acanet_core.errors import AcanetError

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

_KINDS = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


@dataclass(frozen=True)
class Rule:
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None

    def check(self, name: str, value: Any) -> None:
        kind, described = _KINDS[type(self.default)]
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            raise AcanetError(f"{name} must be {described}, not {value!r}")
        if self.choices and value not in self.choices:
            raise AcanetError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not self.limits[0] <= float(str(value)) <= self.limits[1]:
            low, high = self.limits
            raise AcanetError(f"{name} must be from {low:g} to {high:g}, not {value}")


def setting(
    default: T,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    limits: tuple[float, float] | None = None,
) -> T:
    return field(default=default, metadata={"rule": Rule(default, help, choices, limits)})


@dataclass(frozen=True)
class Settings:
    """A group of settings, each checked against its rule when the group is made."""

    def __post_init__(self) -> None:
        for name, rule in self.rules():
            rule.check(name, getattr(self, name))

    @classmethod
    def rules(cls) -> Iterator[tuple[str, Rule]]:
        return ((entry.name, entry.metadata["rule"]) for entry in fields(cls))

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any]) -> S:
        """This group's share of `values`; what is missing keeps its default."""
        return cls(**{name: values[name] for name, _ in cls.rules() if name in values})
