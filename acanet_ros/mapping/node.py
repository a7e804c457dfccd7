"""The map node: depth images and TF in, a growing map and a saved mesh out."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.frame_axes import optical_frame
from acanet_core.io.encodings import decode_depth, decode_raw
from acanet_core.io.messages import seconds
from acanet_core.mapping.volume import Volume
from acanet_core.outputs.cloud import coloured_points
from acanet_core.settings import Fusion
from acanet_ros.common.health import Health, report_diagnostics
from acanet_ros.common.messages import cloud_message
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.subscription import AdaptiveSubscription
from acanet_ros.common.timers import wall_timer
from acanet_ros.common.transforms import LATCHED, Transforms
from acanet_ros.mapping.frames import Frame, WaitingFrames
from acanet_ros.mapping.saving import MapFile, SaveError, writable_mesh_path
from acanet_ros.settings import MAP_FIXED, MAP_INPUTS, Mapping

log = logging.getLogger(__name__)

INPUTS = dict(zip(MAP_INPUTS, (Image, Image, CameraInfo), strict=True))
HISTORY = 10  # Messages of each input that DDS keeps while the node is meshing
MESHING_SHARE = 0.2  # Of the node's time, for publishing and for saving, however large the map
DROPPED_SHARE = 0.1


class MapNode(Node):
    def __init__(self) -> None:
        super().__init__("acanet_map")
        parameters = Parameters(self, MAP_FIXED)
        self.mapping, self.fusion = parameters[Mapping], parameters[Fusion]
        self.health = Health("fused", "mapping", ["dropped"])
        self.waiting = WaitingFrames(self._fuse, self._on_dropped)
        self.publisher = self.create_publisher(PointCloud2, "~/map", LATCHED)

    def start(self) -> None:
        self.wanted_path = writable_mesh_path(self.mapping.mesh_path)
        self.transforms = Transforms(self, "the map node")
        self._begin_map()
        for topic, kind in INPUTS.items():
            on_message = partial(self._on_message, topic)
            on_lost = self.health.lost if topic == MAP_INPUTS[0] else lambda number: None
            AdaptiveSubscription(self, [topic], [kind], on_message, on_lost, history=HISTORY)
        self.depth_topic = self.resolve_topic_name(MAP_INPUTS[0])
        self.create_service(Trigger, "~/save", partial(_answer, self._save))
        self.create_service(Trigger, "~/reset", partial(_answer, self._reset))
        wall_timer(self, 0.05, self.waiting.fuse_ready)
        wall_timer(self, self.mapping.publish_period, _rationed(self._publish))
        wall_timer(self, self.mapping.save_period, _rationed(self._save_changes))
        report_diagnostics(self, "map", self._status)
        log.info("mapping in %s", self.mapping.map_frame)

    def finish(self) -> None:
        """A map that is empty or cannot be written ends the process with an error."""
        if not self.volume.frames:
            cause = self.health.facts["last_error"] or f"no usable depth came on {self.depth_topic}"
            raise AcanetError(f"the map is empty, so nothing was saved: {cause}")
        path = self.file.path if self.file.up_to_date else self.file.save_for_the_last_time()
        log.info("saved the map of %d frames to %s", self.volume.frames, path)

    def _begin_map(self) -> None:
        self.volume = Volume(self.fusion)
        self.file = MapFile(self.volume, self.wanted_path)
        self.published_frames = -1
        self.save_problem: tuple[int, str] | None = None

    def _on_message(self, topic: str, message: Any) -> None:
        stamp_s = seconds(message.header.stamp)
        # Only one topic's stamps are in order: after meshing, the others' can lag far behind.
        if topic == MAP_INPUTS[0] and self.transforms.follow_time(stamp_s):
            self.waiting.drop_all("time jumped back")
        if self.waiting.add(stamp_s, topic, message):
            self.health.received()

    def _fuse(self, frame: Frame) -> None:
        if missing := [topic for topic in INPUTS if topic not in frame.messages]:
            raise AcanetError(f"{self.resolve_topic_name(missing[0])} has no message at its stamp")
        depth, colour, info = (frame.messages[topic] for topic in INPUTS)
        tf = self.transforms
        optical = optical_frame(depth.header.frame_id, tf.parents(), tf.latest_or_none)
        pose = tf.at(self.mapping.map_frame, optical, depth.header.stamp)
        calibration = Calibration.from_message(info)
        camera = Camera.from_calibration(calibration, rectified=True, reframed=True)
        camera = camera.for_image(depth.width, depth.height)
        self.volume.add(decode_depth(depth), decode_raw(colour), camera, pose)
        self.health.finished(time.monotonic() - frame.arrived_s)

    def _on_dropped(self, cause: str) -> None:
        self.health.count("dropped")
        self.health.facts["last_error"] = cause

    def _publish(self) -> None:
        if self.volume.frames != self.published_frames and self.publisher.get_subscription_count():
            mesh, self.published_frames = self.volume.mesh(), self.volume.frames
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.mapping.map_frame)
            self.publisher.publish(
                cloud_message(header, coloured_points(mesh.vertices, mesh.colours)[np.newaxis])
            )

    def _save(self) -> Path:
        try:
            path = self.file.save()
        except AcanetError as error:
            level = logging.ERROR if isinstance(error, SaveError) else logging.WARNING
            self.save_problem = level, f"the map is not saved: {error}"
            raise
        self.save_problem = None
        self.health.clear("save")
        return path

    def _save_changes(self) -> None:
        if self.volume.frames and not self.file.up_to_date:
            with suppress(AcanetError):  # The diagnostics show it.
                self._save()

    def _reset(self) -> Path | str:
        """The old map is saved first, and is kept if that fails."""
        try:
            saved: Path | str = self._save()
        except SaveError:
            raise
        except AcanetError:  # It is empty, so nothing is lost.
            saved = ""
        self._begin_map()
        self.health.clear("save")
        return saved

    def _status(self) -> DiagnosticStatus:
        health, recent = self.health, self.health.recent()
        if health.silent:
            health.raise_problem("input", logging.WARNING, f"no depth on {self.depth_topic}")
        if recent["dropped"] > DROPPED_SHARE * (recent["dropped"] + recent["fused"]):
            level = logging.WARNING if recent["fused"] else logging.ERROR
            text = f"{recent['dropped']} frames were not fused: {health.facts['last_error']}"
            health.raise_problem("dropped", level, text)
        if self.volume.full:
            text = "the map has reached max_map_mb, so it takes in no new space"
            health.raise_problem("full", logging.WARNING, text)
        if self.save_problem:
            health.raise_problem("save", *self.save_problem)
        health.facts |= {
            "map_mb": f"{self.volume.megabytes:.1f}",
            "saved_to": str(self.file.path or ""),
            "frames_unsaved": str(self.volume.frames - self.file.saved_frames),
        }
        status = health.status()
        status.hardware_id = self.depth_topic
        return status


def _rationed(work: Callable[[], None]) -> Callable[[], None]:
    """`work`, skipped as often as it takes to keep it within MESHING_SHARE."""
    due_s = 0.0

    def run() -> None:
        nonlocal due_s
        if (started_s := time.monotonic()) >= due_s:
            work()
            due_s = started_s + (time.monotonic() - started_s) / MESHING_SHARE

    return run


def _answer(action: Callable[[], object], request: Any, response: Any) -> Any:
    try:
        response.message, response.success = str(action()), True
    except AcanetError as error:
        response.message = str(error)
    return response
