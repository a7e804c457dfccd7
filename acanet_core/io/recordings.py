"""Recordings that know where the camera was: TUM RGB-D folders, and bags with TF."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration_files import read_calibration
from acanet_core.geometry.frame_axes import Frames
from acanet_core.geometry.poses import Pose
from acanet_core.io import tum
from acanet_core.io.bag import open_bag
from acanet_core.io.bag_poses import BagPoses
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.images import read_photo
from acanet_core.io.paths import is_bag
from acanet_core.io.sources import UpDirection, unknown_up


class Recording(NamedTuple):
    source: Source
    world_from_camera: Callable[[CameraImage], Pose | None]
    notes: Sequence[str]  # What was left out
    anchors: Callable[[CameraImage], NDArray[np.float32] | None] = lambda image: None
    up: UpDirection = unknown_up  # A TUM folder's world may have any axes.
    frames: Callable[[CameraImage], Frames] = lambda image: ("", {}, lambda target, source: None)


def open_recording(
    path: Path, topic: str = "", world_frame: str = "", frame_id: str = "", scan_topic: str = ""
) -> Recording:
    """All but `path` are for bags. `frame_id` replaces the images' own frame."""
    if not path.exists():
        raise AcanetError(f"{path} does not exist")
    if is_bag(path):
        source = open_bag(path, topic)
        bag = BagPoses(path, topic, world_frame, frame_id, scan_topic)
        return Recording(
            source, bag.world_from_camera, bag.notes(), bag.anchors, bag.mount.up, bag.mount.frames
        )
    if not tum.is_tum(path):
        raise AcanetError(f"{path} is neither a bag nor a TUM RGB-D folder, which has rgb.txt")
    if topic or world_frame or frame_id or scan_topic:
        raise AcanetError(f"{path} is not a bag, so it has no topics or frames to choose from")
    return _open_tum(path)


def _open_tum(folder: Path) -> Recording:
    trajectory, file = tum.read_trajectory(folder), folder / tum.CALIBRATION
    calibration = read_calibration(file) if file.exists() else None

    def load(stamp_s: float, path: Path) -> CameraImage:
        return replace(read_photo(path), calibration=calibration, stamp_s=stamp_s)

    stamped = sorted(tum.read_stamped(folder / "rgb.txt"))
    entries = (LazyImage(path.stem, partial(load, stamp_s, path)) for stamp_s, path in stamped)
    note = f"left out {trajectory.left_out} of the poses, for a bad quaternion or a NaN"
    notes = [note] if trajectory.left_out else []
    return Recording(Source(entries, len(stamped)), lambda each: trajectory.at(each.stamp_s), notes)
