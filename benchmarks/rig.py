"""A camera and a subscriber around a depth node in another process, all on loopback."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import cv2
import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from numpy.typing import NDArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_msgs.msg import Header

from acanet_core import Camera
from acanet_core.demo.scene import load_demo
from acanet_ros.common.messages import camera_info_message, image_message
from acanet_ros.dds import allow_large_messages, stay_on_loopback
from acanet_ros.spawn import spawn


def panning(size: tuple[int, int], count: int = 8) -> list[NDArray[np.uint8]]:
    """The demo photograph, from a camera that pans to and fro."""
    rgb = load_demo().rgb
    lefts = [4 * abs(index - count // 2) for index in range(count)]
    return [np.asarray(cv2.resize(rgb[:, x : x + 667], size), np.uint8) for x in lefts]


def picture_message(rgb: NDArray[np.uint8], compressed: bool = False) -> Any:
    header = Header(frame_id="camera_optical")
    if not compressed:
        return image_message(header, rgb, "rgb8")
    message = CompressedImage(header=header, format="jpeg")
    message.data.frombytes(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes())
    return message


class Rig(ExitStack):
    """`on_output` gets "depth/image" or "points", and the message."""

    def __init__(self, on_output: Callable[[str, Any], None], **parameters: Any) -> None:
        super().__init__()
        stay_on_loopback()
        namespace = f"/benchmark_{os.getpid()}"
        self.child = self.enter_context(spawn("depth_node", namespace, parameters))
        allow_large_messages()
        rclpy.init()
        self.callback(rclpy.shutdown)
        self.node = node = rclpy.create_node("rig", namespace=namespace)
        self.callback(node.destroy_node)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(node)
        self.callback(self.executor.shutdown)
        for topic, kind in ("depth/image", Image), ("points", PointCloud2):
            node.create_subscription(kind, f"acanet/{topic}", partial(on_output, topic), 10)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)
        self.diagnostics: dict[str, str] = {}
        self.infos = node.create_publisher(CameraInfo, "camera_info", 2)
        self.images: Any = None
        self.due_s = 0.0

    @property
    def megabytes(self) -> float:
        """The node's resident memory, shared memory included."""
        return psutil.Process(self.child.pid).memory_info().rss / 2**20

    def restart_camera(self, kind: Any, reliable: bool = True) -> None:
        if self.images:
            self.node.destroy_publisher(self.images)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=2, reliability=policy)
        self.images = self.node.create_publisher(kind, "image", qos)

    def stamp(self, image: Any) -> Any:
        image.header.stamp = self.node.get_clock().now().to_msg()
        return image

    def send(self, image: Any, camera: Camera, rate_hz: float) -> None:
        """Publish, then listen until the next frame is due."""
        self.infos.publish(camera_info_message(image.header, camera))
        self.images.publish(image)
        self.due_s = max(self.due_s + 1 / rate_hz, time.monotonic())
        self.executor.spin_once(timeout_sec=0)
        while (left_s := self.due_s - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left_s)
        if self.child.poll() is not None:
            raise RuntimeError(f"the node ended with status {self.child.returncode}")

    def _on_report(self, report: Any) -> None:
        for status in report.status:
            if status.name.startswith(self.node.get_namespace()[1:]):
                self.diagnostics = {pair.key: pair.value for pair in status.values}
