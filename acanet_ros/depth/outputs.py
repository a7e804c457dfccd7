"""The depth node's publishers. An output is computed only while something subscribes to it."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from acanet_core.outputs.cloud import cloud
from acanet_core.outputs.depth_images import metres, millimetres, sigma
from acanet_core.outputs.preview import preview_bgr
from acanet_core.result import DepthResult
from acanet_core.settings import Output
from acanet_ros.common.messages import camera_info_message, cloud_message, image_message

PREVIEW = "~/depth/preview"
# In the order of sending: calibrations before their images, and the slowest to make last.
TOPICS = {
    "~/depth/camera_info": CameraInfo,
    "~/depth/image": Image,
    "~/depth/image_raw": Image,
    "~/color/camera_info": CameraInfo,
    "~/color/image": Image,
    "~/points": PointCloud2,
    "~/depth/sigma": Image,
    PREVIEW: Image,
}
HISTORY = 2
OVERRIDABLE = QoSOverridingOptions(
    [QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY, QoSPolicyKind.DEPTH]
)


class Outputs:
    def __init__(self, node: Node) -> None:
        self._publishers = {
            topic: node.create_publisher(kind, topic, HISTORY, qos_overriding_options=OVERRIDABLE)
            for topic, kind in TOPICS.items()
        }

    def heard(self) -> list[str]:
        return [topic for topic, each in self._publishers.items() if each.get_subscription_count()]

    def publish(
        self, topics: list[str], header: Header, result: DepthResult, how: Output, organized: bool
    ) -> None:
        makers: dict[str, Callable[[], Any]] = {
            "~/depth/camera_info": lambda: camera_info_message(header, result.camera),
            "~/depth/image": lambda: image_message(header, metres(result, how.dense), "32FC1"),
            "~/depth/image_raw": lambda: image_message(
                header, millimetres(result, how.dense), "16UC1"
            ),
            "~/color/camera_info": lambda: camera_info_message(header, result.camera),
            "~/color/image": lambda: image_message(header, result.rgb, "rgb8"),
            "~/points": lambda: cloud_message(header, cloud(result, how.cloud_stride, organized)),
            "~/depth/sigma": lambda: image_message(header, sigma(result), "32FC1"),
            PREVIEW: lambda: image_message(header, preview_bgr(result), "bgr8"),
        }
        for topic in topics:
            # A costmap would take an empty cloud for a live sensor that sees free space.
            if topic != "~/points" or result.occupied.any():
                self._publishers[topic].publish(makers[topic]())
