import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from acanet_core.outputs.depth_images import metres
from probe import Probe, array, image, info, rclpy

Reliability = rclpy.qos.ReliabilityPolicy


def test_no_image_names_the_topic_and_those_that_exist(probe, scene):
    probe.publish("webcam/image", image(scene.rgb))
    probe.start(remappings={"image": "camera/image_raw"})
    status = probe.reports(f"no image on {probe.namespace}/camera/image_raw")
    assert status["level"] == 2 and f"{probe.namespace}/webcam/image" in status["message"]
    assert f"{probe.namespace}/acanet/" not in status["message"]
    assert status["message"] in probe.log


def test_no_image_says_that_a_silent_publisher_exists(probe, scene):
    probe.publish("image", image(scene.rgb))  # Before the node is there to hear it
    probe.start()
    status = probe.reports(f"no image on {probe.namespace}/image, although it has a publisher")
    assert status["message"].count(f"{probe.namespace}/image") == 1


def test_a_camera_that_starts_late_and_restarts_with_another_reliability(probe, scene):
    probe.start()
    probe.until(lambda: "active on" in probe.log)
    for reliability in Reliability.BEST_EFFORT, Reliability.RELIABLE, Reliability.BEST_EFFORT:
        qos = rclpy.qos.QoSProfile(depth=2, reliability=reliability)
        probe.publish("image", image(scene.rgb), qos)
        probe.until(
            lambda wanted=reliability: (
                [wanted]
                == [
                    each.qos_profile.reliability
                    for each in probe.node.get_subscriptions_info_by_topic(
                        f"{probe.namespace}/image"
                    )
                ]
            )
        )
        assert probe.ask(image(scene.rgb), info(scene.camera)).width == 370
        probe.unpublish("image")


@pytest.mark.parametrize("frame", ["camera_link", "camera_rgb_frame", "robot/base_link/camera"])
def test_a_body_frame_gets_depth_but_no_cloud(running, scene, frame):
    sent = image(scene.rgb)
    running.ask(sent, info(scene.camera), ["points"])
    sent.header.frame_id = frame
    status = running.reports(f"{frame} is a body frame", lambda: running.send(sent))
    assert status["level"] == 1 and "set frame_id" in status["message"]
    assert running.ask(sent).header.frame_id == frame
    assert {each.header.frame_id for each in running.heard["points"]} == {"camera_optical"}


def test_a_frozen_camera_gives_no_more_surfaces_until_it_thaws(probe, scene):
    probe.start()
    sent = image(scene.rgb)
    probe.ask(sent, info(scene.camera), ["points", "depth/image"])
    frozen = probe.send(sent)
    status = probe.reports("the camera is frozen", lambda: probe.publish("image", sent))
    assert status["level"] == 2 and int(status["frames_repeated"]) > 0
    for topic in "points", "depth/image":
        assert [each.header.stamp.sec for each in probe.heard[topic]].count(frozen) == 1
    assert probe.reports("publishing depth", lambda: probe.send(sent))["level"] == 0


def test_the_newest_frame_wins(running, scene):
    sent = image(scene.rgb)
    running.ask(sent, info(scene.camera))
    running.spin(1)
    running.heard["depth/image"].clear()
    last = [running.send(sent) for _ in range(200)][-1]
    running.until(lambda: any(m.header.stamp.sec == last for m in running.heard["depth/image"]))
    stamps = [each.header.stamp.sec for each in running.heard["depth/image"]]
    assert stamps == sorted(stamps) and len(stamps) < 100


@pytest.mark.parametrize("stamp", [5000, 3, 0])
def test_time_may_jump_back_or_stand_at_zero(running, scene, expected, stamp):
    running.ask(image(scene.rgb[::-1]), info(scene.camera), stamp=9000)
    depth = running.ask(image(scene.rgb), stamp=stamp)
    np.testing.assert_allclose(array(depth), metres(expected), rtol=1e-4)


def test_simulated_time_that_never_starts(probe, scene):
    probe.start(use_sim_time=True)
    assert probe.ask(image(scene.rgb), info(scene.camera), stamp=7).header.stamp.sec == 7
    assert probe.reports("publishing", lambda: probe.send(image(scene.rgb)))["level"] == 0


def test_a_stalled_or_killed_subscriber_holds_nobody_up(running, scene):
    script = f"""
import rclpy, sensor_msgs.msg
rclpy.init()
node = rclpy.create_node("viewer", namespace="{running.namespace}")
node.create_subscription(sensor_msgs.msg.Image, "acanet/depth/image", lambda _: exit(), 1)
node.create_subscription(sensor_msgs.msg.PointCloud2, "acanet/points", lambda _: None, 1)
try:
    rclpy.spin(node)
finally:
    import os, signal
    os.kill(os.getpid(), signal.SIGSTOP)
"""
    sent = image(scene.rgb)
    with subprocess.Popen([sys.executable, "-c", script]) as viewer:
        try:
            running.until(
                lambda: psutil.Process(viewer.pid).status() == psutil.STATUS_STOPPED,
                lambda: running.send(sent, info(scene.camera)),
            )
            for number in signal.SIGSTOP, signal.SIGKILL:
                viewer.send_signal(number)
                assert len({running.ask(sent).header.stamp.sec for _ in range(5)}) == 5
        finally:
            viewer.kill()


def test_two_nodes_from_a_cold_cache_then_a_damaged_one(tmp_path, monkeypatch, scene, expected):
    monkeypatch.setenv("ACANET_CACHE", str(tmp_path / "cache"))
    with Probe(tmp_path) as left, Probe(tmp_path) as right:
        left.start(), right.start()
        first = left.ask(image(scene.rgb), info(scene.camera))
        second = right.ask(image(scene.rgb[::-1]), info(scene.camera))
    np.testing.assert_array_equal(array(first), metres(expected))
    assert not np.allclose(array(first), array(second), equal_nan=True)
    for entry in (tmp_path / "cache").iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"\x01\x02", b"\x02\x01"))
    with Probe(tmp_path) as again:
        again.start()
        third = again.ask(image(scene.rgb), info(scene.camera))
    np.testing.assert_array_equal(array(third), metres(expected))
