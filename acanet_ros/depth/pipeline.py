"""An active depth node's work: from the camera's topics to the outputs."""

import logging
import time
from contextlib import ExitStack, closing
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from acanet_core.blank import is_blank
from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import CameraChoice, preview_camera
from acanet_core.io.messages import decode_message, seconds
from acanet_core.result import DepthResult
from acanet_core.settings import Filtering, IntrinsicsOptions, Output
from acanet_core.stream import DepthStream
from acanet_core.topics import IMAGE_TYPES, camera_info_topic, is_body_frame
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.subscription import AdaptiveSubscription
from acanet_ros.common.transforms import ViewFrame
from acanet_ros.depth.anchors import Anchors
from acanet_ros.depth.health import Health
from acanet_ros.depth.outputs import PREVIEW, Outputs
from acanet_ros.depth.worker import NewestWorker
from acanet_ros.settings import Connections, Streaming

IDLE_PERIOD_S = 0.2  # With no subscriber, frames are only checked, this often.
SILENCE_S = 3.0
CALIBRATION_GRACE_S = 1.5  # CameraInfo may come a little after the first image.


class Pipeline:
    def __init__(
        self, node: Node, parameters: Parameters, estimator: DepthEstimator, outputs: Outputs
    ) -> None:
        self.health = Health(estimator.backend)
        self._node, self._parameters, self._outputs = node, parameters, outputs
        self._estimator, self._stream = estimator, DepthStream(estimator)
        self._choice = lru_cache(1)(CameraChoice)
        self._info: CameraInfo | None = None
        self._first_uncalibrated_s: float | None = None
        wiring = parameters[Connections]
        with ExitStack() as stack:

            def kept(part: Any) -> Any:
                return stack.enter_context(closing(part))

            source, view_frame = wiring.anchor_source, wiring.view_frame
            self._anchors: Anchors | None = (
                None if source == "none" else kept(Anchors(node, source))
            )
            self._view: ViewFrame | None = kept(ViewFrame(node, view_frame)) if view_frame else None
            self._worker: NewestWorker[Any] = kept(NewestWorker(self._work, self._period_s))
            self._infos: AdaptiveSubscription = kept(
                AdaptiveSubscription(node, _info_topics(node), [CameraInfo], self._on_info)
            )
            self._images: AdaptiveSubscription = kept(
                AdaptiveSubscription(
                    node,
                    ["image"],
                    [Image, CompressedImage],
                    self._on_image,
                    lambda count: self.health.count("lost", count),
                    wiring.input_reliability,
                )
            )
            self.close = stack.pop_all().close

    @property
    def image_topic(self) -> str:
        return self._images.topic

    def check_input(self) -> None:
        if self.health.silent_s < SILENCE_S:
            return
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if {*types} & {*IMAGE_TYPES}
            and not name.startswith(f"{self._node.get_fully_qualified_name()}/")
            and self._node.count_publishers(name)
        ]
        text = f"no image on {self.image_topic}; image topics: {', '.join(others) or 'none'}"
        self.health.raise_problem("input", logging.ERROR, text)

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _on_image(self, image: Any) -> None:
        self.health.count("received")
        self.health.clear("input")
        if self._worker.offer((image, time.monotonic())):
            self.health.count("skipped")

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
        settings = self._parameters[Streaming]
        header = self._header(image.header, settings.frame_id)
        rgb = decode_message(image)
        camera = self._camera(rgb.shape[1], rgb.shape[0])
        topics = [topic for topic in self._outputs.heard() if camera or topic == PREVIEW]
        if topics:
            result, output = self._estimate(rgb, camera, header, settings), self._parameters[Output]
            self._outputs.publish(topics, header, result, output, settings.organized)
            self.health.published(time.monotonic() - arrived_s)
        if result.blank if topics else is_blank(rgb):
            text = "the picture is blank: the lens is covered, or it is too dark or too bright"
            self.health.raise_problem("blank", logging.WARNING, text)

    def _header(self, given: Header, frame_id: str) -> Header:
        header = Header(stamp=given.stamp, frame_id=frame_id or given.frame_id)
        if not header.frame_id:
            text = "the image names no frame, so TF cannot place the cloud; set frame_id"
            self.health.raise_problem("frame_id", logging.WARNING, text)
        elif not frame_id and is_body_frame(header.frame_id):
            text = (
                f"{header.frame_id} looks like a body frame, but the cloud has optical axes "
                "(z forward, y down); set frame_id to the camera's optical frame"
            )
            self.health.raise_problem("frame_id", logging.WARNING, text)
        if self._view and header.frame_id:
            self._view.attach(header.frame_id)
        return header

    def _camera(self, width: int, height: int) -> Camera | None:
        lens, info, now_s = self._parameters[IntrinsicsOptions], self._info, time.monotonic()
        try:
            own = Calibration.from_message(info) if info else None
            camera = self._choice(lens).camera(width, height, own, self.image_topic)
        except UncalibratedError as error:
            cause = str(error) if info else "no CameraInfo has arrived"
            self.health.facts["calibration"] = f"none: {cause}"
            self._first_uncalibrated_s = self._first_uncalibrated_s or now_s
            if info or now_s - self._first_uncalibrated_s > CALIBRATION_GRACE_S:
                text = (
                    f"only the preview is published, because {cause}. For metres, publish the "
                    f"calibration on {self._infos.topic}, set calibration to a file, or set hfov "
                    "to the field of view in degrees"
                )
                self.health.raise_problem("calibration", logging.ERROR, text)
            return None
        given = f"hfov {lens.hfov:g}" if lens.hfov else lens.calibration
        self.health.facts["calibration"] = given or self._infos.topic
        self.health.clear("calibration")
        return camera

    def _estimate(
        self, rgb: NDArray[np.uint8], camera: Camera | None, header: Header, settings: Streaming
    ) -> DepthResult:
        self._estimator.filtering = self._parameters[Filtering]
        if camera is None:
            return self._estimator(rgb, preview_camera(rgb.shape[1], rgb.shape[0]))
        anchors = None
        if self._anchors:
            try:
                anchors = self._anchors.seen_from(header, settings)
            except AcanetError as error:
                self.health.raise_problem("anchors", logging.WARNING, f"no anchors: {error}")
        if settings.steady:
            result = self._stream(rgb, camera, seconds(header.stamp), anchors)
        else:
            result = self._estimator(rgb, camera, anchors)
        if self._anchors:
            self.health.facts["anchors_used"] = str(result.anchors_used)
        return result


def _info_topics(node: Node) -> list[str]:
    """`camera_info`; and if only `image` is remapped, that image's sibling next."""
    if node.resolve_topic_name("camera_info") != node.resolve_topic_name(
        "camera_info", only_expand=True
    ):
        return ["camera_info"]
    return ["camera_info", camera_info_topic(node.resolve_topic_name("image"))]
