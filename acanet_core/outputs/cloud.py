"""Coloured point clouds."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.files import atomic_path
from acanet_core.result import DepthResult

# PCL's layout. Alpha stays 0, because with 255 some colours are a NaN when read as a float.
POINT = np.dtype([*((axis, "<f4") for axis in "xyz"), *((colour, "u1") for colour in "bgra")])
AUTOMATIC_POINTS = 320 * 240

_PLY_POINT = np.dtype([*((axis, "<f4") for axis in "xyz"), *((colour, "u1") for colour in "rgb")])
_PLY_HEADER = """ply
format binary_little_endian 1.0
element vertex {count}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
end_header
"""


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


def write_ply(path: Path, points: NDArray[Any]) -> None:
    vertices = points.ravel()[list("xyzrgb")].astype(_PLY_POINT)
    with atomic_path(path) as partial:
        partial.write_bytes(_PLY_HEADER.format(count=len(vertices)).encode() + vertices.tobytes())
