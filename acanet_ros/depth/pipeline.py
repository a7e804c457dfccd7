"""An active depth node's work: from the camera's topics to the outputs."""

import logging
import time
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from std_msgs.msg import Header

from acanet_core.blank import is_blank
from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import preview_camera
from acanet_core.io.mask import read_mask
from acanet_core.io.messages import decode_message, seconds
from acanet_core.io.zstd_image import ZstdImage, is_zstd
from acanet_core.result import DepthResult
from acanet_core.settings import Filtering, IntrinsicsOptions, Mount, Obstacles, Output, Robot
from acanet_core.stream import DepthStream
from acanet_ros.common.health import Health
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.transforms import StaticFrame, Transforms
from acanet_ros.depth.anchors import Anchors
from acanet_ros.depth.camera_input import CameraInput
from acanet_ros.depth.intrinsics import Intrinsics
from acanet_ros.depth.obstacles import ObstacleMessages
from acanet_ros.depth.odometry import OdometryTopic
from acanet_ros.depth.outputs import OBSTACLES, POINTS, PREVIEW, SCAN, Outputs, why_no_points
from acanet_ros.depth.placement import Placement, place, upright_body_axes
from acanet_ros.depth.robot import RobotInput, RobotState
from acanet_ros.depth.stamps import RepeatedStamps
from acanet_ros.depth.worker import NewestWorker
from acanet_ros.settings import Connections, Streaming

IDLE_PERIOD_S = 0.2  # With no subscriber, images are only checked, this often.
BLANK = "the image is blank: the lens is covered, or it is too dark or too bright"


