import numpy as np
import pytest

from acanet_ros.settings import DEPTH_LIVE
from images import relative_error
from probe import array, image, info, rclpy


@pytest.fixture
def tuned(running):
    """Set parameters of the running node, for one test."""
    names = []

    def tune(name, value):
        names.append(name)
        assert running.set(name, value).successful

    yield tune
    defaults = {name: rule.default for group in DEPTH_LIVE for name, rule in group.rules()}
    for name in names:
        running.set(name, defaults[name])


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("max_slant", 91.0, "out of range"),
        ("max_slant", 91, "from 0 to 90"),
        ("max_depth", "far", "must be a number"),
        ("max_depth", float("nan"), "max_depth"),
        ("max_depth", 0.0, "less than max_depth"),
        ("cloud_stride", 1.5, "whole number"),
        ("rotation", 45, "one of auto, 0, 90"),
        ("quality", "best", "cannot change while the node is configured"),
        ("calibration", "/no/camera.yaml", "cannot read the calibration"),
    ],
)
def test_a_refusal_gives_its_reason(running, name, value, reason):
    running.until(lambda: "active on" in running.log)
    answer = running.set(name, value)
    assert not answer.successful and reason in answer.reason


def test_the_range_changes_while_running(running, tuned, scene, expected):
    tuned("max_depth", 3)
    depth_m = array(running.ask(image(scene.rgb), info(scene.camera)))
    assert (np.isposinf(depth_m) == (expected.depth > 3)).all() and np.isposinf(depth_m).any()


def test_a_withheld_cloud_is_a_warning_with_its_cause(running, tuned, scene):
    sent = image(scene.rgb)
    running.ask(sent, info(scene.camera), ["points"])
    tuned("max_depth", 0.3)
    status = running.reports("100% are beyond max_depth (0.3 m)", lambda: running.send(sent))
    assert status["level"] == 1 and all(each.width for each in running.heard["points"])


def test_an_upside_down_camera_gives_the_upright_depth_in_its_own_pixels(
    running, tuned, scene, expected
):
    tuned("rotation", 180)
    depth_m = array(running.ask(image(scene.rgb[::-1, ::-1]), info(scene.camera.turned(2))))
    assert relative_error(depth_m[::-1, ::-1], expected.depth) < 0.02


def test_dense_images_an_organized_cloud_and_another_frame(running, tuned, scene, expected):
    for name, value in {
        "dense": True,
        "organized": True,
        "cloud_stride": 5,
        "frame_id": "eye",
    }.items():
        tuned(name, value)
    depth, cloud = running.ask(image(scene.rgb), info(scene.camera), ("depth/image", "points"))
    assert (array(depth) == expected.depth).all()
    assert (np.isfinite(array(cloud)["z"]) == expected.reliable[::5, ::5]).all()
    assert (cloud.is_dense, cloud.header.frame_id, depth.header.frame_id) == (False, "eye", "eye")


def test_the_rate_cap_holds_frames_back_until_it_is_lifted(running, tuned, scene):
    sent = image(scene.rgb)
    running.ask(sent, info(scene.camera))
    tuned("max_rate", 0.001)
    running.spin(1)
    held = running.send(sent)
    running.spin(1)
    assert running.heard["depth/image"][-1].header.stamp.sec < held
    tuned("max_rate", 0)
    assert running.ask(sent).header.stamp.sec > held


def test_qos_overrides_and_a_mistyped_name(probe):
    points = f"{probe.namespace}/acanet/points"
    probe.start(**{f"qos_overrides.{points}.publisher.reliability": "best_effort", "max_dept": 3})
    (publisher,) = probe.until(lambda: probe.node.get_publishers_info_by_topic(points))
    assert publisher.qos_profile.reliability == rclpy.qos.ReliabilityPolicy.BEST_EFFORT
    assert "there is no parameter max_dept" in probe.log
