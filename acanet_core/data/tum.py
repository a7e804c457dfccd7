"""The TUM RGB-D layout: rgb.txt, depth.txt and groundtruth.txt, with a ROS camera.yaml."""

from pathlib import Path

from acanet_core.data.frames import Pair, StoredFrame
from acanet_core.data.lists import locate, read_rows
from acanet_core.data.pairing import pair_in_time
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Trajectory

CALIBRATION = "camera.yaml"
UNITS_PER_M = 5000


def is_tum(folder: Path) -> bool:
    return (folder / "rgb.txt").is_file()


def read_stamped(path: Path) -> list[tuple[float, Path]]:
    return read_rows(path, "timestamp filename", lambda t, name: (float(t), locate(name, path)))


def read_trajectory(folder: Path) -> Trajectory:
    """World from camera."""
    path, columns = folder / "groundtruth.txt", "timestamp tx ty tz qx qy qz qw"
    return Trajectory(read_rows(path, columns, lambda *words: [float(word) for word in words]))


def read_tum(folder: Path, units_per_m: float = 0) -> dict[float, StoredFrame]:
    """The colour frames that have a depth frame close in time, by their stamps."""
    camera = Camera.from_yaml(folder / CALIBRATION)
    stamped = (read_stamped(folder / name) for name in ("rgb.txt", "depth.txt"))
    return {
        stamp_s: Pair(rgb, depth, units_per_m or UNITS_PER_M).frame(camera)
        for stamp_s, rgb, depth in pair_in_time(*stamped)
    }
