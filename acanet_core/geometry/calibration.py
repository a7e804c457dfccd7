"""A calibration as ROS states it, which may describe no real camera."""

import math
from dataclasses import dataclass
from typing import Any

from acanet_core.errors import UncalibratedError

USB_CAM_SAMPLE = (438.783367, -0.361976)  # fx and k1 of the file that usb_cam gives any webcam
MAX_SKEW = 0.02  # Of the focal length
MAX_BASELINE_M = 2.0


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

    def intrinsics(self, rectified: bool) -> tuple[float, float, float, float]:
        """fx, fy, cx and cy: P's for a rectified image, where there is a P, and otherwise K's."""
        fx, skew, cx, _, fy, cy, *last_row = self.k
        if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
            raise UncalibratedError("the calibration's camera matrix K is zero or not a number")
        if any(last_row[:2]):
            raise UncalibratedError(
                "the calibration's camera matrix K is transposed: cx and cy end its first two rows"
            )
        if self.d and math.dist((fx, self.d[0]), USB_CAM_SAMPLE) < 1e-3:
            raise UncalibratedError("the calibration is usb_cam's stock sample, not this camera's")
        if rectified and self.p[0] > 0:
            fx, skew, cx, _, _, fy, cy, *_ = self.p
        if not (fy > 0 and math.isfinite(sum((fx, fy, cx, cy, *(() if rectified else self.d))))):
            raise UncalibratedError("the calibration's D or P is incomplete or not a number")
        if abs(skew) > MAX_SKEW * fx:
            raise UncalibratedError(f"the calibration has a skew of {skew:g}, which must be 0")
        return fx, fy, cx, cy

    def offset_m(self) -> tuple[float, float, float]:
        """The optical centre in the header's frame, from P's Tx = -fx * baseline, and its Ty."""
        fx, _, _, tx, _, fy, _, ty, *_ = self.p
        if not (fx > 0 and fy > 0 and (tx or ty)):
            return 0.0, 0.0, 0.0
        if not (baseline_m := math.hypot(tx / fx, ty / fy)) <= MAX_BASELINE_M:
            raise UncalibratedError(
                f"Tx and Ty in the calibration's P give a stereo baseline of {baseline_m:.3g} m; "
                "Tx is -fx times the baseline in metres, and 0 for a single camera"
            )
        return -tx / fx, -ty / fy, 0.0
