"""Command-line options, made from the core's settings."""

import argparse
from collections.abc import Collection

from acanet_core.settings.rules import Settings

ALIASES = {"calibration": ["--camera"]}


def size(text: str) -> tuple[int, int]:
    """WIDTHxHEIGHT."""
    width, height = map(int, text.lower().split("x"))
    return width, height


def add_settings(
    parser: argparse.ArgumentParser, *groups: type[Settings], only: Collection[str] = ()
) -> None:
    for group in groups:
        options = parser.add_argument_group(group.__name__.removesuffix("Options").lower())
        for name, rule in group.rules():
            if only and name not in only:
                continue
            flags = [*ALIASES.get(name, []), f"--{name.replace('_', '-')}"]
            if isinstance(rule.default, bool):
                options.add_argument(*flags, dest=name, action="store_true", help=rule.help)
                continue
            options.add_argument(
                *flags,
                dest=name,
                type=type(rule.default),
                default=rule.default,
                choices=rule.choices or None,
                help=rule.help + (" (default: %(default)s)" if rule.default else ""),
            )
