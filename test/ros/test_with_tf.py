"""Anchors, the map node and RViz's frame, which need more of ROS than the wheels have."""

import numpy as np
import pytest

tf2_ros = pytest.importorskip("tf2_ros")
point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2")

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from acanet_ros.common.transforms import LATCHED, Transforms
from images import relative_error
from probe import PATIENCE_S, array, header, image, info
from scans import OPTICAL_IN_BODY, scan_fields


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


def test_a_cloud_follows_the_robots_motion(robot, scene, expected):
    robot.start(anchor_source="cloud", anchor_max_age=2)
    x, y, z = 0.8 * expected.points()[::400].T
    # Seen one second before the picture, from one metre farther back
    cloud = point_cloud2.create_cloud_xyz32(header(99, "laser"), np.stack([z + 1, -x, -y], 1))
    drive = [link("odom", "base_link", 99, 4.0), link("odom", "base_link", 100, 5.0)]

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


def test_the_view_frame_is_an_upright_child_of_the_camera(robot, scene):
    robot.start(view_frame="view")
    transforms = Transforms(robot.node, "this test")
    robot.ask(image(scene.rgb), info(scene.camera))
    robot.spin(1)
    np.testing.assert_allclose(transforms.latest("base_link", "view")[0], np.eye(4), atol=1e-9)
    transforms.close()


def test_the_map_grows_and_is_saved_without_replacing_an_older_one(
    robot, scene, expected, tmp_path
):
    o3d = pytest.importorskip("open3d")
    (tmp_path / "map.ply").write_text("yesterday's map")
    remappings = {
        name: f"acanet/{name}" for name in ("depth/image", "depth/camera_info", "color/image")
    }
    mapper = robot.start(
        "map_node", remappings, mesh_path=str(tmp_path / "map.ply"), fusion_range=10
    )
    assert "the map is empty" in robot.call("acanet_map/save", Trigger).message
    robot.start()
    robot.listen("acanet_map/map", PointCloud2, LATCHED)

    def drive():
        sec = robot.send(image(scene.rgb), info(scene.camera))
        robot.spin(0.2)  # The pose comes after the picture, as a SLAM system's does.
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
