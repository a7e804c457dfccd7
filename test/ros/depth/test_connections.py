import os
import signal
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import numpy as np
import psutil
import pytest

from acanet_core.outputs.depth_images import metres
from acanet_ros.dds import PROFILE, PROFILE_VARIABLES, allow_large_messages
from probe import Probe, array, image, info, rclpy

Reliability = rclpy.qos.ReliabilityPolicy


def test_no_image_names_the_topic_and_those_that_exist(probe, scene):
    probe.publish("webcam/picture", image(scene.rgb))
    probe.start(remappings={"image": "camera/image_raw"})
    status = probe.reports(f"no image on {probe.namespace}/camera/image_raw")
    assert status["level"] == 2 and f"{probe.namespace}/webcam/picture" in status["message"]
    assert f"{probe.namespace}/acanet/" not in status["message"]
    assert status["message"] in probe.log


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


def test_a_body_frame_is_warned_of(running, scene):
    sent = image(scene.rgb)
    sent.header.frame_id = "camera_link"
    status = running.reports("optical axes", lambda: running.send(sent, info(scene.camera)))
    assert status["level"] == 1 and "set frame_id" in status["message"]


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


def test_our_profile_never_replaces_the_users(monkeypatch):
    monkeypatch.delenv(PROFILE_VARIABLES[1], raising=False)
    monkeypatch.setenv(PROFILE_VARIABLES[0], "mine.xml")
    allow_large_messages()
    assert [os.environ.get(name) for name in PROFILE_VARIABLES] == ["mine.xml", None]


def test_our_profile_adds_only_shared_memory():
    profile = ElementTree.parse(PROFILE)
    assert [each.text for each in profile.iterfind(".//{*}type")] == ["SHM"]
    assert profile.find(".//{*}useBuiltinTransports") is None
