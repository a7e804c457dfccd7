"""Sparse depth (lidar or SLAM points), set against the pixels that it falls on."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.distances import distances
from acanet_core.limits import check_anchor_count
from acanet_core.refine.rule import Floats
from acanet_core.result import DepthResult

Indices = NDArray[np.intp]

ANCHORS_KEPT = 256
RUN_NEIGHBOURS, RUN_AGREEMENT = 5, 0.06
NEAREST_M = 0.05
NOISE_SD = 0.04  # Of ln(depth), for points that come with no uncertainty of their own


@dataclass(frozen=True, eq=False)
class Anchors:
    xy: Floats  # (N, 2) positions in an image whose area is 1
    cells: Indices  # (N,) flat indices into the network's depth
    estimated: Floats  # (N,) ln(depth) of each one's pixel
    measured: Floats  # (N,) ln(depth)
    sd: Floats  # (N,) of `measured`
    shared_sd: Floats  # (N,) of an error that they all have, as from the odometry's scale

    @classmethod
    def on(
        cls,
        result: DepthResult,
        points: ArrayLike,
        sd: ArrayLike = NOISE_SD,
        shared_sd: float = 0.0,
    ) -> "Anchors":
        """From (N, 3) points in the optical frame: those in view, thinned to `ANCHORS_KEPT`."""
        camera, (height, width), xyz = result.camera, result.coarse.shape[1:], _checked(points)
        kept, columns, rows = _visible(xyz, camera)
        xy = (np.stack([columns, rows], 1) + 0.5) / math.sqrt(camera.width * camera.height)
        cells = rows * height // camera.height * width + columns * width // camera.width
        depths = np.log(result.depth[rows, columns]), np.log(xyz[kept, 2])
        sd = np.broadcast_to(sd, len(xyz))[kept].astype(np.float32)
        return cls(xy.astype(np.float32), cells, *depths, sd, np.full_like(sd, shared_sd))[
            ~result.coarse_mask.flat[cells]
        ]

    @classmethod
    def at(cls, result: DepthResult, cells: Indices, measured: Floats, sd: Floats) -> "Anchors":
        depth_m = result.coarse[0]
        xy = pixel_positions(depth_m.shape, result.camera)[cells]
        return cls(xy, cells, np.log(depth_m.flat[cells]), measured, sd, np.zeros_like(sd))

    @classmethod
    def joined(cls, sources: Iterable["Anchors"]) -> "Anchors":
        return cls(
            *map(np.concatenate, zip(*(vars(each).values() for each in sources), strict=True))
        )

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Anchors":
        return Anchors(*(values[chosen] for values in vars(self).values()))

    @property
    def residual(self) -> Floats:
        """Positive where the anchor lies behind its pixel."""
        return self.measured - self.estimated

    @property
    def places(self) -> Floats:
        """(N, 3): across, down, and the estimated ln(depth)."""
        return np.column_stack([self.xy, self.estimated])

    def backers(self) -> Indices:
        """How many of each anchor's neighbours in the image measure the same depth: its run."""
        apart = distances(self.xy, self.xy)
        np.fill_diagonal(apart, -1)
        neighbours = apart.argsort(1)[:, 1 : 1 + RUN_NEIGHBOURS]
        alike = np.abs(self.measured[neighbours] - self.measured[:, None]) < RUN_AGREEMENT
        return np.asarray(alike.sum(1), np.intp)

    def step_behind(self, log_depth: Floats, reach: int) -> Floats:
        """How much farther the farthest thing is, within `reach` of the network's pixels."""
        farthest = cv2.dilate(log_depth, np.ones((2 * reach + 1,) * 2, np.uint8))
        return np.asarray(farthest.ravel()[self.cells] - self.estimated, np.float32)

    def step_ahead(self, log_depth: Floats, reach: int) -> Floats:
        """How much nearer the nearest thing is."""
        return replace(self, estimated=-self.estimated).step_behind(-log_depth, reach)


_NONE = np.zeros(0, np.float32)
NO_ANCHORS = Anchors(_NONE.reshape(0, 2), _NONE.astype(np.intp), _NONE, _NONE, _NONE, _NONE)


@lru_cache(4)
def pixel_positions(shape: tuple[int, ...], camera: Camera) -> Floats:
    """`Anchors.xy` for each pixel of a plane that covers the camera's view, row by row."""
    rows, columns = np.indices(shape, np.float32).reshape(2, -1) + np.float32(0.5)
    stretch = math.sqrt(camera.width / camera.height)
    return np.stack([columns * (stretch / shape[1]), rows / (stretch * shape[0])], 1)


def _checked(anchors: ArrayLike) -> Floats:
    try:
        xyz = np.asarray(anchors, np.float32)
    except (TypeError, ValueError) as error:
        raise AcanetError(f"anchors must be an (N, 3) array of numbers: {error}") from error
    if xyz.size and (xyz.ndim != 2 or xyz.shape[1] != 3):
        raise AcanetError(f"anchors must be (N, 3) points, not {xyz.shape}")
    check_anchor_count(xyz.size // 3)
    return xyz.reshape(-1, 3)


def _visible(xyz: Floats, camera: Camera) -> tuple[Indices, Indices, Indices]:
    """The index, column and row of at most ANCHORS_KEPT points, spread over the image."""
    stride = 1 + len(xyz) // (100 * ANCHORS_KEPT)
    x, y, z = xyz[::stride].T
    with np.errstate(all="ignore"):
        column, row = np.rint(x / z * camera.fx + camera.cx), np.rint(y / z * camera.fy + camera.cy)
    seen = (z > NEAREST_M) & (z < np.inf) & (column >= 0) & (column < camera.width)
    seen &= (row >= 0) & (row < camera.height)
    columns, rows = column[seen].astype(np.intp), row[seen].astype(np.intp)
    kept, cells = np.arange(len(rows)), 128
    while len(kept) > ANCHORS_KEPT:
        cell = rows[kept] * cells // camera.height * cells + columns[kept] * cells // camera.width
        kept, cells = kept[np.unique(cell, return_index=True)[1]], cells * 3 // 4
    return stride * np.flatnonzero(seen)[kept], columns[kept], rows[kept]
