"""The TUM RGB-D layout: rgb.txt, depth.txt and groundtruth.txt, with a ROS camera.yaml."""

from pathlib import Path

import numpy as np

from acanet_core.data.frames import FrameFiles
from acanet_core.data.lists import locate, read_rows
from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Trajectory

CALIBRATION = "camera.yaml"
UNITS_PER_M = 5000
MAX_PAIRING_S = 0.02


def is_tum(folder: Path) -> bool:
    return (folder / "rgb.txt").is_file()


def read_stamped(path: Path) -> list[tuple[float, Path]]:
    return read_rows(path, "timestamp filename", lambda t, name: (float(t), locate(name, path)))


def read_trajectory(folder: Path) -> Trajectory:
    """World from camera."""
    path, columns = folder / "groundtruth.txt", "timestamp tx ty tz qx qy qz qw"
    return Trajectory(read_rows(path, columns, lambda *words: [float(word) for word in words]))


def read_tum(folder: Path) -> dict[float, FrameFiles]:
    """The colour frames that have a depth frame close in time, by their stamps."""
    camera = Camera.from_yaml(folder / CALIBRATION)
    depths = read_stamped(folder / "depth.txt")
    depth_stamps_s = np.array([stamp_s for stamp_s, _ in depths])
    frames = {}
    for stamp_s, rgb in read_stamped(folder / "rgb.txt"):
        depth_stamp_s, depth = depths[np.abs(depth_stamps_s - stamp_s).argmin()]
        if abs(depth_stamp_s - stamp_s) <= MAX_PAIRING_S:
            frames[stamp_s] = FrameFiles(rgb, depth, camera, UNITS_PER_M)
    if not frames:
        raise AcanetError(f"no colour frame in {folder} has depth within {MAX_PAIRING_S} s")
    return frames
