"""A room, and a robot that stands in it, on its way into an obstacle."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from benchmarks.driving.controller import LANE_HALF_WIDTH_M
from benchmarks.driving.footprints import Footprints
from training.rooms.draws import Stream
from training.rooms.robot import CameraMount, Stance
from training.rooms.room import make_room
from training.rooms.scene import Scene

RADIUS_M = 0.15
GROUND_CLEARANCE_M = 0.04  # The robot drives over rugs and over cables that lie flat.
CAMERA = Camera.from_hfov(320, 240, 70)
CAMERA_HEIGHT_M, CAMERA_PITCH_DEG = (0.15, 0.3), (0, 10)
ABOVE_CAMERA_M = 0.05  # The robot's top
FIRST_CONTACT_M = 1.0, 2.0  # How far the robot would get with its eyes shut
START_TRIES, SWEEP_STEP_M = 5000, 0.05


@dataclass(frozen=True, eq=False)
class Course:
    seed: int
    scene: Scene
    mount: CameraMount
    top_m: float  # The robot's height
    obstacles: Footprints
    start: Stance

    @classmethod
    def of(cls, seed: int, photos: Sequence[Path]) -> "Course":
        room, rng = make_room(seed, photos), Stream.START.of(seed)
        mount = CameraMount(rng.uniform(*CAMERA_HEIGHT_M), rng.uniform(*CAMERA_PITCH_DEG))
        top_m = mount.height_m + ABOVE_CAMERA_M
        obstacles = Footprints.between(room, GROUND_CLEARANCE_M, top_m)
        for _ in range(START_TRIES):
            start = Stance(*rng.uniform(0, [*room.size_m[:2], 2 * np.pi]))
            if _is_a_test(start, obstacles):
                return cls(seed, Scene(room), mount, top_m, obstacles, start)
        raise AcanetError(f"room {seed} is too crowded to start in; run the seeds around it")


def _is_a_test(start: Stance, obstacles: Footprints) -> bool:
    if obstacles.distance_m(start.xy_m) < LANE_HALF_WIDTH_M:
        return False
    nearest_m, farthest_m = FIRST_CONTACT_M
    for ahead_m in np.arange(0, farthest_m, SWEEP_STEP_M):
        if obstacles.distance_m(start.advanced(ahead_m, 0).xy_m) < RADIUS_M:
            return bool(ahead_m > nearest_m)
    return False
