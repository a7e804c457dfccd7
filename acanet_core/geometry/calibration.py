"""A calibration as ROS states it, which may describe no real camera."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Calibration:
    """The fields of sensor_msgs/CameraInfo. Sizes and offsets are the whole sensor's pixels."""

    width: int
    height: int
    k: tuple[float, ...]
    d: tuple[float, ...]
    p: tuple[float, ...]
    distortion_model: str = "plumb_bob"
    binning: tuple[int, int] = (1, 1)
    roi: tuple[int, int, int, int] = (0, 0, 0, 0)  # x, y, width, height

    @classmethod
    def from_message(cls, info: Any) -> "Calibration":
        """From ROS 2's CameraInfo, or ROS 1's, which spells the matrices in capitals."""
        k, d, p = (info.k, info.d, info.p) if hasattr(info, "k") else (info.K, info.D, info.P)
        return cls(
            info.width,
            info.height,
            tuple(map(float, k)),
            tuple(map(float, d)),
            tuple(map(float, p)),
            info.distortion_model or "plumb_bob",
            (info.binning_x or 1, info.binning_y or 1),
            (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height),
        )