class Pipeline:
    """`transforms` is None where ROS has no TF."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        estimator: DepthEstimator,
        transforms: Transforms | None,
        outputs: Outputs,
    ) -> None:
        self.health = Health("published", "publishing depth", ("skipped", "repeated", "failed"))
        self.health.facts |= {"backend": estimator.backend, "calibration": "no image yet"}
        self._parameters, self._transforms, self._outputs = parameters, transforms, outputs
        self._estimator, self._stream = estimator, DepthStream(estimator)
        self._intrinsics, self._stamps = Intrinsics(self.health), RepeatedStamps()
        connections, self._mounted = parameters[Connections], parameters[Robot]
        self._mask = read_mask(self._mounted.mask)
        scan_frame = f"{node.get_fully_qualified_name().lstrip('/')}_scan"
        with ExitStack() as stack:

            def kept(part: Any) -> Any:
                return stack.enter_context(closing(part))

            source, view_frame = connections.anchor_source, connections.view_frame
            self._anchors: Anchors | None = (
                kept(Anchors(node, source, transforms)) if transforms and source != "none" else None
            )
            self._view: StaticFrame | None = (
                kept(StaticFrame(node, view_frame, "view_frame")) if view_frame else None
            )
            topic = kept(OdometryTopic(node)) if connections.odometry in ("auto", "topic") else None
            self._robot = RobotInput(parameters, self.health, transforms, topic)
            level = kept(StaticFrame(node, scan_frame, "the scan")) if transforms else None
            self._obstacles = ObstacleMessages(self.health, scan_frame, level)
            skipped = partial(self.health.count, "skipped")
            self._worker: NewestWorker[Any] = kept(
                NewestWorker(self._work, self._period_s, self._is_ready, skipped)
            )
            self.input: CameraInput = kept(
                CameraInput(node, self.health, self._on_image, connections.input_reliability)
            )
            self.close = stack.pop_all().close

    def _on_image(self, image: Any) -> None:
        self._worker.offer((image, time.monotonic()))

    def _is_ready(self, item: tuple[Any, float]) -> bool:
        return self._robot.is_ready(item[0].header, item[1])

    def _period_s(self) -> float:
        max_rate = self._parameters[Streaming].max_rate
        return max(1 / max_rate if max_rate else 0, 0 if self._outputs.heard() else IDLE_PERIOD_S)

    def _work(self, item: tuple[Any, float]) -> None:
        try:
            self._process(*item)
        except AcanetError as error:
            self.health.failed(str(error))
        except Exception as error:  # Such as running out of memory, which costs only this frame
            self.health.failed(f"{type(error).__name__}: {' '.join(str(error).split())}")

    def _process(self, image: Any, arrived_s: float) -> None:
        if self._is_repeat(image.header, arrived_s):
            return
        rgb = decode_message(ZstdImage(image) if is_zstd(image) else image)
        options = self._parameters[IntrinsicsOptions]
        camera = self._intrinsics.camera(rgb.shape[1], rgb.shape[0], self.input, options)
        placement = self._place(image.header)
        header = Header(stamp=image.header.stamp, frame_id=placement.frame_id)
        robot = self._robot.state(header, camera, placement) if camera else RobotState()
        if topics := self._possible_topics(camera, placement, robot):
            result = self._estimate(rgb, camera, header, placement, robot)
            self._publish(topics, header, result, robot)
            self._stamps.answered = camera is not None
            self.health.finished(time.monotonic() - arrived_s)
        if result.blank if topics else is_blank(rgb):
            self._warn("blank", BLANK)

    def _possible_topics(
        self, camera: Camera | None, placement: Placement, robot: RobotState
    ) -> list[str]:
        """Those that have a subscriber, and that this image can be given on."""
        heard = self._outputs.heard()
        if camera is None:
            return [topic for topic in heard if topic == PREVIEW]
        if placement.refusal:
            return [topic for topic in heard if topic not in (POINTS, OBSTACLES, SCAN)]
        if not robot.floor and {OBSTACLES, SCAN} & {*heard}:
            self._obstacles.withhold(robot.why_no_floor)
            return [topic for topic in heard if topic not in (OBSTACLES, SCAN)]
        return heard

    def _is_repeat(self, header: Header, arrived_s: float) -> bool:
        if repeat := self._stamps.is_repeat(seconds(header.stamp), arrived_s):
            self.health.count("repeated")
        if self._stamps.frozen:
            text = (
                f"the camera is frozen: {self.input.image_topic} repeats the stamp "
                f"{seconds(header.stamp):.3f}, so nothing is published"
            )
            self.health.raise_problem("frozen", logging.ERROR, text)
        else:
            self.health.clear("frozen")
        return repeat

    def _place(self, header: Header) -> Placement:
        choices = header.frame_id, self._parameters[Streaming].frame_id, self._parameters[Mount]
        if tf := self._transforms:
            tf.follow_time(seconds(header.stamp))
            placement = place(*choices, tf.parents(), tf.latest_or_none)
        else:
            placement = place(*choices, {}, lambda target, source: None)
        self.health.facts["frame_id"] = placement.frame_id
        self.health.facts["rotation"] = str(placement.rotation_deg)
        if placement.refusal:
            self._warn("frame_id", f"no cloud is published, because {placement.refusal}")
        elif not placement.frame_id:
            text = "the image names no frame, so TF cannot place the cloud; set frame_id"
            self._warn("frame_id", text)
        elif self._view:
            self._view.attach(placement.frame_id, upright_body_axes(placement.rotation_deg))
        return placement

    def _estimate(
        self,
        rgb: NDArray[np.uint8],
        camera: Camera | None,
        header: Header,
        placement: Placement,
        robot: RobotState,
    ) -> DepthResult:
        self._estimator.filtering, rotation = self._parameters[Filtering], placement.rotation_deg
        if camera is None:
            camera = preview_camera(rgb.shape[1], rgb.shape[0])
            return self._estimator(rgb, camera, rotation=rotation)
        anchors = self._sparse_depth(header, camera, placement)
        if (mounted := self._parameters[Robot]) != self._mounted:
            self._mask, self._mounted = read_mask(mounted.mask), mounted
            self._stream.reset()  # What it has learnt of the mount's errors no longer holds.
        given: dict[str, Any] = {"rotation": rotation, "floor": robot.floor, "mask": self._mask}
        if self._parameters[Streaming].steady:
            stamp_s, pose = seconds(header.stamp), robot.world_from_camera
            result = self._stream(rgb, camera, stamp_s, anchors, pose=pose, **given)
        else:
            result = self._estimator(rgb, camera, anchors, **given)
        self.health.facts["scale_sources"] = ", ".join(result.sources) or "network"
        if result.mount_fault:
            self._warn("mount", f"check the camera's mount: {result.mount_fault}")
        if self._anchors:
            self.health.facts["anchors_used"] = str(result.anchors_used)
        if anchors is not None and not result.anchors_used:
            self._warn("anchors", f"no anchors: {result.anchors_refused}")
        return result

    def _sparse_depth(
        self, header: Header, camera: Camera, placement: Placement
    ) -> NDArray[np.float32] | None:
        if not self._anchors:
            return None
        try:
            if placement.refusal:
                raise AcanetError("they cannot be projected without the camera's optical frame")
            return self._anchors.seen_from(header, camera, self._parameters[Streaming])
        except AcanetError as error:
            self._warn("anchors", f"no anchors: {error}")
            return None

    def _publish(
        self, topics: list[str], header: Header, result: DepthResult, robot: RobotState
    ) -> None:
        output, organized = self._parameters[Output], self._parameters[Streaming].organized
        settings, stride = self._parameters[Obstacles], output.cloud_stride
        self._outputs.send(self._obstacles.make(topics, header, result, robot, settings, stride))
        withheld = self._outputs.publish(topics, header, result, output, organized)
        if withheld and not result.blank:
            self._warn("cloud", f"no cloud is published, because {why_no_points(result)}")

    def _warn(self, name: str, text: str) -> None:
        self.health.raise_problem(name, logging.WARNING, text)
