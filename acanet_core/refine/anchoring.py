"""Correct depth with a few measured points.

The error in ln(depth) is modelled as a Gaussian process: one scale for the whole frame, a stretch
of the depth range, and a local part that pixels share when they are near each other in the picture
and in predicted depth. The constants were chosen on NYU's validation frames.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.limits import check_anchor_count
from acanet_core.result import DepthResult

Floats = NDArray[np.float32]

ANCHORS_KEPT = 256
NEAREST_M = 0.05
STEP_RATIO = 1.08
# The process, in ln(depth), and its reach as a share of the picture and in ln(depth).
SCALE_SD, STRETCH_SD, LOCAL_SD, NOISE_SD = 0.3, 0.05, 0.14, 0.04
REACH, DEPTH_REACH = 0.35, 0.5
# How an anchor is judged by the others.
AGREEMENT_SD = 0.11
MAX_SCALE = math.log(5)  # Past this, the anchors are in other units.
# From the frame's scale. An anchor far behind its pixel is likely hidden from the camera.
MAX_NEARER, MAX_FARTHER, MAX_PAST_EDGE = 0.6, 0.35, 0.15
PARALLAX, EDGE_RATIO = 0.05, 1.2  # As a share of the width, and in depth
OUTLIER_SHARE, OUTLIER_DENSITY = 0.2, 0.6
MIN_EVIDENCE = 3.0  # ln of how much likelier the anchors are to be measurements than noise
SIGMA_FLOOR = 0.4  # The share of a pixel's sigma that is left beside an anchor


def anchor(result: DepthResult, anchors: ArrayLike) -> DepthResult:
    """`result`, corrected by (N, 3) points in its camera's frame; itself if none is usable."""
    columns, rows, measured_m = _visible(_checked(anchors), result.camera)
    # On a step, the estimate is a blend of two surfaces, which no measurement can be set against.
    clear = ~_beside_farther(result, columns, rows, 1, STEP_RATIO)
    columns, rows, measured_m = columns[clear], rows[clear], measured_m[clear]
    if len(measured_m) < 2 or result.blank:
        return result
    log_depth = np.log(result.depth[rows, columns])
    residual, centre = np.log(measured_m) - log_depth, log_depth.mean()
    places = _places(columns, rows, log_depth - centre, result.camera)
    likeness = _likeness(places, places)
    # Near the edge of an object, a sensor in another place may be looking past it.
    reach = round(PARALLAX * result.coarse.shape[2])
    trust = _trust(residual, likeness, _beside_farther(result, columns, rows, reach, EDGE_RATIO))
    if not (kept := np.flatnonzero(trust > 0.5)).size:
        return result
    places, stretch = places[kept], STRETCH_SD * (log_depth[kept] - centre)
    covariance = SCALE_SD**2 + np.outer(stretch, stretch) + LOCAL_SD**2 * likeness[kept][:, kept]
    covariance[np.diag_indices(len(kept))] += (NOISE_SD / trust[kept]) ** 2
    weights = cv2.solve(covariance, residual[kept, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]

    # The correction is smooth, so half the network's resolution holds it.
    size = (result.coarse.shape[2], result.coarse.shape[1])
    grid = result.camera.resized(size[0] // 2, size[1] // 2)
    grid_m = np.asarray(cv2.resize(result.coarse[0], (grid.width, grid.height)), np.float32)
    grid_rows, grid_columns = np.indices(grid_m.shape).reshape(2, -1)
    from_centre = np.log(grid_m).ravel() - centre
    support = _likeness(places, _places(grid_columns, grid_rows, from_centre, grid))
    correction = SCALE_SD**2 * weights.sum() + STRETCH_SD * from_centre * (stretch @ weights)
    correction += LOCAL_SD**2 * np.einsum("i,ij->j", weights, support)
    doubt = np.sqrt(1 - (1 - SIGMA_FLOOR**2) * support.max(0))
    factors = [cv2.resize(f.reshape(grid_m.shape), size) for f in (np.exp(correction), doubt)]
    return result.corrected(result.coarse * np.array(factors, np.float32), len(kept))


def _checked(anchors: ArrayLike) -> Floats:
    try:
        xyz = np.asarray(anchors, np.float32)
    except (TypeError, ValueError) as error:
        raise AcanetError(f"anchors must be an (N, 3) array of numbers: {error}") from error
    if xyz.size and (xyz.ndim != 2 or xyz.shape[1] != 3):
        raise AcanetError(f"anchors must be (N, 3) points, not {xyz.shape}")
    check_anchor_count(xyz.size // 3)
    return xyz.reshape(-1, 3)


def _visible(xyz: Floats, camera: Camera) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The column, row and depth of at most ANCHORS_KEPT points, spread over the picture."""
    x, y, z = xyz[:: 1 + len(xyz) // (100 * ANCHORS_KEPT)].T
    with np.errstate(all="ignore"):
        column, row = np.rint(x / z * camera.fx + camera.cx), np.rint(y / z * camera.fy + camera.cy)
    seen = (z > NEAREST_M) & (z < np.inf) & (column >= 0) & (column < camera.width)
    seen &= (row >= 0) & (row < camera.height)
    columns, rows, z = column[seen].astype(np.intp), row[seen].astype(np.intp), z[seen]
    kept, cells = np.arange(len(z)), 128
    while len(kept) > ANCHORS_KEPT:
        cell = rows[kept] * cells // camera.height * cells + columns[kept] * cells // camera.width
        kept, cells = kept[np.unique(cell, return_index=True)[1]], cells * 3 // 4
    return columns[kept], rows[kept], z[kept]


def _places(
    columns: NDArray[np.intp], rows: NDArray[np.intp], log_depth: ArrayLike, camera: Camera
) -> Floats:
    """(N, 3) positions in which a distance of 1 is the process's reach."""
    reach_px = REACH * math.sqrt(camera.width * camera.height)
    axes = [(columns + 0.5) / reach_px, (rows + 0.5) / reach_px, np.divide(log_depth, DEPTH_REACH)]
    return np.stack(axes, 1, dtype=np.float32)


def _likeness(first: Floats, second: Floats) -> Floats:
    """(len(first), len(second)): exp(-distance)."""
    squared = -2 * first @ second.T
    squared += np.square(first).sum(1)[:, None]
    squared += np.square(second).sum(1)
    np.sqrt(np.abs(squared, out=squared), out=squared)
    return np.asarray(np.exp(np.negative(squared, out=squared), out=squared))


def _beside_farther(
    result: DepthResult,
    columns: NDArray[np.intp],
    rows: NDArray[np.intp],
    reach: int,
    ratio: float,
) -> NDArray[np.bool_]:
    """Pixels that have something `ratio` times as far within `reach` of the network's pixels."""
    depth_m, camera = result.coarse[0], result.camera
    farthest_m = cv2.dilate(depth_m, np.ones((2 * reach + 1,) * 2, np.uint8))
    cells = rows * depth_m.shape[0] // camera.height, columns * depth_m.shape[1] // camera.width
    return np.asarray(farthest_m[cells] > ratio * result.depth[rows, columns])


def _trust(residual: Floats, likeness: Floats, before_edge: NDArray[np.bool_]) -> Floats:
    """Each anchor's chance of being right, by how well its neighbours predict it.

    All are 0 if the anchors as a whole agree no better than noise would.
    """
    ordered = np.sort(residual if before_edge.mean() > 0.8 else residual[~before_edge])
    half = len(ordered) // 2
    densest = np.argmin(ordered[half:] - ordered[: len(ordered) - half])
    scale = ordered[densest + half // 2]
    offset = residual - scale
    plausible = (offset > -MAX_NEARER) & (
        offset < np.where(before_edge, MAX_PAST_EDGE, MAX_FARTHER)
    )
    plausible &= abs(scale) < MAX_SCALE
    neighbours = np.square(np.square(np.square(likeness)))
    np.fill_diagonal(neighbours, 0)
    trust = np.exp(-0.5 * np.square(offset / (2 * AGREEMENT_SD)))
    for _ in range(3):
        expected = neighbours @ (trust * offset) / (neighbours @ trust + 0.02)
        density = np.exp(-0.5 * np.square((offset - expected) / AGREEMENT_SD)) * plausible
        right = (1 - OUTLIER_SHARE) * density / (AGREEMENT_SD * math.sqrt(2 * math.pi))
        either = right + OUTLIER_SHARE * OUTLIER_DENSITY
        trust = right / either
    return np.asarray(trust * (np.log(either / OUTLIER_DENSITY).sum() > MIN_EVIDENCE), np.float32)
