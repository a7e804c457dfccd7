"""The network's depth, brought to agree with the landmarks of a path."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.distances import likeness
from acanet_core.motion.patches import Floats
from acanet_core.motion.resection import project

# The network's error in ln(depth): a scale, and a field that is smooth along each surface
SCALE_SD, FIELD_SD, POINT_SD = 0.15, 0.1, 0.03
REACH, REACH_IN_DEPTH = 0.5, 0.5  # In an image whose area is 1, and in ln(depth)
OUTLIER_SDS, ROUNDS = 2.0, 2


def correction(
    depth_m: Floats, camera: Camera, points: NDArray[Any], sd: NDArray[Any], cells: int = 2000
) -> Floats:
    """What to add to ln(depth), by Gaussian process regression on (N, 3) points in the frame.

    `depth_m` covers the camera's view at any size. The field is worked out at about `cells` places.
    """
    height, width = depth_m.shape
    columns, rows = np.rint(project(points, camera.resized(width, height))).astype(int).T
    seen = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    if not seen.any():
        return np.zeros_like(depth_m)
    columns, rows, log_depth = columns[seen], rows[seen], np.log(depth_m)
    residual = np.log(points[seen, 2]) - log_depth[rows, columns]
    stride = max(1, round((depth_m.size / cells) ** 0.5))
    places = np.dstack([*np.indices(depth_m.shape, np.float32), log_depth])
    places /= np.array([REACH * depth_m.size**0.5] * 2 + [REACH_IN_DEPTH], np.float32)
    known = places[rows, columns]
    grid = cv2.resize(places, None, None, 1 / stride, 1 / stride, cv2.INTER_NEAREST_EXACT)

    covariance, variance = _kernel(known, known), sd[seen] ** 2 + POINT_SD**2
    middle, noise = np.average(residual, weights=1 / variance), variance
    for _ in range(ROUNDS):
        precision = np.linalg.inv(covariance + np.diag(noise))
        weights = precision @ (residual - middle)
        surprise = weights / np.sqrt(precision.diagonal())  # Given all the other points
        noise = variance * (1 + (surprise / OUTLIER_SDS) ** 4)
    field = _kernel(grid.reshape(-1, 3), known) @ weights.astype(np.float32) + np.float32(middle)
    return np.asarray(cv2.resize(field.reshape(grid.shape[:2]), (width, height)), np.float32)


def _kernel(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    return np.asarray(SCALE_SD**2 + FIELD_SD**2 * likeness(first, second), np.float32)
