"""Sparse depth (anchors) from a lidar or a SLAM front end, in the frame of an image."""

from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose, moved
from acanet_core.io.messages import seconds
from acanet_core.io.scan import scan_points
from acanet_core.optional import require
from acanet_ros.common.messages import cloud_points
from acanet_ros.common.subscription import AdaptiveSubscription
from acanet_ros.common.transforms import FULL_ROS, Transforms
from acanet_ros.settings import Streaming

SOURCES = {
    "scan": ("scan", LaserScan, scan_points),
    "cloud": ("anchors", PointCloud2, cloud_points),
}
KEPT = 8  # A slow camera's image can be older than the newest scan.


class Anchors:
    def __init__(self, node: Node, source: str, transforms: Transforms) -> None:
        topic, kind, self._read = SOURCES[source]
        if kind is PointCloud2:
            require("sensor_msgs_py.point_cloud2", "anchor_source cloud", FULL_ROS)
        self._transforms = transforms
        self._recent: deque[Any] = deque(maxlen=KEPT)
        self._subscription = AdaptiveSubscription(node, [topic], [kind], self._keep)

    def close(self) -> None:
        self._subscription.close()

    def _keep(self, message: Any) -> None:
        self._recent.append(message)

    def seen_from(self, image: Header, camera: Camera, settings: Streaming) -> NDArray[np.float32]:
        """(N, 3) in the camera's axes at the image's stamp. The error says why there are none."""
        image_s = seconds(image.stamp)
        if not (recent := list(self._recent)):
            raise AcanetError(f"nothing has arrived on {self._subscription.topic}")
        nearest = min(reversed(recent), key=lambda each: abs(seconds(each.header.stamp) - image_s))
        if (age_s := abs(seconds(nearest.header.stamp) - image_s)) > settings.anchor_max_age:
            raise AcanetError(
                f"{self._subscription.topic} is stale: {age_s:.2f} s from the image, "
                f"and anchor_max_age is {settings.anchor_max_age:g}"
            )
        points = self._read(nearest)
        frame_from_source = self._image_from(nearest.header, image, settings)
        return moved(points, np.linalg.inv(camera.frame_from_camera) @ frame_from_source)

    def _image_from(self, source: Header, image: Header, settings: Streaming) -> Pose:
        """The most exact transform that TF has so far."""
        target, transforms = image.frame_id, self._transforms
        with suppress(AcanetError):
            return transforms.across(
                target, image.stamp, source.frame_id, source.stamp, settings.odom_frame
            )
        with suppress(AcanetError):
            return transforms.at(target, source.frame_id, image.stamp)
        pose, stamp = transforms.latest(target, source.frame_id)
        if abs(seconds(stamp) - seconds(image.stamp)) > settings.anchor_max_age:
            raise AcanetError(f"the transform from {source.frame_id} to {target} is stale")
        return pose
