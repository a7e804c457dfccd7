"""The map node: depth images and TF in, a growing map and a saved mesh out."""

import logging
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from acanet_core.errors import AcanetError
from acanet_core.files import unused_path
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.io.encodings import decode_depth, decode_raw
from acanet_core.io.messages import seconds
from acanet_core.mapping.volume import Volume
from acanet_core.outputs.cloud import coloured_points
from acanet_core.settings import Fusion
from acanet_ros.common.messages import cloud_message
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.subscription import AdaptiveSubscription
from acanet_ros.common.throttled_log import ThrottledLog
from acanet_ros.common.timers import wall_timer
from acanet_ros.common.transforms import LATCHED, Transforms
from acanet_ros.settings import MAP_FIXED, MAP_INPUTS, Mapping

log = logging.getLogger(__name__)

INPUTS = dict(zip(MAP_INPUTS, (Image, Image, CameraInfo), strict=True))
MOST_WAITING = 15
POSE_WAIT_S = 1.0  # A SLAM system's pose comes some time after the picture.
MESHING_SHARE = 0.2  # Of the node's time, however large the map grows


class MapNode(Node):
    def __init__(self) -> None:
        super().__init__("acanet_map")
        parameters = Parameters(self, MAP_FIXED)
        self.mapping, self.fusion = parameters[Mapping], parameters[Fusion]
        self.throttled_log = ThrottledLog()
        self.waiting: dict[float, dict[str, Any]] = defaultdict(dict)
        self.publisher = self.create_publisher(PointCloud2, "~/map", LATCHED)
        self.newest_s = self.next_publish_s = 0.0

    def start(self) -> None:
        self.wanted_path = Path(self.mapping.mesh_path).expanduser().absolute()
        if self.wanted_path.suffix.lower() != ".ply" or not self.wanted_path.parent.is_dir():
            raise AcanetError(
                f"mesh_path must be a .ply file in a folder that exists: {self.wanted_path}"
            )
        self.transforms = Transforms(self, "the map node")
        self._begin_map()
        for topic, kind in INPUTS.items():
            AdaptiveSubscription(self, [topic], [kind], partial(self._on_message, topic))
        self.create_service(Trigger, "~/save", self._on_save)
        self.create_service(Trigger, "~/reset", self._on_reset)
        wall_timer(self, 0.05, self._fuse_waiting)
        wall_timer(self, self.mapping.publish_period, self._publish)
        log.info("mapping in %s", self.mapping.map_frame)

    def finish(self) -> None:
        if self.volume.frames > self.saved_frames:
            try:
                self._save()
            except AcanetError as error:
                log.warning("nothing was saved: %s", error)

    def _begin_map(self) -> None:
        self.volume = Volume(self.fusion)
        self.path: Path | None = None
        self.saved_frames, self.published_frames = 0, -1

    def _on_message(self, topic: str, message: Any) -> None:
        stamp_s = seconds(message.header.stamp)
        if stamp_s < self.newest_s - 1:
            self.transforms.forget()
            self.waiting.clear()
        self.newest_s = stamp_s
        self.waiting[stamp_s].setdefault("arrived_s", time.monotonic())
        self.waiting[stamp_s][topic] = message
        if len(self.waiting) > MOST_WAITING:  # The oldest is the likeliest to get its pose next.
            del self.waiting[list(self.waiting)[-2]]

    def _fuse_waiting(self) -> None:
        for stamp_s, parts in list(self.waiting.items()):
            try:
                if missing := [topic for topic in INPUTS if topic not in parts]:
                    raise AcanetError(
                        f"{self.resolve_topic_name(missing[0])} has no message at its stamp"
                    )
                self._fuse(*(parts[topic] for topic in INPUTS))
            except AcanetError as error:
                if time.monotonic() - parts["arrived_s"] < POSE_WAIT_S:
                    continue
                self.throttled_log.say(logging.WARNING, f"a frame was not fused: {error}")
            del self.waiting[stamp_s]

    def _fuse(self, depth: Image, colour: Image, info: CameraInfo) -> None:
        pose = self.transforms.at(self.mapping.map_frame, depth.header.frame_id, depth.header.stamp)
        camera = Camera.from_calibration(Calibration.from_message(info), rectified=True)
        camera = camera.for_image(depth.width, depth.height)
        self.volume.add(decode_depth(depth), decode_raw(colour), camera, pose)

    def _publish(self) -> None:
        started_s = time.monotonic()
        changed = self.volume.frames != self.published_frames
        if changed and self.publisher.get_subscription_count() and started_s >= self.next_publish_s:
            mesh, self.published_frames = self.volume.mesh(), self.volume.frames
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.mapping.map_frame)
            self.publisher.publish(
                cloud_message(header, coloured_points(mesh.vertices, mesh.colours)[np.newaxis])
            )
            self.next_publish_s = started_s + (time.monotonic() - started_s) / MESHING_SHARE

    def _save(self) -> Path:
        """Each map has a file of its own, which later saves of the same map replace."""
        path = self.path or unused_path(self.wanted_path)
        try:
            mesh = self.volume.save(path)
        except OSError as error:
            raise AcanetError(f"cannot write {path}: {error.strerror}") from error
        self.path, self.saved_frames = path, self.volume.frames
        log.info(
            "saved %d triangles from %d frames to %s", len(mesh.triangles), self.volume.frames, path
        )
        return path

    def _on_save(self, request: Any, response: Any) -> Any:
        try:
            response.message, response.success = str(self._save()), True
        except AcanetError as error:
            response.message = str(error)
        return response

    def _on_reset(self, request: Any, response: Any) -> Any:
        self._begin_map()
        response.success = True
        return response
