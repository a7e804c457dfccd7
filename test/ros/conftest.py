import gc
import sys
from dataclasses import replace

import cv2
import pytest


@pytest.fixture(scope="session", autouse=True)
def end_dds():
    yield
    if (rclpy := sys.modules.get("rclpy")) and rclpy.ok():
        gc.collect()
        rclpy.shutdown()


@pytest.fixture
def probe(tmp_path):
    from probe import Probe

    with Probe(tmp_path) as made:
        yield made
    assert "Traceback" not in made.log


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One depth node for a whole module."""
    from probe import Probe

    with Probe(tmp_path_factory.mktemp("node")) as made:
        process = made.start()
        yield made
    assert process.returncode == 0 and "Traceback" not in made.log


@pytest.fixture(scope="session")
def scene(demo):
    """The demo at an even size, which every encoding can hold."""
    rgb = cv2.resize(demo.rgb, (370, 250), interpolation=cv2.INTER_AREA)
    depth_m = cv2.resize(demo.depth_m, (370, 250), interpolation=cv2.INTER_NEAREST)
    return replace(demo, rgb=rgb, depth_m=depth_m, camera=demo.camera.resized(370, 250))


@pytest.fixture(scope="session")
def expected(estimator, scene):
    return estimator(scene.rgb, scene.camera)
