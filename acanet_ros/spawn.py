"""Start this package's nodes as child processes, without `ros2 run`."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

EXIT_S = 20.0


@contextmanager
def spawn(
    executable: str,
    namespace: str,
    parameters: Mapping[str, Any] = {},
    remappings: Mapping[str, str] = {},
    **options: Any,
) -> Iterator["subprocess.Popen[Any]"]:
    """`options` go to Popen. The node is stopped on the way out."""
    command = [sys.executable, "-m", f"acanet_ros.{executable}", "--ros-args"]
    for name, target in {"__ns": namespace, **remappings}.items():
        command += ["-r", f"{name}:={target}"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(EXIT_S)
            finally:
                process.kill()
