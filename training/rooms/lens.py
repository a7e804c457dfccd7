"""Barrel distortion, and the ray of each pixel."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.distortion import FISHEYE
from acanet_core.geometry.poses import Pose

# The series of tan(angle) / angle: with these coefficients the fisheye model is a pinhole.
PINHOLE_SERIES = 1 / 3, 2 / 15, 17 / 315, 62 / 2835
ANGLES_RAD = np.linspace(0, math.radians(85), 1024)


def with_barrel(pinhole: Camera, barrel: float) -> Camera:
    """`barrel` is 0 for no distortion, and nears 1 for an equidistant fisheye."""
    if not barrel:
        return pinhole
    coefficients = tuple((1 - barrel) * each for each in PINHOLE_SERIES)
    return replace(pinhole, distortion=coefficients, distortion_model=FISHEYE)


def pixel_rays(camera: Camera, world_from_camera: Pose) -> NDArray[np.float32]:
    """(H, W, 3) in the world, each 1 long on the camera's z, for a camera of `with_barrel`."""
    rays = np.ones((camera.height, camera.width, 3), np.float32)
    rays[..., 0], rays[..., 1] = camera.slopes()
    if camera.distortion:
        series = np.polyval([*camera.distortion[::-1], 1], ANGLES_RAD**2)
        stretch = np.sinc(ANGLES_RAD / np.pi) / np.cos(ANGLES_RAD) / series
        radii = np.hypot(rays[..., 0], rays[..., 1])
        rays[..., :2] *= np.interp(radii, ANGLES_RAD * series, stretch)[..., None]
    return rays @ world_from_camera[:3, :3].T.astype(np.float32)
