"""The TUM RGB-D layout: rgb.txt, depth.txt and groundtruth.txt, with a ROS camera.yaml."""

from pathlib import Path

from acanet_core.datasets.frames import Pair, StoredFrame
from acanet_core.datasets.pairing import pair_in_time
from acanet_core.geometry.camera import Camera
from acanet_core.io.tum import CALIBRATION, read_stamped

UNITS_PER_M = 5000


def read_tum(folder: Path, units_per_m: float = 0) -> dict[float, StoredFrame]:
    """The colour frames that have a depth frame close in time, by their stamps."""
    camera = Camera.from_yaml(folder / CALIBRATION)
    stamped = (read_stamped(folder / name) for name in ("rgb.txt", "depth.txt"))
    return {
        stamp_s: Pair(rgb, depth, units_per_m or UNITS_PER_M).frame(camera)
        for stamp_s, rgb, depth in pair_in_time(*stamped)
    }
