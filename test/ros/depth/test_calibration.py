from dataclasses import replace

import numpy as np
import pytest

from acanet_core.outputs.depth_images import metres
from probe import array, image, info, rclpy
from samples.recordings import calibration_text

LATCHED = rclpy.qos.QoSProfile(depth=1, durability=rclpy.qos.DurabilityPolicy.TRANSIENT_LOCAL)
INFO = ["depth/camera_info"]


def test_without_calibration_only_the_preview_is_published(probe, scene):
    probe.start()
    probe.listen("depth/image"), probe.listen("points"), probe.listen("depth/camera_info")
    sent, zero, nan, stock, unit = image(scene.rgb), *(info(scene.camera) for _ in range(4))
    zero.k, nan.k = np.zeros(9), np.full(9, np.nan)
    stock.k[0], stock.d = 438.783367, [-0.361976, 0.11051, 0.001014, 0.000505, 0.0]
    unit.k[[0, 4]] = 1
    for calibration, cause in [
        (None, "no CameraInfo has arrived"),
        (zero, "K is zero"),
        (stock, "usb_cam's stock sample"),
        (unit, "focal length"),
        (nan, "not a number"),
    ]:
        assert array(probe.ask(sent, calibration, ["depth/preview"])).any()
        status = probe.reports(cause, lambda: probe.send(sent))
        assert status["level"] == 2 and status["calibration"].startswith("none")
    for fix in f"{probe.namespace}/camera_info", "calibration to a file", "hfov":
        assert fix in status["message"]
    assert probe.log.count("no CameraInfo has arrived") == 1
    assert not any(probe.heard[topic] for topic in ("depth/image", "points", *INFO))
    assert probe.set("hfov", 90).successful
    assert probe.ask(sent, topics=INFO).k[0] == pytest.approx(185)


def test_a_calibration_sent_once_before_the_node_started(probe, scene, expected):
    probe.publish("camera_info", info(scene.camera), LATCHED)
    probe.start()
    np.testing.assert_array_equal(array(probe.ask(image(scene.rgb))), metres(expected))


def test_a_file_overrides_camera_info(probe, scene, tmp_path):
    path = tmp_path / "my camera.yaml"
    path.write_text(calibration_text(replace(scene.camera, fx=480.0)), "utf-8-sig", newline="\r\n")
    probe.start(calibration=str(path))
    assert probe.ask(image(scene.rgb), info(scene.camera), INFO).k[0] == 480


def test_a_rectified_topic_is_not_rectified_twice_and_finds_its_sibling(probe, scene):
    probe.start(remappings={"image": "left/image_rect_color"})
    calibration = info(replace(scene.camera, distortion=(-0.3, 0.1, 0, 0, 0)))
    calibration.p[0] = 480
    probe.publish("left/camera_info", calibration, LATCHED)
    topics = [*INFO, "color/image"]
    given, colour = probe.ask(image(scene.rgb), None, topics, topic="left/image_rect_color")
    assert given.k[0] == 480 and (array(colour) == scene.rgb).all()


def test_a_right_stereo_camera_keeps_its_baseline(running, scene, expected):
    calibration = info(scene.camera)
    calibration.p[3] = -0.12 * scene.camera.fx
    given, cloud = running.ask(image(scene.rgb), calibration, [*INFO, "points"])
    assert given.p[3] == pytest.approx(calibration.p[3])
    np.testing.assert_allclose(array(cloud)["x"][0], expected.points()[:, 0] + 0.12, atol=1e-5)


def test_binning_and_region_of_interest(running, scene):
    calibration = info(scene.camera.resized(740, 500))
    calibration.width, calibration.height = 1000, 800
    calibration.binning_x = calibration.binning_y = 2
    region = calibration.roi
    region.x_offset, region.y_offset, region.width, region.height = 40, 20, 740, 500
    given, camera = running.ask(image(scene.rgb), calibration, INFO), scene.camera
    assert given.k[[0, 2, 5]] == pytest.approx([camera.fx, camera.cx - 20, camera.cy - 10])


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", (-0.3, 0.1, 0, 0, 0)),
        ("rational_polynomial", (0.5, 0.1, 0, 0, 0, 0.8, 0.2, 0)),
        ("equidistant", (0.05, 0, 0, 0)),
        ("", ()),
    ],
)
def test_each_lens_model_is_rectified(running, estimator, scene, model, coefficients):
    camera = replace(scene.camera, distortion=coefficients, distortion_model=model)
    calibration, expected = info(camera), estimator(scene.rgb, camera)
    calibration.distortion_model, calibration.d = model, list(map(float, coefficients))
    topics = ["depth/image", "color/image", *INFO]
    depth, colour, given = running.ask(image(scene.rgb), calibration, topics)
    np.testing.assert_array_equal(array(depth), metres(expected))
    assert (array(colour) == expected.rgb).all() and not any(given.d)
    assert (array(colour) != scene.rgb).any() == bool(model)
