"""Which pixels are floor.

The floor is what slopes as the mount says that it must, at one ratio to the mount's depth. That
ratio is the network's error of scale, so it must be small: a table top slopes in the same way.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.floor import FloorPlane
from acanet_core.refine.anchors import Anchors
from acanet_core.refine.rule import Floats
from acanet_core.result import DepthResult

# Nearer the horizon, a small error of pitch is a large one of depth.
RANGE_M, MIN_DESCENT = 6.0, 0.04
SLOPE, SIDEWAYS = (0.55, 1.6), 0.5  # As shares of the floor's own slope
SCALES = (-0.25, 0.6)  # ln of the floor's estimated depth over its true depth
SAME_LEVEL = 0.1
FLATNESS_M, FLATNESS = 0.04, (0.04, 0.12)  # The second bounds the first, in ln(depth).
BEND_PRIOR = 0.03  # Holds the fit straight, where little of the floor is in view
MIN_SHARE = 0.015  # Of the image
ANCHORS, NOISE_SD, PITCH_SD = 80, 0.02, 0.003


class Floor(NamedTuple):
    mask: NDArray[np.bool_]  # At the network's resolution, as is the next
    log_depth: Floats
    anchors: Anchors


def find_floor(result: DepthResult, plane: FloorPlane, scale: float) -> Floor | None:
    """`scale` is the correction to ln(depth) that other evidence has given the frame."""
    descent, floor_log_depth, level = _level_pixels(result, plane)
    ratio = np.log(result.coarse[0]) + scale - floor_log_depth
    tolerance = np.clip(FLATNESS_M / plane.height_m, *FLATNESS)
    mask = _one_level(ratio, level, floor_log_depth, tolerance)
    if mask.mean() < MIN_SHARE:
        return None
    (cells,) = np.nonzero(mask.ravel())
    cells = cells[np.unique((np.arange(ANCHORS) * 0.618034 % 1 * len(cells)).astype(int))]
    sd = np.hypot(NOISE_SD, PITCH_SD / descent.flat[cells])
    return Floor(mask, floor_log_depth, Anchors.at(result, cells, floor_log_depth.flat[cells], sd))


def level_ratio(result: DepthResult, plane: FloorPlane) -> float | None:
    """ln of how far below the camera the lowest level surface is, in heights of the mount."""
    _, floor_log_depth, level = _level_pixels(result, plane)
    if level.mean() < 4 * MIN_SHARE:
        return None
    return float(np.quantile((np.log(result.coarse[0]) - floor_log_depth)[level], 0.7))


def _level_pixels(
    result: DepthResult, plane: FloorPlane
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each pixel's descent, the ln(depth) of its floor, and whether it slopes as that does."""
    descent = plane.descent(result.camera.resized(*result.coarse.shape[:0:-1]))
    below_horizon = descent > max(MIN_DESCENT, plane.height_m / RANGE_M)
    floor_log_depth = np.log(plane.height_m / np.maximum(descent, MIN_DESCENT / 2))
    sloping = _slopes_like(np.log(result.coarse[0]), floor_log_depth)
    return descent, floor_log_depth, below_horizon & sloping & ~result.coarse_mask


def _slopes_like(log_depth: Floats, floor_log_depth: Floats) -> NDArray[np.bool_]:
    (down, across), (floor_down, floor_across) = map(np.gradient, (log_depth, floor_log_depth))
    steepness = floor_down**2 + floor_across**2 + 1e-6
    along = cv2.blur((down * floor_down + across * floor_across) / steepness, (3, 3))
    sideways = cv2.blur((down * floor_across - across * floor_down) / steepness, (3, 3))
    return np.asarray((along > SLOPE[0]) & (along < SLOPE[1]) & (np.abs(sideways) < SIDEWAYS))


def _one_level(
    ratio: Floats, level: NDArray[np.bool_], floor_log_depth: Floats, tolerance: float
) -> NDArray[np.bool_]:
    """The `level` pixels at the commonest ratio, which may drift evenly over the image."""
    possible = level & (ratio > SCALES[0]) & (ratio < SCALES[1])
    if possible.mean() < MIN_SHARE:
        return possible
    # Near pixels count for more: the robot stands on this floor, and not on one down a step.
    weights = np.exp(-2 * floor_log_depth[possible])
    counts, edges = np.histogram(ratio[possible], 34, SCALES, weights=weights)
    commonest = edges[np.convolve(counts, [1, 2, 3, 2, 1], "same").argmax()]
    mask = level & (np.abs(ratio - commonest) < SAME_LEVEL)
    terms = np.array([floor_log_depth, *np.indices(ratio.shape) / max(ratio.shape)])[:, level].T
    ratios, on_level = ratio[level], mask[level]
    for _ in range(3):
        if on_level.any():
            centred, off = terms - terms[on_level].mean(0), ratios - ratios[on_level].mean()
            seen = centred[on_level]
            held = seen.T @ seen + BEND_PRIOR * len(seen) * np.eye(3)
            on_level = (
                np.abs(off - centred @ np.linalg.solve(held, seen.T @ off[on_level])) < tolerance
            )
    mask[level] = on_level
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))), bool)
