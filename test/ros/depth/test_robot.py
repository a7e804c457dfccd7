"""A robot with an odom topic and a stated mount, which need no TF."""

import math

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry

from acanet_core import DepthStream
from acanet_core.geometry.floor import FloorPlane
from acanet_core.outputs.obstacles import obstacle_mask, planar_scan
from images import CAMERA, relative_error
from probe import array, header, image, info
from scenes import FLOOR, HEIGHT_M, WALLS, box, floor_of, pose, view

SCAN = ["scan", "obstacles"]


@pytest.fixture
def robot(running):
    yield running
    defaults = {"camera_height": 0.0, "camera_pitch": 0.0, "camera_forward": 0.0, "mask": ""}
    defaults |= {"floor": "auto", "steady": True, "obstacle_range": 3.0, "max_sigma": 0.35}
    for name, value in defaults.items():
        running.set(name, value)


def mount(robot, result):
    """State the floor that the network sees."""
    plane = floor_of(result)
    pitch_deg = -math.degrees(math.asin(plane.up[2]))
    robot.set("camera_height", plane.height_m)
    robot.set("camera_pitch", pitch_deg)
    return FloorPlane.from_mount(plane.height_m, pitch_deg)


def odometry(sec, milliseconds, x_m, yaw_rad=0.0):
    message = Odometry(header=header(sec, "odom"), child_frame_id="base_link")
    message.header.stamp.nanosec = milliseconds * 10**6
    at = message.pose.pose
    at.position.x, at.orientation.z, at.orientation.w = (
        x_m,
        math.sin(yaw_rad / 2),
        math.cos(yaw_rad / 2),
    )
    return message


def test_the_odom_topic_is_interpolated_and_gives_depth_from_motion(robot, estimator):
    boxes = FLOOR, *WALLS, box(-0.8, -0.3, 1.5, 2, 0.6)
    first, true_m, _ = view(boxes)
    scale = float(np.median(estimator(first, CAMERA).depth / true_m))  # A room of the size it seems
    for name, value in ("camera_height", HEIGHT_M), ("floor", "none"), ("camera_forward", 0.2):
        robot.set(name, value)
    robot.publish("odom", odometry(1, 0, 0.0))
    robot.until(lambda: robot.publishers["odom"].get_subscription_count())
    robot.ask(image(first), info(CAMERA))
    stream, heard = DepthStream(estimator), robot.heard["depth/image"]
    for step in range(8):
        along_m, yaw_rad, milliseconds = 0.08 * step, 0.02 * step, 100 * step + 100
        for side in -1, 1:
            x_m = float(scale * (along_m + 0.02 * side))
            robot.publish("odom", odometry(90_000, milliseconds + 40 * side, x_m, yaw_rad))
        robot.spin(0.1)
        ahead = np.array([-math.sin(yaw_rad), math.cos(yaw_rad)]) * 0.2 / scale
        world_from_camera = pose(ahead[0], along_m + ahead[1], -yaw_rad)
        sent = image(rgb := view(boxes, world_from_camera)[0])
        sent.header.stamp.sec, sent.header.stamp.nanosec = 90_000, milliseconds * 10**6
        robot.publish("image", sent)
        robot.until(lambda sent=sent: heard[-1].header.stamp == sent.header.stamp, period_s=0.02)
        world_from_camera[:3, 3] *= scale
        result = stream(rgb, CAMERA, step / 10, pose=world_from_camera)
    assert result.sources == ("motion",)
    assert relative_error(array(heard[-1]), result.depth) < 0.005
    robot.until(lambda: robot.status().get("scale_sources") == "motion")
    assert robot.status()["odometry"] == f"{robot.namespace}/odom"
    robot.set("steady", False)
    robot.until(lambda: "steady is false" in robot.status()["odometry"], lambda: robot.send(sent))


def test_there_is_no_scan_without_a_mount_or_from_a_blank_image(robot, scene, expected):
    for topic in SCAN:
        robot.listen(topic)
        robot.heard[topic].clear()
    status = robot.reports(
        "camera_height is not set", lambda: robot.send(image(scene.rgb), info(scene.camera))
    )
    assert status["level"] == 1
    robot.reports("blank", lambda: (robot.ask(image(0 * scene.rgb)), mount(robot, expected)))
    robot.ask(image(0 * scene.rgb))
    robot.set("max_sigma", 0.0)
    robot.reports("no direction is known", lambda: robot.send(image(scene.rgb)))
    assert not robot.heard["scan"] and not robot.heard["obstacles"]


def test_the_scan_and_the_obstacles_are_the_cores(robot, scene, expected, estimator):
    result = estimator(scene.rgb, scene.camera, floor=mount(robot, expected))
    scan, obstacles = robot.ask(image(scene.rgb), info(scene.camera), SCAN)
    first_rad, step_rad, ranges_m = planar_scan(result)
    assert scan.header.frame_id == f"{robot.namespace[1:]}/acanet_scan"
    last_rad = first_rad + (len(ranges_m) - 1) * step_rad
    assert (scan.angle_min, scan.angle_max, scan.range_max) == pytest.approx(
        (first_rad, last_rad, 3)
    )
    np.testing.assert_allclose(scan.ranges, ranges_m, rtol=0.01)
    assert obstacles.width == pytest.approx(obstacle_mask(result).sum(), rel=0.01)
    robot.until(lambda: robot.status().get("scale_sources") == "floor")


def test_a_clear_view_is_published_until_it_stays_the_same_while_driving(robot, scene, expected):
    mount(robot, expected)
    robot.set("obstacle_range", 0.3)
    scan, obstacles = robot.ask(image(scene.rgb), info(scene.camera), SCAN)
    assert obstacles.width == 0 and np.isposinf(scan.ranges).mean() > 0.5

    def drive():
        sec = robot.send(image(scene.rgb))
        robot.publish("odom", odometry(sec, 0, float(sec)))
        robot.publish("odom", odometry(sec + 9, 500, float(sec)))  # So the next image waits

    robot.reports("the camera is frozen: its image stays the same", drive)
    robot.heard["scan"].clear()
    robot.ask(image(scene.rgb))
    assert not robot.heard["scan"]


def test_the_mask_is_checked_when_set_and_hides_the_body(robot, scene, tmp_path):
    assert "cannot read the mask" in robot.set("mask", str(tmp_path / "body.png")).reason
    body = np.zeros((125, 185, 3), np.uint8)
    body[100:, :, 2] = 255
    cv2.imwrite(str(tmp_path / "body.png"), body)
    assert robot.set("mask", str(tmp_path / "body.png")).successful
    depth_m = array(robot.ask(image(scene.rgb), info(scene.camera)))
    assert np.isnan(depth_m[200:]).all() and np.isfinite(depth_m[:195]).mean() > 0.5
