"""The robot's recent poses, from nav_msgs/Odometry."""

from bisect import bisect_left
from collections import deque

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from acanet_core.geometry.poses import Pose, Trajectory, is_pose
from acanet_core.io.messages import seconds
from acanet_ros.common.transforms import JUMP_S

KEPT = 1000
ANY_PUBLISHER = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)


class OdometryTopic:
    def __init__(self, node: Node) -> None:
        self.name = node.resolve_topic_name("odom")
        self.base_frame = ""
        self.latest_s = 0.0  # Until a pose has come
        self._node = node
        self._rows: deque[list[float]] = deque(maxlen=KEPT)
        self._subscription = node.create_subscription(Odometry, "odom", self._keep, ANY_PUBLISHER)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def world_from_base(self, stamp_s: float) -> Pose | None:
        rows = list(self._rows)
        after = bisect_left(rows, stamp_s, key=lambda row: row[0])
        return Trajectory(rows[max(0, after - 1) : after + 1]).at(stamp_s)

    def _keep(self, message: Odometry) -> None:
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        values = [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
        stamp_s = seconds(message.header.stamp)
        if not is_pose(values) or self.latest_s - JUMP_S <= stamp_s <= self.latest_s:
            return
        if stamp_s < self.latest_s:
            self._rows.clear()
        self._rows.append([stamp_s, *values])
        self.base_frame, self.latest_s = message.child_frame_id.lstrip("/"), stamp_s
