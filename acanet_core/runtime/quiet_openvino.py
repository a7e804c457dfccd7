"""OpenVINO, imported so that it sends no usage data."""

import sys
from importlib import import_module
from typing import Any

# Importing openvino reports to Intel unless this package is missing, which a None entry simulates.
modules: dict[str, Any] = sys.modules
modules.setdefault("openvino_telemetry", None)
ov: Any = import_module("openvino")
