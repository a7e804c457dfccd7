"""Which pixels of a depth estimate can be trusted."""

import math
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.network.spec import Bins
from acanet_core.settings import Filtering

NEIGHBOURHOOD = np.ones((9, 9), np.uint8)  # About one of the network's patches
SURROUNDINGS = (17, 17)
ON_SURFACE = 0.03  # In ln(depth), from the nearest or farthest of the neighbourhood


class Status(IntEnum):
    RELIABLE = 0
    UNRELIABLE = 1
    TOO_NEAR = 2
    TOO_FAR = 3


def saturation(network_depth_m: NDArray[np.float32], bins: Bins) -> NDArray[np.uint8]:
    """A status for estimates in the first or last bin, which stand for anything beyond."""
    step = math.exp(bins.log_width)
    status = np.zeros(network_depth_m.shape, np.uint8)
    status[network_depth_m < bins.near_m * step] = Status.TOO_NEAR
    status[network_depth_m > bins.far_m / step] = Status.TOO_FAR
    return status


def flying(depth_m: NDArray[np.float32], camera: Camera, max_slant_deg: float) -> NDArray[np.bool_]:
    """Pixels that hang between two surfaces, seen nearly edge-on.

    The nearest pixels of a neighbourhood are never flying, so a thin obstacle keeps its core.
    """
    log_depth = np.log(depth_m)
    across = cv2.Sobel(log_depth, -1, 1, 0, scale=camera.fx / 8)
    down = cv2.Sobel(log_depth, -1, 0, 1, scale=camera.fy / 8)
    # (across, down, -along) is the surface's normal, and its product with (x, y, 1) is always -1.
    x, y = camera.slopes()
    along = 1 + x * across + y * down
    secant_squared = (across * across + down * down + along * along) * (x * x + y * y + 1)
    steep = secant_squared * math.cos(math.radians(max_slant_deg)) ** 2 > 1
    behind = log_depth - cv2.erode(log_depth, NEIGHBOURHOOD) > ON_SURFACE
    before = cv2.dilate(log_depth, NEIGHBOURHOOD) - log_depth > ON_SURFACE
    # Inverse depth has one slope all over a plane, such as a floor seen from low down.
    slope = np.sqrt(across * across + down * down) / depth_m
    return np.asarray(steep & behind & before & (slope > 1.3 * cv2.blur(slope, SURROUNDINGS)))


def classify(
    depth_m: NDArray[np.float32],
    coarse: NDArray[np.float32],
    saturated: NDArray[np.uint8],
    camera: Camera,
    filtering: Filtering,
) -> NDArray[np.uint8]:
    """(H, W) `Status` values.

    Depth is interpolated from `coarse`, so twice that resolution shows every step in it, at a
    cost that does not grow with the image.
    """
    size = (2 * coarse.shape[2], 2 * coarse.shape[1])
    fine_m, sigma = (np.asarray(cv2.resize(plane, size), np.float32) for plane in coarse)
    doubtful = flying(fine_m, camera.resized(*size), filtering.max_slant)
    doubtful |= sigma > filtering.max_sigma
    status = np.maximum(cv2.resize(saturated, size, interpolation=cv2.INTER_NEAREST), doubtful)
    status = cv2.resize(
        status, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT
    )
    if coarse[0].max() > filtering.max_depth:
        status[depth_m > filtering.max_depth] = Status.TOO_FAR
    if coarse[0].min() < filtering.min_depth:
        status[depth_m < filtering.min_depth] = Status.TOO_NEAR
    return np.asarray(status, np.uint8)
