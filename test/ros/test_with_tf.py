"""Anchors, the map node and RViz's frame, which need more of ROS than the wheels have."""

import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest

tf2_ros = pytest.importorskip("tf2_ros")
point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2")

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from acanet_core import Camera
from acanet_core.geometry.poses import pose_matrix
from acanet_ros.common.messages import camera_info_message, image_message
from acanet_ros.common.transforms import LATCHED, Transforms
from images import relative_error
from probe import NUMBERS, PATIENCE_S, array, header, image, info
from scans import OPTICAL_IN_BODY, scan_fields

MAP = "acanet_map: map"


def link(parent, child, sec=0, x=0.0, xyzw=(0.0, 0.0, 0.0, 1.0)):
    made = TransformStamped(header=header(sec, parent), child_frame_id=child)
    made.transform.translation = Vector3(x=x)
    made.transform.rotation = Quaternion(**dict(zip("xyzw", xyzw, strict=True)))
    return made


@pytest.fixture
def robot(probe):
    links = [link("base_link", "laser"), link("base_link", "camera_optical", xyzw=OPTICAL_IN_BODY)]
    probe.publish("/tf_static", TFMessage(transforms=links), LATCHED)
    return probe


def anchored_depth(probe, scene, sec, publish):
    def send():
        publish()
        probe.send(image(scene.rgb), info(scene.camera), stamp=sec)

    probe.listen("depth/image")
    probe.until(lambda: int(probe.status().get("anchors_used", 0)) > 50, send)
    return array(probe.ask(image(scene.rgb), stamp=sec))


def test_a_scan_sets_the_scale_until_it_is_stale(robot, scene, expected):
    robot.start(anchor_source="scan")
    fields = scan_fields(1.3 * expected.depth, scene.camera)
    fields |= {name: fields[name].tolist() for name in ("ranges", "intensities")}
    scan = LaserScan(header=header(100, "laser"), **fields)
    depth_m = anchored_depth(robot, scene, 100, lambda: robot.publish("scan", scan))
    assert relative_error(depth_m, 1.3 * expected.depth) < 0.02
    assert relative_error(array(robot.ask(image(scene.rgb), stamp=500)), expected.depth) < 1e-4
    status = robot.reports("scan is stale", lambda: robot.send(image(scene.rgb), stamp=500))
    assert (status["level"], status["anchors_used"]) == (1, "0")


def test_a_scan_that_is_wholly_rejected_is_a_warning_with_its_cause(robot, scene, expected):
    robot.start(anchor_source="scan")
    fields = scan_fields(np.full_like(expected.depth, 29.0), scene.camera)
    fields |= {name: fields[name].tolist() for name in ("ranges", "intensities")}
    robot.listen("depth/image")

    def send():
        robot.publish("scan", LaserScan(header=header(100, "laser"), **fields))
        robot.send(image(scene.rgb), info(scene.camera), stamp=100)

    robot.until(lambda: len(robot.heard["depth/image"]) > 30, send)
    status = robot.reports("no anchors: ", send)
    assert (status["level"], status["anchors_used"]) == (1, "0")
    assert status["message"].removeprefix("no anchors: ") and "arrived" not in status["message"]


def test_a_cloud_follows_the_robots_motion(robot, scene, expected):
    robot.start(anchor_source="cloud", anchor_max_age=2)
    x, y, z = 0.8 * expected.points()[::400].T
    # Seen one second before the image, from one metre farther back
    cloud = point_cloud2.create_cloud_xyz32(header(99, "laser"), np.stack([z + 1, -x, -y], 1))
    drive = [link("odom", "base_link", 99, 4.0), link("odom", "base_link", 101, 6.0)]

    def publish():
        robot.publish("/tf", TFMessage(transforms=drive))
        robot.publish("anchors", cloud)

    robot.until(lambda: "active on" in robot.log, publish)
    depth_m = anchored_depth(robot, scene, 100, publish)
    assert relative_error(depth_m, 0.8 * expected.depth) < 0.02
    cloud.fields[0].name = "u"
    robot.reports(
        "cannot read x, y and z", lambda: (publish(), robot.send(image(scene.rgb), stamp=100))
    )


