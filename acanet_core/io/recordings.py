"""Recordings that know where the camera was: TUM RGB-D folders, and bags with TF."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration_files import read_calibration
from acanet_core.geometry.poses import Pose, moved
from acanet_core.io import tum
from acanet_core.io.bag import messages, open_bag, read_bag
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.frame_tree import FrameTree
from acanet_core.io.messages import seconds
from acanet_core.io.scan import scan_points
from acanet_core.io.sources import is_bag, load_photo

MAX_SCAN_AGE_S = 0.2


class Recording(NamedTuple):
    source: Source
    world_from_camera: Callable[[CameraImage], Pose | None]
    anchors: Callable[[CameraImage], NDArray[np.float32] | None] = lambda picture: None


def open_recording(
    path: Path, topic: str = "", world_frame: str = "", frame_id: str = "", scan_topic: str = ""
) -> Recording:
    """All but `path` are for bags. `frame_id` replaces the images' own frame."""
    if not path.exists():
        raise AcanetError(f"{path} does not exist")
    if is_bag(path):
        poses = BagPoses(path, world_frame, frame_id, scan_topic)
        return Recording(open_bag(path, topic), poses.world_from_camera, poses.anchors)
    if not tum.is_tum(path):
        raise AcanetError(f"{path} is neither a bag nor a TUM RGB-D folder, which has rgb.txt")
    if topic or world_frame or frame_id or scan_topic:
        raise AcanetError(f"{path} is not a bag, so it has no topics or frames to choose from")
    return _open_tum(path)


def _open_tum(folder: Path) -> Recording:
    trajectory, file = tum.read_trajectory(folder), folder / tum.CALIBRATION
    calibration = read_calibration(file) if file.exists() else None

    def load(stamp_s: float, path: Path) -> CameraImage:
        return replace(load_photo(path), calibration=calibration, stamp_s=stamp_s)

    stamped = sorted(tum.read_stamped(folder / "rgb.txt"))
    entries = (LazyImage(path.stem, partial(load, stamp_s, path)) for stamp_s, path in stamped)
    return Recording(Source(entries, len(stamped)), lambda each: trajectory.at(each.stamp_s))


class BagPoses:
    def __init__(self, path: Path, world_frame: str, frame_id: str, scan_topic: str) -> None:
        self._world_frame, self._frame_id = world_frame, frame_id
        with read_bag(path) as reader:
            types = {name: about.msgtype or "" for name, about in reader.topics.items()}
            if not (tf_topics := [n for n, kind in types.items() if kind.endswith("/TFMessage")]):
                raise AcanetError(f"{path} has no /tf, so the camera's poses are unknown")
            self._tree = FrameTree(
                (transform, name.endswith("tf_static"))
                for name, message in messages(reader, *tf_topics)
                for transform in message.transforms
            )
            lidars = [name for name, kind in types.items() if kind.endswith("/LaserScan")]
            chosen = [name for name in lidars if name.lstrip("/") == scan_topic.lstrip("/")]
            if scan_topic and not chosen:
                listed = ", ".join(lidars) or "none"
                raise AcanetError(f"{path} has no LaserScan on {scan_topic}; its scans: {listed}")
            self._scans = sorted((scan for _, scan in messages(reader, *chosen)), key=_stamp_s)

    def world_from_camera(self, picture: CameraImage) -> Pose | None:
        return self._world_from(self._frame_id or picture.frame_id, picture.stamp_s)

    def anchors(self, picture: CameraImage) -> NDArray[np.float32] | None:
        after = bisect_left(self._scans, picture.stamp_s, key=_stamp_s)
        around = self._scans[max(0, after - 1) : after + 1]
        scan = min(around, key=lambda each: abs(_stamp_s(each) - picture.stamp_s), default=None)
        if scan is None or abs(_stamp_s(scan) - picture.stamp_s) > MAX_SCAN_AGE_S:
            return None
        camera = self.world_from_camera(picture)
        lidar = self._world_from(scan.header.frame_id, _stamp_s(scan))
        if camera is None or lidar is None:
            return None
        return moved(scan_points(scan), np.linalg.inv(camera) @ lidar)

    def _world_from(self, frame: str, stamp_s: float) -> Pose | None:
        self._world_frame = self._world_frame or self._tree.lineage(frame)[-1]
        return self._tree.lookup(self._world_frame, frame, stamp_s)


def _stamp_s(message: Any) -> float:
    return seconds(message.header.stamp)
