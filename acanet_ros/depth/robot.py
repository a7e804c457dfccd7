"""What the robot knows of each image: where the floor is, and where the camera was."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Header

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.floor import FloorPlane
from acanet_core.geometry.frame_axes import ancestry
from acanet_core.geometry.poses import MAX_GAP_S, Pose
from acanet_core.geometry.robot_floor import robot_floor
from acanet_core.io.messages import seconds
from acanet_core.settings import Robot
from acanet_ros.common.health import Health
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.transforms import Transforms
from acanet_ros.depth.odometry import OdometryTopic
from acanet_ros.depth.placement import Placement
from acanet_ros.settings import Connections, Streaming

MAX_WAIT_S = 0.15
# Odometry that is computed from this node's depth never comes in time. So after TRIES late poses
# in a row, images stop waiting for the rest of ROUND frames.
TRIES, ROUND = 5, 100
NO_MOUNT = "TF has no base_footprint for the camera, and camera_height is not set"


class RobotState(NamedTuple):
    floor: FloorPlane | None = None
    world_from_camera: Pose | None = None
    why_no_floor: str = ""


class RobotInput:
    """`is_ready` may be called from any thread."""

    def __init__(
        self,
        parameters: Parameters,
        health: Health,
        transforms: Transforms | None,
        topic: OdometryTopic | None,
    ) -> None:
        self._parameters, self._health, self._tf, self._topic = (
            parameters,
            health,
            transforms,
            topic,
        )
        self._links: list[tuple[str, str]] = []  # What the last image needed of TF
        self._needs_topic, self._late = False, 0
        health.facts |= dict.fromkeys(("odometry", "floor"), "no calibrated image yet")

    def is_ready(self, header: Header, arrived_s: float) -> bool:
        """Whether there is no reason left to wait for this image's poses."""
        patient = self._late % ROUND < TRIES and time.monotonic() - arrived_s < MAX_WAIT_S
        return not (patient and self._is_ahead(header))

    def state(self, header: Header, camera: Camera, placement: Placement) -> RobotState:
        self._late = self._late + 1 if self._is_ahead(header) else 0
        self._links, self._needs_topic = [], False
        parents = self._tf.parents() if self._tf else {}
        floor, why_no_floor = self._floor(header, camera, placement, parents)
        try:
            pose, self._health.facts["odometry"] = self._pose(header, camera, placement, parents)
        except AcanetError as error:
            pose, self._health.facts["odometry"] = None, f"none: {error}"
            if self._parameters[Connections].odometry in ("tf", "topic"):
                self._health.raise_problem("odometry", logging.WARNING, f"no odometry: {error}")
        return RobotState(floor, pose, why_no_floor)

    def _floor(
        self, header: Header, camera: Camera, placement: Placement, parents: Mapping[str, str]
    ) -> tuple[FloorPlane | None, str]:
        robot = self._parameters[Robot]
        cause = "floor is none" if robot.floor == "none" else NO_MOUNT
        try:
            if found := robot_floor(
                robot,
                camera,
                placement.rotation_deg,
                header.frame_id,
                {} if placement.refusal else parents,
                lambda target, source: self._lookup(target, source, header),
            ):
                self._health.facts["floor"] = found.source
                return found.plane, ""
        except AcanetError as error:
            cause = str(error)
            self._health.raise_problem("floor", logging.WARNING, f"no floor: {cause}")
        self._health.facts["floor"] = f"none: {cause}"
        return None, cause

    def _pose(
        self, header: Header, camera: Camera, placement: Placement, parents: Mapping[str, str]
    ) -> tuple[Pose, str]:
        """The camera's pose and its source. The error says why there is none."""
        choice, streaming = self._parameters[Connections].odometry, self._parameters[Streaming]
        if choice == "none" or not streaming.steady:
            raise AcanetError("odometry is none" if choice == "none" else "steady is false")
        if not seconds(header.stamp):
            raise AcanetError("the images have no stamps")
        lineage, odom = ancestry(header.frame_id, parents), streaming.odom_frame.lstrip("/")
        if placement.refusal and len(lineage) > 1:
            raise AcanetError("TF has no optical frame for the camera")
        if choice != "topic" and self._moves_in(odom, lineage):
            return self._camera_in(odom, header, camera), f"TF, {odom}"
        if not (topic := self._topic) or not topic.latest_s:
            causes = [f"TF has no moving {odom} above the camera"] * (choice != "topic")
            causes += [f"no pose has arrived on {topic.name}"] if topic else []
            raise AcanetError(", and ".join(causes))
        if ancestry(topic.base_frame, parents)[-1] == lineage[-1] and parents:
            base_from_camera = self._camera_in(topic.base_frame, header, camera)
        else:
            base_from_camera = self._stated_mount(topic, placement.rotation_deg)
        self._needs_topic = True
        if (world_from_base := topic.world_from_base(seconds(header.stamp))) is None:
            raise AcanetError(f"{topic.name} has no pose at the image's stamp")
        return world_from_base @ base_from_camera, topic.name

    def _stated_mount(self, topic: OdometryTopic, rotation_deg: int) -> Pose:
        """Base from camera, for a camera that looks forward."""
        robot = self._parameters[Robot]
        if not robot.camera_height:
            raise AcanetError(f"{topic.name} needs the camera's mount, from TF or camera_height")
        plane = FloorPlane.from_mount(robot.camera_height, robot.camera_pitch, rotation_deg)
        pose = np.asarray(np.linalg.inv(plane.camera_from_floor), np.float64)
        pose[0, 3] += self._parameters[Streaming].camera_forward
        return pose

    def _moves_in(self, odom: str, lineage: list[str]) -> bool:
        """A static transform from odom is a placeholder, and says nothing of the motion."""
        return odom in lineage[1:] and bool(self._latest_s(odom, lineage[lineage.index(odom) - 1]))

    def _camera_in(self, frame: str, header: Header, camera: Camera) -> Pose:
        if (pose := self._lookup(frame, header.frame_id, header)) is None:
            raise AcanetError(f"TF has no pose of the camera in {frame} at the image's stamp")
        return pose @ camera.frame_from_camera

    def _lookup(self, target: str, source: str, header: Header) -> Pose | None:
        self._links.append((target, source))
        with suppress(AcanetError):
            return self._tf.at(target, source, header.stamp) if self._tf else None
        return None

    def _latest_s(self, target: str, source: str) -> float:
        """Zero for a transform that is static or unknown."""
        with suppress(AcanetError):
            return seconds(self._tf.latest(target, source)[1]) if self._tf else 0.0
        return 0.0

    def _is_ahead(self, header: Header) -> bool:
        """Whether a source that the last image needed is running, but has not reached this one."""
        latest_s = [self._latest_s(*link) for link in list(self._links)]
        latest_s += [self._topic.latest_s] if self._topic and self._needs_topic else []
        return any(each and 0 < seconds(header.stamp) - each <= MAX_GAP_S for each in latest_s)
