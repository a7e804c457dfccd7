"""Imports that only some features need."""

from importlib import import_module
from typing import Any

from acanet_core.errors import AcanetError


def require(module: str, purpose: str, fix: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise AcanetError(f"{purpose} needs {module} ({error}); {fix}") from error
