"""The depth node's publishers. An output is computed only while something subscribes to it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Header

from acanet_core.outputs.cloud import cloud
from acanet_core.outputs.depth_images import metres, millimetres, sigma
from acanet_core.outputs.preview import preview_bgr
from acanet_core.reliability import Status
from acanet_core.result import DepthResult
from acanet_core.settings import Output
from acanet_ros.common.messages import camera_info_message, cloud_message, image_message

POINTS = "~/points"
OBSTACLES = "~/obstacles"
SCAN = "~/scan"
PREVIEW = "~/depth/preview"
# In the order of sending: what stops a robot first, and calibrations before their images
TOPICS = {
    SCAN: LaserScan,
    OBSTACLES: PointCloud2,
    "~/depth/camera_info": CameraInfo,
    "~/depth/image": Image,
    "~/depth/image_raw": Image,
    "~/color/camera_info": CameraInfo,
    "~/color/image": Image,
    POINTS: PointCloud2,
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

    def send(self, messages: dict[str, Any]) -> None:
        for topic, message in messages.items():
            self._publishers[topic].publish(message)

    def publish(
        self, topics: list[str], header: Header, result: DepthResult, how: Output, organized: bool
    ) -> bool:
        """Whether the cloud was withheld.

        A costmap would take a cloud without points for a live sensor that sees free space.
        """

        def points() -> PointCloud2 | None:
            records = cloud(result, how.cloud_stride, organized)
            return cloud_message(header, records) if np.isfinite(records["z"]).any() else None

        makers: dict[str, Callable[[], Any]] = {
            "~/depth/camera_info": lambda: camera_info_message(header, result.camera),
            "~/depth/image": lambda: image_message(header, metres(result, how.dense), "32FC1"),
            "~/depth/image_raw": lambda: image_message(
                header, millimetres(result, how.dense), "16UC1"
            ),
            "~/color/camera_info": lambda: camera_info_message(header, result.camera),
            "~/color/image": lambda: image_message(header, result.rgb, "rgb8"),
            POINTS: points,
            "~/depth/sigma": lambda: image_message(header, sigma(result), "32FC1"),
            PREVIEW: lambda: image_message(header, preview_bgr(result), "bgr8"),
        }
        withheld = False
        for topic in filter(makers.__contains__, topics):
            if message := makers[topic]():
                self._publishers[topic].publish(message)
            else:
                withheld = True
        return withheld


def why_no_points(result: DepthResult) -> str:
    if result.occupied.any():
        return "cloud_stride steps over every usable pixel"
    too_far, limits = float((result.status == Status.TOO_FAR.value).mean()), result.filtering
    causes = (
        (too_far, f"beyond max_depth ({limits.max_depth:g} m) or the model's range"),
        (1 - too_far, f"past max_sigma ({limits.max_sigma:g}) or max_slant ({limits.max_slant:g})"),
    )
    shares = " and ".join(f"{share:.0%} are {cause}" for share, cause in causes if share)
    return f"no pixel is usable: {shares}"
