"""A camera's intrinsics and lens distortion."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.calibration_files import read_calibration
from acanet_core.geometry.distortion import canonical, turned_coefficients
from acanet_core.geometry.plausibility import focal_length_fault, framing_fault
from acanet_core.limits import check_image_size

ASPECT_TOLERANCE = 0.01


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
    # The optical centre in the frame that the images name: a stereo pair shares its left one's.
    offset_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    # Known to be cropped, turned or unevenly binned, so it need not look like a whole sensor.
    reframed: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        check_image_size(self.width, self.height)
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not (all(map(math.isfinite, numbers)) and self.fx > 0 and self.fy > 0):
            raise AcanetError(f"a camera needs finite values and positive focal lengths: {self}")
        model, coefficients = canonical(self.distortion_model, self.distortion)
        object.__setattr__(self, "distortion_model", model)
        object.__setattr__(self, "distortion", coefficients)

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
        """Read a calibration file of ROS, OpenCV, Kalibr, EuRoC or ORB-SLAM."""
        given = read_calibration(path)
        if not given.width:
            raise AcanetError(f"{path} gives no image size; add image_width and image_height")
        return cls.from_calibration(given)

    @classmethod
    def from_calibration(
        cls, given: Calibration, rectified: bool = False, reframed: bool = False
    ) -> "Camera":
        """The camera of the published image, after its region of interest and binning.

        `reframed` says that the image may be a crop that the calibration does not state.
        """
        x, y, width, height = given.roi
        # Some drivers state the region's size in place of the sensor's.
        reframed = reframed or x + width > given.width or y + height > given.height
        camera = cls(
            given.width,
            given.height,
            *given.intrinsics(rectified),
            () if rectified else given.d,
            given.distortion_model,
            given.offset_m(),
            reframed,
        ).checked()
        if width and height and given.roi != (0, 0, given.width, given.height):
            camera = camera.cropped(x, y, width, height)
        across, down = given.binning
        if across != down:
            camera = replace(camera, reframed=True)
        return camera.resized(camera.width // across, camera.height // down)

    def checked(self) -> "Camera":
        """This camera, unless its intrinsics are implausible, which is an `UncalibratedError`."""
        fault = focal_length_fault(self.width, self.height, self.fx, self.fy)
        if not (fault or self.reframed):
            fault = framing_fault(self.width, self.height, self.fx, self.fy, self.cx, self.cy)
        if fault:
            raise UncalibratedError(fault)
        return self

    @property
    def frame_from_camera(self) -> NDArray[np.float64]:
        """(4, 4): from the optical centre to the frame that the images name."""
        pose = np.eye(4)
        pose[:3, 3] = self.offset_m
        return pose

    @property
    def projection(self) -> NDArray[np.float64]:
        """(3, 4): CameraInfo's P, from the frame that the images name to undistorted pixels."""
        return self.matrix @ np.column_stack([np.eye(3), np.subtract(0.0, self.offset_m)])

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    def resized(self, width: int, height: int) -> "Camera":
        """The same view, stretched over another number of pixels."""
        if (width, height) == (self.width, self.height):
            return self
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
        cx, cy = self.cx - left, self.cy - top
        return replace(self, width=width, height=height, cx=cx, cy=cy, reframed=True)

    def turned(self, turns: int) -> "Camera":
        """The camera of an image that is turned clockwise by quarter turns."""
        if turns % 4 == 0:
            return self
        x_m, y_m, z_m = self.offset_m
        return replace(
            self,
            width=self.height,
            height=self.width,
            fx=self.fy,
            fy=self.fx,
            cx=self.height - 1 - self.cy,
            cy=self.cx,
            distortion=turned_coefficients(self.distortion_model, self.distortion),
            offset_m=(-y_m, x_m, z_m),
            reframed=True,
        ).turned(turns - 1)

    def has_aspect(self, width: int, height: int) -> bool:
        return abs(width * self.height / (height * self.width) - 1) <= ASPECT_TOLERANCE

    def for_image(self, width: int, height: int) -> "Camera":
        """This camera, checked, at an image's size, which must be of the same aspect."""
        self.checked()
        if not self.has_aspect(width, height):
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
