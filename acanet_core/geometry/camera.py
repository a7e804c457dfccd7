"""A camera's intrinsics and lens distortion."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.calibration_files import read_calibration
from acanet_core.limits import check_image_size

# The most coefficients that each of ROS's distortion models takes.
DISTORTION_MODELS = {"plumb_bob": 8, "rational_polynomial": 14, "equidistant": 4}
ASPECT_TOLERANCE = 0.01
USB_CAM_SAMPLE = (438.783367, -0.361976)  # fx and k1 of the file that usb_cam gives any webcam


@dataclass(frozen=True)
class Camera:
    """A pinhole camera in ROS's convention: pixel centres are whole numbers, z points forward."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        check_image_size(self.width, self.height)
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not (all(map(math.isfinite, numbers)) and self.fx > 0 and self.fy > 0):
            raise AcanetError(f"a camera needs finite values and positive focal lengths: {self}")
        # A fisheye with zero coefficients is still a fisheye; any other such lens is a pinhole.
        fisheye = self.distortion_model == "equidistant" and len(self.distortion) > 0
        kept = tuple(map(float, self.distortion)) if fisheye or any(self.distortion) else ()
        object.__setattr__(self, "distortion", kept)
        if not kept:
            object.__setattr__(self, "distortion_model", "plumb_bob")
        elif self.distortion_model not in DISTORTION_MODELS:
            raise AcanetError(
                f"distortion model {self.distortion_model!r} is not one of "
                + ", ".join(DISTORTION_MODELS)
            )
        elif any(kept[DISTORTION_MODELS[self.distortion_model] :]):
            raise AcanetError(f"{self.distortion_model} does not take {len(kept)} coefficients")

    @classmethod
    def from_hfov(cls, width: int, height: int, hfov_deg: float) -> "Camera":
        """A centred pinhole with square pixels that sees `hfov_deg` from side to side."""
        if not 0 < hfov_deg < 180:
            raise AcanetError(f"a field of view is between 0 and 180 degrees, not {hfov_deg}")
        return cls.centred(width, height, width / 2 / math.tan(math.radians(hfov_deg) / 2))

    @classmethod
    def centred(cls, width: int, height: int, focal_px: float) -> "Camera":
        return cls(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)

    @classmethod
    def from_yaml(cls, path: str | Path) -> "Camera":
        """Read a ROS calibration file."""
        return cls.from_calibration(read_calibration(path))

    @classmethod
    def from_calibration(cls, given: Calibration, rectified: bool = False) -> "Camera":
        """The camera of the published image, after its region of interest and binning."""
        fx, _, cx, _, fy, cy, *_ = given.k
        if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
            raise UncalibratedError("the calibration's camera matrix K is zero or not a number")
        if given.d and math.dist((fx, given.d[0]), USB_CAM_SAMPLE) < 1e-3:
            raise UncalibratedError("the calibration is usb_cam's stock sample, not this camera's")
        if rectified and given.p[0] > 0:
            fx, _, cx, _, _, fy, cy, *_ = given.p
        distortion = () if rectified else given.d
        camera = cls(given.width, given.height, fx, fy, cx, cy, distortion, given.distortion_model)
        x, y, width, height = given.roi
        if width and height:
            camera = replace(camera, width=width, height=height, cx=cx - x, cy=cy - y)
        if given.binning == (1, 1):
            return camera
        return camera.resized(camera.width // given.binning[0], camera.height // given.binning[1])

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    def resized(self, width: int, height: int) -> "Camera":
        """The same view, stretched over another number of pixels."""
        x, y = width / self.width, height / self.height
        return replace(
            self,
            width=width,
            height=height,
            fx=self.fx * x,
            fy=self.fy * y,
            cx=(self.cx + 0.5) * x - 0.5,
            cy=(self.cy + 0.5) * y - 0.5,
        )

    def cropped(self, left: int, top: int, width: int, height: int) -> "Camera":
        return replace(self, width=width, height=height, cx=self.cx - left, cy=self.cy - top)

    def for_image(self, width: int, height: int) -> "Camera":
        """This camera at an image's size, which must be of the same aspect."""
        if (width, height) == (self.width, self.height):
            return self
        if abs(width * self.height / (height * self.width) - 1) > ASPECT_TOLERANCE:
            raise AcanetError(
                f"the image is {width}x{height} but the calibration is for "
                f"{self.width}x{self.height}, another aspect; calibrate in the mode that you use"
            )
        return self.resized(width, height)

    def slopes(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """x / z of each column as (1, W) and y / z of each row as (H, 1), without distortion."""
        x = (np.arange(self.width) - self.cx) / self.fx
        y = (np.arange(self.height) - self.cy) / self.fy
        return x[None, :].astype(np.float32), y[:, None].astype(np.float32)
