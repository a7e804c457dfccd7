"""The variants: each makes a scan of what the camera sees."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from acanet_core import DepthEstimator, DepthStream
from acanet_core.geometry.floor import FloorPlane
from acanet_core.outputs.obstacles import planar_scan
from acanet_core.settings import Obstacles
from benchmarks.driving.controller import Scan
from benchmarks.driving.course import CAMERA, GROUND_CLEARANCE_M, Course
from training.rooms.draws import Stream
from training.rooms.lens import pixel_rays
from training.rooms.renderer import DRAFT, Renderer
from training.rooms.robot import Stance
from training.rooms.sensor import Sensor

# From the stamp, the true stance, which only places the camera, and the odometry's
Scanner = Callable[[float, Stance, Stance], Scan]

TRUE_BEAM_RAD = np.radians(0.5)


def product_scanner(course: Course, estimator: DepthEstimator, aided: bool) -> Scanner:
    """Unless `aided`, depth is from the images alone, and the mount only levels the scan."""
    renderer, stream, mount = Renderer(course.scene, DRAFT), DepthStream(estimator), course.mount
    sensor, rng = Sensor.drawn(Stream.SENSOR.of(course.seed)), Stream.FRAMES.of(course.seed)
    floor = FloorPlane.of(mount.floor)
    settings = Obstacles(min_obstacle_height=GROUND_CLEARANCE_M, max_obstacle_height=course.top_m)

    def scan(stamp_s: float, truth: Stance, odometry: Stance) -> Scan:
        rgb = sensor.image(renderer, CAMERA, mount.world_from_camera(truth), rng)
        if aided:
            pose = mount.world_from_camera(odometry)
            result = stream(rgb, CAMERA, stamp_s, pose=pose, floor=floor)
        else:
            result = replace(stream(rgb, CAMERA, stamp_s), floor_plane=floor)
        first_rad, step_rad, ranges_m = planar_scan(result, settings)
        return Scan(first_rad + step_rad * np.arange(len(ranges_m)), ranges_m)

    return scan


def true_scanner(course: Course) -> Scanner:
    """Exact depth through the same camera: what the controller and the field of view allow."""
    rays = pixel_rays(CAMERA, course.mount.world_from_camera(Stance(0, 0, 0)))
    bearings = np.round(np.arctan2(rays[..., 1], rays[..., 0]) / TRUE_BEAM_RAD).astype(int)
    beams = np.arange(bearings.min(), bearings.max() + 1)

    def scan(stamp_s: float, truth: Stance, odometry: Stance) -> Scan:
        depth_m = course.scene.depth_m(CAMERA, course.mount.world_from_camera(truth))
        heights_m = course.mount.height_m + rays[..., 2] * depth_m
        in_the_way = (heights_m > GROUND_CLEARANCE_M) & (heights_m < course.top_m)
        distances_m = np.hypot(rays[..., 0], rays[..., 1]) * depth_m
        ranges_m = np.full(len(beams), np.inf)
        np.minimum.at(ranges_m, bearings[in_the_way] - beams[0], distances_m[in_the_way])
        return Scan(beams * TRUE_BEAM_RAD, ranges_m)

    return scan
