"""Imports that only some features need."""

from importlib import import_module
from typing import Any

from acanet_core.errors import AcanetError

MAP_EXTRA = "install acanet_ros with its [map] extra, which needs Python 3.14 or earlier for now"


def require(module: str, purpose: str, fix: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise AcanetError(f"{purpose} needs {module} ({error}); {fix}") from error
