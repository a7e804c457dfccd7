"""ROS calibrations, from a CameraInfo message or a file, and the camera that they describe."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import yaml

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.geometry.camera import Camera
from acanet_core.limits import MAX_CALIBRATION_BYTES

USB_CAM_SAMPLE = (438.783367, -0.361976)  # fx and k1 of the file that usb_cam gives any webcam


@dataclass(frozen=True)
class _Matrix:
    data: tuple[float, ...]


@dataclass(frozen=True)
class _File:
    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_coefficients: _Matrix = _Matrix(())
    projection_matrix: _Matrix = _Matrix((0.0,) * 12)
    distortion_model: str | None = None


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

    @classmethod
    def from_yaml(cls, path: str | Path) -> "Calibration":
        # Drivers take the same file as a `camera_info_url`, so people paste it in that form.
        path = Path(str(path).removeprefix("file://")).expanduser()
        try:
            if path.stat().st_size > MAX_CALIBRATION_BYTES:
                raise AcanetError(f"{path} is too large to be a calibration file")
            file = msgspec.convert(yaml.safe_load(path.read_bytes()), _File, strict=False)
        except OSError as error:
            raise AcanetError(f"cannot read the calibration {path}: {error.strerror}") from error
        except (yaml.YAMLError, msgspec.ValidationError) as error:
            cause = " ".join(str(error).split())
            raise AcanetError(f"{path} is not a ROS calibration file: {cause}") from error
        k, p = file.camera_matrix.data, file.projection_matrix.data
        if (len(k), len(p)) != (9, 12):
            raise AcanetError(
                f"{path}: camera_matrix and projection_matrix need 9 and 12 values, "
                f"not {len(k)} and {len(p)}"
            )
        model = (file.distortion_model or "plumb_bob").strip().lower()
        return cls(
            file.image_width, file.image_height, k, file.distortion_coefficients.data, p, model
        )

    def camera(self, rectified: bool = False) -> Camera:
        """The camera of the published image, after its region of interest and binning."""
        fx, _, cx, _, fy, cy, *_ = self.k
        if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
            raise UncalibratedError("the calibration's camera matrix K is zero or not a number")
        if self.d and math.dist((fx, self.d[0]), USB_CAM_SAMPLE) < 1e-3:
            raise UncalibratedError("the calibration is usb_cam's stock sample, not this camera's")
        if rectified and self.p[0] > 0:
            fx, _, cx, _, _, fy, cy, *_ = self.p
        distortion = () if rectified else self.d
        camera = Camera(self.width, self.height, fx, fy, cx, cy, distortion, self.distortion_model)
        x, y, width, height = self.roi
        if width and height:
            camera = replace(camera, width=width, height=height, cx=cx - x, cy=cy - y)
        if self.binning == (1, 1):
            return camera
        return camera.resized(camera.width // self.binning[0], camera.height // self.binning[1])
