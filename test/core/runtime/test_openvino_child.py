import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

pytest.importorskip("acanet_core.runtime.quiet_openvino")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_compiler_ends_with_its_parent_and_leaves_nothing(tmp_path, number):
    environment = {**os.environ, "ACANET_CACHE": str(tmp_path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "acanet_core", "bench", "--device", "cpu"]
    with subprocess.Popen(command, env=environment) as parent:
        while not (children := psutil.Process(parent.pid).children()):
            assert parent.poll() is None
            time.sleep(0.01)
        (child,) = children
        parent.send_signal(number)
    loaded = set()
    with suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            loaded |= {each.path for each in child.memory_maps()}
            time.sleep(0.05)
    assert not any("pytorch_frontend" in path for path in loaded)  # It never got to converting.
    assert not list(tmp_path.iterdir())
