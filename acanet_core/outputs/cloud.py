"""Coloured point clouds."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

from acanet_core.result import DepthResult

# PCL's layout. Alpha stays 0, because with 255 some colours are a NaN when read as a float.
POINT = np.dtype([*((axis, "<f4") for axis in "xyz"), *((colour, "u1") for colour in "bgra")])
AUTOMATIC_POINTS = 320 * 240


def cloud(
    result: DepthResult,
    stride: int = 0,
    organized: bool = False,
    pixels: NDArray[np.bool_] | None = None,
) -> NDArray[Any]:
    """`POINT` records in the images' optical frame: (1, N), or their grid with NaN for holes.

    Something too near to measure is still an obstacle, so it stays, at the near limit.
    `pixels` takes the place of that choice.
    """
    stride = stride or max(1, round(math.sqrt(result.depth.size / AUTOMATIC_POINTS)))
    every = np.s_[::stride]
    kept = (result.occupied if pixels is None else pixels)[every, every].copy()
    z = np.maximum(result.depth[every, every], np.float32(result.filtering.min_depth))
    if organized:
        z[~kept] = np.nan
    x, y = result.camera.slopes()
    rgb = result.rgb[every].take(np.arange(result.camera.width)[every], axis=1)
    packed = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view("<u4")[..., 0] & np.uint32(0x00FFFFFF)
    fields = np.asarray(cv2.merge([x[:, every] * z, y[every] * z, z, packed.view(np.float32)]))
    if any(result.camera.offset_m):
        fields[..., :3] += np.array(result.camera.offset_m, np.float32)
    points = fields.view(POINT)[..., 0]
    return points if organized else points.ravel().compress(kept.ravel())[None]


def coloured_points(
    xyz: NDArray[Any], rgb: NDArray[np.uint8], record: DTypeLike = POINT
) -> NDArray[Any]:
    """(N,) records."""
    points = np.zeros(len(xyz), record)
    for name, column in zip("xyzrgb", (*xyz.T, *rgb.T), strict=True):
        points[name] = column
    return points
