import itertools
import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

from acanet_core.weights.model_file import SHIPPED
from probe import PATIENCE_S, image, info

ChangeState = pytest.importorskip("lifecycle_msgs.srv").ChangeState
Transition = pytest.importorskip("lifecycle_msgs.msg").Transition

CONFIGURE, CLEAN_UP, ACTIVATE, DEACTIVATE = 1, 2, 3, 4
INTERRUPTED_EXTENSION = """
import signal
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt as error:
    raise ImportError("initialization failed") from error
"""


def change(probe, number):
    return probe.call("acanet/change_state", ChangeState, transition=Transition(id=number)).success


def test_a_manager_drives_it_and_cleaning_up_frees_the_model(probe, scene):
    process = psutil.Process(probe.start(autostart=False, model="/no/model").pid)
    assert not change(probe, ACTIVATE) and not change(probe, CONFIGURE)
    assert probe.reports("/no/model does not exist")["level"] == 2
    assert probe.set("model", "default").successful
    for _ in range(2):
        assert change(probe, CONFIGURE) and change(probe, ACTIVATE)
        assert not change(probe, CONFIGURE)
        assert probe.ask(image(scene.rgb), info(scene.camera)).width == 370
        assert change(probe, DEACTIVATE)
        probe.until(lambda: not probe.publishers["image"].get_subscription_count())
        assert probe.reports("not active")["level"] == 1
        loaded = process.memory_info().rss
        assert change(probe, CLEAN_UP)
        assert process.memory_info().rss < loaded - SHIPPED.stat().st_size


@pytest.mark.parametrize(
    ("number", "when"),
    [
        *itertools.product([signal.SIGINT, signal.SIGTERM], ["importing", "compiling", "working"]),
        (signal.SIGHUP, "working"),
    ],
)
def test_two_signals_end_it_cleanly(probe, scene, monkeypatch, tmp_path, number, when):
    if when == "compiling":
        pytest.importorskip("acanet_core.runtime.quiet_openvino")
        monkeypatch.setenv("ACANET_CACHE", str(tmp_path))
    process = probe.start()
    watched, children = psutil.Process(process.pid), []
    if when == "importing":
        probe.until(lambda: watched.num_threads() > 1, period_s=0.005)
    elif when == "compiling":
        children = probe.until(watched.children)
    else:
        probe.ask(image(scene.rgb), info(scene.camera))
    process.send_signal(number)
    time.sleep(0.01)
    process.send_signal(number)
    assert process.wait(PATIENCE_S) == 0
    for child in children:
        with suppress(psutil.NoSuchProcess):
            assert child.status() == psutil.STATUS_ZOMBIE


def test_a_signal_that_breaks_an_import_ends_it_cleanly(probe, monkeypatch, tmp_path):
    """OpenVINO's extension module does this with a signal that arrives while it loads."""
    (tmp_path / "openvino.py").write_text(INTERRUPTED_EXTENSION)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert probe.start().wait(PATIENCE_S) == 0
    assert not probe.log


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"model": "/no/model"}, "the model file /no/model does not exist"),
        ({"model": __file__}, "not a whole safetensors file"),
        ({"device": "cuda"}, "device is cuda, but"),
        ({"quality": "ultra"}, "quality must be one of"),
        ({"max_depth": -1}, "max_depth must be from 0 to 100"),
        ({"calibration": "/no/camera.yaml"}, "cannot read the calibration"),
    ],
)
def test_a_start_that_cannot_work_is_one_line(probe, monkeypatch, parameters, cause):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert probe.start(**parameters).wait(PATIENCE_S) == 1
    (line,) = probe.log.splitlines()
    assert line.startswith("error: ") and cause in line
