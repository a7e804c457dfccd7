"""TF, which every ROS 2 installation has but the pip wheels lack."""

from typing import Any

from builtin_interfaces.msg import Time as Stamp
from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from acanet_core.errors import AcanetError
from acanet_core.geometry.poses import Pose, pose_matrix, transform_values
from acanet_core.optional import require

FULL_ROS = "it comes with a full ROS 2 installation"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Transforms:
    """Lookups never wait, so they may come from any thread. Each gives target from source."""

    def __init__(self, node: Node, purpose: str) -> None:
        self._tf2 = require("tf2_ros", purpose, FULL_ROS)
        self._buffer = self._tf2.Buffer()
        self._listener = self._tf2.TransformListener(self._buffer, node)

    def close(self) -> None:
        self._listener.unregister()

    def forget(self) -> None:
        """After a jump back in time, TF would ignore new transforms as old."""
        self._buffer.clear()

    def at(self, target: str, source: str, stamp: Stamp) -> Pose:
        return self._lookup("lookup_transform", target, source, Time.from_msg(stamp))[0]

    def latest(self, target: str, source: str) -> tuple[Pose, Stamp]:
        return self._lookup("lookup_transform", target, source, Time())

    def across(self, target: str, now: Stamp, source: str, then: Stamp, fixed: str) -> Pose:
        arguments = target, Time.from_msg(now), source, Time.from_msg(then), fixed
        return self._lookup("lookup_transform_full", *arguments)[0]

    def _lookup(self, method: str, *arguments: Any) -> tuple[Pose, Stamp]:
        plain = (each.lstrip("/") if isinstance(each, str) else each for each in arguments)
        try:
            found = getattr(self._buffer, f"{method}_core")(*plain)
        except self._tf2.TransformException as error:
            raise AcanetError(str(error).strip()) from error
        values = transform_values(found.transform)
        return pose_matrix(values[:3], values[3:]), found.header.stamp


class ViewFrame:
    """A child of the camera's frame with x forward and z up, so the camera gains no parent."""

    def __init__(self, node: Node, name: str) -> None:
        self._kind = require("tf2_msgs.msg", "view_frame", FULL_ROS).TFMessage
        self._node, self._name, self._parent = node, name, ""
        self._publisher = node.create_publisher(self._kind, "/tf_static", LATCHED)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def attach(self, optical_frame: str) -> None:
        if optical_frame != self._parent:
            self._parent = optical_frame
            link = TransformStamped(child_frame_id=self._name)
            link.header.frame_id = optical_frame
            link.transform.rotation = Quaternion(x=0.5, y=-0.5, z=0.5, w=0.5)
            self._publisher.publish(self._kind(transforms=[link]))
