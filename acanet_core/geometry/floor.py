"""The floor's plane, as a camera on a robot has it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera

HEIGHTS_M = (0.01, 10.0)


@dataclass(frozen=True)
class FloorPlane:
    """A point p of the optical frame is `up` . p + `height_m` above the floor."""

    up: tuple[float, float, float]
    height_m: float

    @classmethod
    def of(cls, plane: "ArrayLike | FloorPlane") -> "FloorPlane":
        """From (nx, ny, nz, h)."""
        if isinstance(plane, FloorPlane):
            return plane
        try:
            x, y, z, height_m = np.asarray(plane, np.float64).reshape(4).tolist()
        except (TypeError, ValueError) as error:
            raise AcanetError(f"floor must be four numbers, (nx, ny, nz, h): {error}") from error
        if not abs((length := math.hypot(x, y, z)) - 1) < 0.05:
            raise AcanetError(f"the floor's normal must be a unit vector, not {(x, y, z)}")
        if not HEIGHTS_M[0] <= height_m <= HEIGHTS_M[1]:
            raise AcanetError(
                "the camera's height above the floor must be from {:g} to {:g} m, ".format(
                    *HEIGHTS_M
                )
                + f"not {height_m:g}"
            )
        return cls((x / length, y / length, z / length), height_m)

    @classmethod
    def from_mount(cls, height_m: float, pitch_deg: float, rotation_deg: int = 0) -> "FloorPlane":
        """`pitch_deg` is positive downwards (REP 103). `rotation_deg` turns the image upright."""
        pitch, turn = math.radians(pitch_deg), math.radians(rotation_deg)
        level = math.cos(pitch)
        return cls.of(
            (-level * math.sin(turn), -level * math.cos(turn), -math.sin(pitch), height_m)
        )

    @property
    def camera_from_floor(self) -> NDArray[np.float64]:
        """(4, 4): the floor's frame is under the camera, with z up and x where the camera looks."""
        up, pose = np.array(self.up), np.eye(4)
        # A camera that looks straight down has the top of its image ahead.
        left = np.cross(up, [0, 0, 1] if abs(up[2]) < 0.999 else [0, -1, 0])
        left /= np.linalg.norm(left)
        pose[:3] = np.column_stack([np.cross(left, up), left, up, -self.height_m * up])
        return pose

    def pitched(self, down_rad: float) -> "FloorPlane":
        """The plane of a camera that looks further down by a small angle."""
        up = np.array(self.up)
        up -= down_rad * (np.array([0, 0, 1]) - up[2] * up) / max(math.hypot(*up[:2]), 0.1)
        return FloorPlane.of([*(up / np.linalg.norm(up)), self.height_m])

    def descent(self, camera: Camera) -> NDArray[np.float32]:
        """(H, W): how far each pixel's ray falls in a metre of depth. Its floor is at h / this."""
        x, y = camera.slopes()
        return np.asarray(-(self.up[0] * x + self.up[1] * y + self.up[2]), np.float32)
