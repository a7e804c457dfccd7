"""Coloured point clouds."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.result import DepthResult

# PCL's layout. Alpha stays 0, because with 255 some colours are a NaN when read as a float.
POINT = np.dtype([*((axis, "<f4") for axis in "xyz"), *((colour, "u1") for colour in "bgra")])
AUTOMATIC_POINTS = 320 * 240


def cloud(result: DepthResult, stride: int = 0, organized: bool = False) -> NDArray[Any]:
    """`POINT` records in the optical frame: (1, N), or the image's grid with NaN for its holes.

    Something too near to measure is still an obstacle, so it stays, at the near limit.
    """
    stride = stride or max(1, round(math.sqrt(result.depth.size / AUTOMATIC_POINTS)))
    every = np.s_[::stride]
    kept = result.occupied[every, every].copy()
    z = np.maximum(result.depth[every, every], np.float32(result.filtering.min_depth))
    if organized:
        z[~kept] = np.nan
    x, y = result.camera.slopes()
    rgb = result.rgb[every].take(np.arange(result.camera.width)[every], axis=1)
    packed = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view("<u4")[..., 0] & np.uint32(0x00FFFFFF)
    fields = cv2.merge([x[:, every] * z, y[every] * z, z, packed.view(np.float32)])
    points = fields.view(POINT)[..., 0]
    return points if organized else points.ravel().compress(kept.ravel())[None]


def coloured_points(xyz: NDArray[np.float32], rgb: NDArray[np.uint8]) -> NDArray[Any]:
    """(N,) `POINT` records."""
    points = np.zeros(len(xyz), POINT)
    for name, column in zip("xyzrgb", (*xyz.T, *rgb.T), strict=True):
        points[name] = column
    return points
