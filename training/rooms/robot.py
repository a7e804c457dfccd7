"""A wheeled robot: where it stands, how its camera is mounted, and what its odometry believes."""

import math
from dataclasses import dataclass

import numpy as np

from acanet_core.geometry.poses import Pose

from .shapes import Floats, rotation

BODY_FROM_OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
# The odometry's wheels read long, its turns read short, and it pulls to the left.
DISTANCE_GAIN, DISTANCE_NOISE, TURN_GAIN, PULL_RAD_PER_M = 1.02, 0.03, 0.96, 0.02
HEADING_NOISE_RAD = 0.001  # A step


@dataclass(frozen=True)
class Stance:
    """A pose on the floor."""

    x_m: float
    y_m: float
    heading_rad: float

    @property
    def xy_m(self) -> Floats:
        return np.array([self.x_m, self.y_m])

    def advanced(self, forward_m: float, turn_rad: float) -> "Stance":
        return Stance(
            self.x_m + forward_m * math.cos(self.heading_rad),
            self.y_m + forward_m * math.sin(self.heading_rad),
            self.heading_rad + turn_rad,
        )

    def reckoned(self, forward_m: float, turn_rad: float, rng: np.random.Generator) -> "Stance":
        """Advanced as drifting odometry measures that motion."""
        forward_m *= rng.normal(DISTANCE_GAIN, DISTANCE_NOISE)
        drift_rad = PULL_RAD_PER_M * forward_m + rng.normal(0, HEADING_NOISE_RAD)
        return self.advanced(forward_m, TURN_GAIN * turn_rad + drift_rad)


@dataclass(frozen=True)
class CameraMount:
    """Above the robot's centre, looking forward. A positive pitch looks down (REP 103)."""

    height_m: float
    pitch_deg: float = 0.0
    roll_deg: float = 0.0

    def world_from_camera(self, stance: Stance) -> Pose:
        """Of the optical frame."""
        roll_rad, pitch_rad = math.radians(self.roll_deg), math.radians(self.pitch_deg)
        pose = np.eye(4)
        pose[:3, :3] = rotation(roll_rad, pitch_rad, stance.heading_rad) @ BODY_FROM_OPTICAL
        pose[:3, 3] = stance.x_m, stance.y_m, self.height_m
        return pose

    @property
    def floor(self) -> Floats:
        """(nx, ny, nz, h) in the optical frame: a point p is n . p + h above the floor."""
        return self.world_from_camera(Stance(0, 0, 0))[2]