def test_tf_turns_the_image_upright_and_gives_its_optical_frame(probe, scene, expected):
    upside_down = link("base_link", "camera", xyzw=(1.0, 0.0, 0.0, 0.0))
    links = [upside_down, link("camera", "eye", xyzw=OPTICAL_IN_BODY), link("base_link", "bare")]
    probe.publish("/tf_static", TFMessage(transforms=links), LATCHED)
    probe.start(view_frame="view")
    transforms = Transforms(probe.node, "this test")
    sent = image(scene.rgb[::-1, ::-1])
    sent.header.frame_id = "camera"
    depth, _ = probe.ask(sent, info(scene.camera.turned(2)), ["depth/image", "points"])
    assert relative_error(array(depth)[::-1, ::-1], expected.depth) < 0.02
    probe.until(lambda: "view" in transforms.parents())
    np.testing.assert_allclose(transforms.latest("base_link", "view")[0], np.eye(4), atol=1e-9)
    transforms.close()
    sent.header.frame_id = "bare"
    assert probe.reports("its z axis points up", lambda: probe.send(sent))["level"] == 1
    assert {each.header.frame_id for each in probe.heard["points"]} == {"eye"}


def test_tf_gives_the_floor_the_motion_and_the_scans_frame(probe, scene, estimator):
    camera = link("base_link", "camera_optical", x=0.2, xyzw=OPTICAL_IN_BODY)
    footprint = link("base_link", "base_footprint")
    camera.transform.translation.z, footprint.transform.translation.z = 0.3, -0.1
    probe.publish("/tf_static", TFMessage(transforms=[camera, footprint]), LATCHED)
    probe.start()
    transforms = Transforms(probe.node, "this test")
    depth, scan = probe.ask(image(scene.rgb), info(scene.camera), ["depth/image", "scan"])
    floored = estimator(scene.rgb, scene.camera, floor=(0, -1, 0, 0.4))
    assert relative_error(array(depth), floored.depth) < 1e-3
    probe.until(lambda: scan.header.frame_id in transforms.parents())
    footprint_from_scan = transforms.at("base_footprint", scan.header.frame_id, scan.header.stamp)
    np.testing.assert_allclose(
        footprint_from_scan, pose_matrix([0.2, 0, 0], [0, 0, 0, 1]), atol=1e-6
    )
    transforms.close()

    def drive():
        sec = probe.send(image(scene.rgb), stamp=100)
        moves = [link("odom", "base_link", sec + step) for step in (0, 1)]
        probe.publish("/tf", TFMessage(transforms=moves))

    probe.until(lambda: probe.status().get("odometry") == "TF, odom", drive)
    assert probe.status()["floor"] == "base_footprint"


def test_a_static_odom_and_a_footprint_at_the_camera_are_not_used(probe, scene):
    links = [
        link("odom", "base_footprint"),
        link("base_footprint", "camera_optical", xyzw=OPTICAL_IN_BODY),
    ]
    probe.publish("/tf_static", TFMessage(transforms=links), LATCHED)
    probe.start()
    probe.listen("scan")
    status = probe.reports(
        "not on the floor", lambda: probe.send(image(scene.rgb), info(scene.camera))
    )
    assert status["level"] == 1 and "no moving odom" in status["odometry"]
    assert not probe.heard["scan"]


def start_mapper(probe, path, **parameters):
    pytest.importorskip("open3d")
    process = probe.start("map_node", mesh_path=str(path), **parameters)
    probe.until(lambda: "mapping in" in probe.log)
    return process


def send_wall(probe, frame="camera_optical"):
    """A wall at 2 m, as the depth node would publish it for a stereo pair's right camera."""
    stamped = header(next(NUMBERS), frame)
    camera = replace(Camera.from_hfov(64, 48, 60), offset_m=(0.5, 0.0, 0.0))
    depth_m = np.full((48, 64), 2, np.float32)
    probe.publish("depth/camera_info", camera_info_message(stamped, camera))
    probe.publish("depth/image", image_message(stamped, depth_m, "32FC1"))
    probe.publish("color/image", image_message(stamped, np.zeros((48, 64, 3), np.uint8), "rgb8"))


def map_once(probe, condition, frame="camera_optical"):
    probe.heard["/diagnostics"].clear()
    probe.until(lambda: condition(probe.status(MAP)), lambda: send_wall(probe, frame))
    return probe.status(MAP)


