import pickle

import numpy as np
import pytest

from acanet_core.outputs.depth_images import metres, millimetres
from acanet_core.outputs.preview import preview_bgr
from acanet_ros.depth.outputs import OBSTACLES, SCAN
from images import in_debian_python
from probe import TOPICS, array, image, info

NAMES = [topic.removeprefix("~/") for topic in TOPICS if topic not in (OBSTACLES, SCAN)]


@pytest.fixture(scope="module")
def outputs(running, scene):
    calibration = info(scene.camera)
    calibration.p, calibration.r = np.zeros(12), np.zeros(9)
    return dict(zip(NAMES, running.ask(image(scene.rgb), calibration, NAMES), strict=True))


def test_every_image_is_what_the_python_call_gives(outputs, expected, scene):
    for topic, encoding, values in [
        ("depth/image", "32FC1", metres(expected)),
        ("depth/image_raw", "16UC1", millimetres(expected)),
        ("depth/sigma", "32FC1", expected.sigma),
        ("depth/preview", "bgr8", preview_bgr(expected)),
        ("color/image", "rgb8", scene.rgb),
    ]:
        assert outputs[topic].encoding == encoding
        np.testing.assert_array_equal(array(outputs[topic]), values)
    assert {each.header.frame_id for each in outputs.values()} == {"camera_optical"}


@pytest.mark.parametrize("topic", ["depth/camera_info", "color/camera_info"])
def test_k_and_p_are_valid_and_equal(outputs, scene, topic):
    given = outputs[topic]
    assert (given.width, given.height, list(given.d)) == (370, 250, [0] * 5)
    np.testing.assert_array_equal(given.k.reshape(3, 3), scene.camera.matrix)
    np.testing.assert_array_equal(given.p.reshape(3, 4), np.c_[scene.camera.matrix, [0, 0, 0]])
    assert given.r.tolist() == np.eye(3).ravel().tolist()


def check_cloud(xyz, packed, expected):
    np.testing.assert_array_equal(xyz, expected.points())
    red, green, blue = expected.rgb[expected.reliable].astype(np.uint32).T
    assert (np.float32(packed).view(np.uint32) == red << 16 | green << 8 | blue).all()


def test_sensor_msgs_py_reads_the_cloud(outputs, expected):
    points = pytest.importorskip("sensor_msgs_py.point_cloud2").read_points_numpy(outputs["points"])
    check_cloud(points[:, :3], points[:, 3], expected)


def plain(message, *names):
    return {name: getattr(message, name) for name in names}


def test_debians_reader_reads_the_cloud(outputs, expected):
    cloud = outputs["points"]
    fields = [plain(each, "name", "offset", "datatype", "count") for each in cloud.fields]
    layout = plain(cloud, "height", "width", "point_step", "row_step", "is_dense")
    script = """
import pickle, sys, numpy
from sensor_msgs import msg, point_cloud2
fields, layout, data = pickle.load(sys.stdin.buffer)
cloud = msg.PointCloud2(fields=[msg.PointField(**each) for each in fields], data=data, **layout)
sys.stdout.buffer.write(numpy.float32(list(point_cloud2.read_points(cloud))).tobytes())
"""
    payload = pickle.dumps((fields, layout, bytes(cloud.data)))
    read = in_debian_python(script, payload, "sensor_msgs.point_cloud2")
    points = np.frombuffer(read, np.float32).reshape(-1, 4)
    check_cloud(points[:, :3], points[:, 3], expected)


@pytest.mark.parametrize("topic", ["depth/image", "depth/image_raw", "depth/preview"])
def test_cv_bridge_reads_the_images(outputs, topic):
    message = outputs[topic]
    fields = plain(message, "height", "width", "encoding", "step") | {"data": bytes(message.data)}
    script = """
import pickle, sys, cv_bridge, sensor_msgs.msg
image = cv_bridge.CvBridge().imgmsg_to_cv2(sensor_msgs.msg.Image(**pickle.load(sys.stdin.buffer)))
print(image.shape, image.dtype, image[125, 185])
"""
    ours = array(message)
    read = in_debian_python(script, pickle.dumps(fields), "cv_bridge").decode()
    assert read == f"{ours.shape} {ours.dtype} {ours[125, 185]!s}\n"


def test_diagnostics_say_what_runs(running, outputs, scene):
    status = running.reports("publishing depth", lambda: running.send(image(scene.rgb)))
    assert status["level"] == 0 and status["last_error"] == ""
    assert status["calibration"] == f"{running.namespace}/camera_info"
    assert min(float(status[key]) for key in ("input_hz", "output_hz", "latency_ms")) > 0
    assert status["backend"].startswith(("OpenVINO", "PyTorch"))


def test_nothing_is_computed_for_nobody(probe, scene):
    probe.start()
    probe.until(
        lambda: int(probe.status().get("frames_received", 0)) > 5,
        lambda: probe.send(image(scene.rgb), info(scene.camera)),
    )
    assert (probe.status()["frames_published"], probe.status()["message"]) == ("0", "idle")
    assert probe.reports("blank", lambda: probe.send(image(0 * scene.rgb)))["level"] == 1
