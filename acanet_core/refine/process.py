"""The Gaussian process that spreads what anchors measure over a frame.

The network's error in ln(depth) has one scale for the whole frame, a stretch of the depth range,
and a local part. That is as large as the network's sigma says, and pixels share it when they are
near each other in the image, in estimated depth and in colour. The constants were chosen on NYU's
validation frames, a hand-held walk and rendered drives, none of them test data.
"""

from typing import NamedTuple

import cv2
import numpy as np

from acanet_core.geometry.distances import likeness
from acanet_core.refine.anchors import Anchors, pixel_positions
from acanet_core.refine.rule import Floats
from acanet_core.result import DepthResult

SCALE_SD, STRETCH_SD, LOCAL_SHARE = 0.25, 0.15, 0.7  # The last is of sigma.
REACH = np.array([0.6, 0.6, 0.75, 400, 80, 80], np.float32)  # Across, down, ln(depth), and Lab
EDGE_NOISE = 0.4  # The share of a step in the depth by which a pixel on it may be wrong
# An anchor that is this many deviations nearer, or farther, than the others say counts for half.
OUTLIER_SDS = (4.0, 2.5)
UNSHARED = 0.3  # The share of the local part that an anchor's neighbours cannot predict


class Fit(NamedTuple):
    correction: Floats  # To ln(depth), at the network's resolution
    support: Floats  # From 0 to 1: how much of the local part the closest anchor has measured


def fit(plain: DepthResult, anchors: Anchors, lab: Floats) -> Fit:
    """`lab` is `colours(plain)`."""
    if not anchors:
        return Fit(*np.zeros_like(plain.coarse))
    log_depth, sigma = np.log(plain.coarse[0]), plain.coarse[1]
    xy = pixel_positions(log_depth.shape, plain.camera).reshape(*log_depth.shape, 2)
    places = np.dstack([xy, log_depth, lab]) / REACH
    places -= places[len(places) // 2, 0].copy()  # Distances are then exact enough in float32.
    at = places.reshape(-1, len(REACH))[anchors.cells]
    local, centre = LOCAL_SHARE * sigma.flat[anchors.cells], log_depth.mean()
    stretch = STRETCH_SD * (anchors.estimated - centre)
    covariance = np.outer(local, local) * likeness(at, at) + np.outer(stretch, stretch)
    covariance += np.outer(anchors.shared_sd, anchors.shared_sd)
    step = anchors.step_behind(log_depth, 1) + anchors.step_ahead(log_depth, 1)
    noise = anchors.sd**2 + np.square(EDGE_NOISE * step)
    weights, noise = _solved(covariance + SCALE_SD**2, noise, local, anchors.residual)

    # The local part is smooth, so half the network's resolution holds it.
    halved = _halved(places)
    alike = likeness(at, halved.reshape(-1, len(REACH)))
    shared = _doubled((weights * local) @ alike, log_depth)
    correction = SCALE_SD**2 * weights.sum() + LOCAL_SHARE * sigma * shared
    correction += STRETCH_SD * (log_depth - centre) * (stretch @ weights)
    alike *= (local / np.sqrt(local**2 + noise + anchors.shared_sd**2))[:, None]
    return Fit(correction, _doubled(alike.max(0), log_depth))


def colours(result: DepthResult) -> Floats:
    """(h, w, 3) at the network's resolution, in OpenCV's 8-bit Lab."""
    size = result.coarse.shape[:0:-1]
    twice = cv2.resize(result.view_rgb, (2 * size[0], 2 * size[1]))
    return np.asarray(cv2.cvtColor(cv2.resize(twice, size), cv2.COLOR_RGB2Lab), np.float32)


def _solved(
    covariance: Floats, noise: Floats, local: Floats, residual: Floats
) -> tuple[Floats, Floats]:
    """Each anchor's weight and noise, which is raised where the others contradict it."""

    def weights(noise: Floats) -> Floats:
        noisy = (covariance + np.diag(noise)).astype(residual.dtype, copy=False)
        return np.asarray(cv2.solve(noisy, residual[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0])

    off = weights(noise) * np.sqrt(noise + np.square(UNSHARED * local))
    noise = np.asarray(noise * (1 + (off / np.where(off < 0, *OUTLIER_SDS)) ** 4), np.float32)
    return weights(noise), noise


def _halved(planes: Floats) -> Floats:
    return np.asarray(cv2.resize(planes, (planes.shape[1] // 2, planes.shape[0] // 2)), np.float32)


def _doubled(values: Floats, like: Floats) -> Floats:
    grid = values.reshape(like.shape[0] // 2, -1)
    return np.asarray(cv2.resize(grid, like.shape[::-1]), np.float32)