def has_fused_ten(status):
    return int(status.get("frames_fused", 0)) >= 10


def check_wall(path):
    mesh = pytest.importorskip("open3d").io.read_triangle_mesh(str(path))
    x, y, _ = np.asarray(mesh.vertices).T
    np.testing.assert_allclose(x, 2, atol=0.03)
    assert y.mean() == pytest.approx(-0.5, abs=0.06)


@pytest.mark.parametrize(("number", "period_s"), [(signal.SIGHUP, 3600), (signal.SIGKILL, 0.5)])
def test_the_map_outlives_the_node(robot, tmp_path, number, period_s):
    mapper = start_mapper(robot, tmp_path / "m.ply", map_frame="base_link", save_period=period_s)
    # An image that names the body frame is fused in its optical child.
    status = map_once(robot, has_fused_ten, "base_link")
    assert bool(status["saved_to"]) == (number == signal.SIGKILL)
    mapper.send_signal(number)
    assert mapper.wait(PATIENCE_S) == (0 if number == signal.SIGHUP else -number)
    check_wall(tmp_path / "m.ply")


def test_frames_that_cannot_be_placed_are_counted_and_an_empty_map_is_an_error(robot, tmp_path):
    mapper = start_mapper(robot, tmp_path / "m.ply")
    for frame, cause in ("laser", "laser is a body frame"), ("camera_optical", '"odom"'):
        status = map_once(robot, lambda status, cause=cause: cause in status["message"], frame)
        assert (status["level"], status["frames_fused"]) == (2, "0")
        assert int(status["frames_dropped"]) > 0
    mapper.terminate()
    assert mapper.wait(PATIENCE_S) == 1
    assert "error: the map is empty" in robot.log and not list(tmp_path.glob("*.ply"))


def test_a_map_that_cannot_be_saved_is_kept_and_is_an_error(robot, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (folder := tmp_path / "stick").mkdir()
    mapper = start_mapper(robot, folder / "m.ply", map_frame="base_link", save_period=0.5)
    shutil.rmtree(folder)
    assert map_once(robot, lambda status: "cannot write" in status["message"])["level"] == 2
    assert not robot.call("acanet_map/reset", Trigger).success
    mapper.terminate()
    assert mapper.wait(PATIENCE_S) == 1
    (rescued,) = tmp_path.glob("*.ply")
    assert f"the map is in {rescued} instead" in robot.log
    check_wall(rescued)


def test_the_map_grows_and_is_saved_without_replacing_an_older_one(
    robot, scene, expected, tmp_path
):
    o3d = pytest.importorskip("open3d")
    (tmp_path / "map.ply").write_text("yesterday's map")
    remappings = {
        name: f"acanet/{name}" for name in ("depth/image", "depth/camera_info", "color/image")
    }
    mapper = robot.start(
        "map_node",
        remappings,
        mesh_path=str(tmp_path / "map.ply"),
        fusion_range=10,
        save_period=3600,
    )
    assert "the map is empty" in robot.call("acanet_map/save", Trigger).message
    robot.start()
    robot.listen("acanet_map/map", PointCloud2, LATCHED)

    def drive():
        sec = robot.send(image(scene.rgb), info(scene.camera))
        robot.spin(0.2)  # The pose comes after the image, as a SLAM system's does.
        robot.publish("/tf", TFMessage(transforms=[link("odom", "base_link", sec, 5.0)]))

    (*_, grown) = robot.until(lambda: [m for m in robot.heard["acanet_map/map"] if m.width], drive)
    assert grown.header.frame_id == "odom"
    nearest_m = np.quantile(expected.points()[:, 2], 0.001)
    assert array(grown)["x"].min() == pytest.approx(5 + nearest_m, abs=0.1)
    saved = robot.call("acanet_map/save", Trigger)
    assert (saved.success, saved.message) == (True, str(tmp_path / "map_2.ply"))
    (tmp_path / "map_2.ply").unlink()
    count = len(robot.heard["acanet_map/map"])
    robot.until(lambda: len(robot.heard["acanet_map/map"]) > count + 1, drive)
    mapper.terminate()
    assert mapper.wait(PATIENCE_S) == 0
    assert len(o3d.io.read_triangle_mesh(saved.message).triangles) > 1000
    assert (tmp_path / "map.ply").read_text() == "yesterday's map"
