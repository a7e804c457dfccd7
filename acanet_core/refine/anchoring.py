"""Correct depth with sparse depth: a few measured points, called anchors.

The error in ln(depth) is modelled as a Gaussian process: one scale for the whole frame, a stretch
of the depth range, and a local part that pixels share when they are near each other in the image
and in estimated depth. The constants were chosen on NYU's validation frames.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from acanet_core.geometry.camera import Camera
from acanet_core.refine.anchors import Anchors, distances, pixel_positions
from acanet_core.refine.near_objects import near_objects
from acanet_core.refine.rule import Floats, limited, ramp
from acanet_core.refine.surfaces import Surfaces
from acanet_core.refine.verdict import LEEWAY, Verdict, judge
from acanet_core.result import DepthResult

# The process, in ln(depth), and its reach across the image and in ln(depth).
SCALE_SD, STRETCH_SD, LOCAL_SD, NOISE_SD = 0.3, 0.05, 0.14, 0.04
REACH = np.array([0.35, 0.35, 0.5], np.float32)
SIGMA_FLOOR = 0.4  # The share of a pixel's sigma that is left beside an anchor
SEEN_PAST = (0.01, 0.04)  # How much closer through `Surfaces` the anchors that go past must be


def anchor(result: DepthResult, points: ArrayLike) -> DepthResult:
    """`result`, corrected by (N, 3) points in its camera's frame, or else with the reason."""
    anchors, log_depth = Anchors.on(result, points), np.log(result.coarse[0])
    if result.blank:
        return replace(result, anchors_refused="the image is blank")
    if not len(anchors):
        return replace(result, anchors_refused="no point is in the camera's view")
    verdict = judge(anchors, log_depth)
    if not (used := int((verdict.agreeing | verdict.near).sum())):
        return replace(result, anchors_refused=_cause(anchors))

    correction, support = _fit(anchors, verdict, log_depth, result.camera)
    unchallenged = 1 - _seen_past(anchors, verdict, log_depth)
    correction = limited(np.minimum(correction, verdict.leeway), LEEWAY, unchallenged)
    support *= unchallenged
    if verdict.near.any():
        share, measured = near_objects(result, anchors[verdict.near], anchors[verdict.elsewhere])
        correction += share * np.minimum(measured - log_depth - correction, 0)
        support = np.maximum(support, share)
    sigma_factor = np.sqrt(1 - (1 - SIGMA_FLOOR**2) * support)
    return replace(result.corrected(correction, sigma_factor), anchors_used=used)


def _cause(anchors: Anchors) -> str:
    ratio = np.exp(np.median(anchors.residual))
    return (
        f"the {len(anchors)} points in view disagree with the image, at {ratio:.3g} times its "
        "depth; check their frame and units, unless they pass under or behind something"
    )


def _fit(
    anchors: Anchors, verdict: Verdict, log_depth: Floats, camera: Camera
) -> tuple[Floats, Floats]:
    """The process's mean for each pixel, and its likeness to the closest anchor."""
    if not len(kept := anchors[verdict.agreeing]):
        return np.zeros_like(log_depth), np.zeros_like(log_depth)
    centre = kept.estimated.mean()
    places, stretch = _places(kept.xy, kept.estimated), STRETCH_SD * (kept.estimated - centre)
    covariance = np.outer(stretch, stretch) + LOCAL_SD**2 * _likeness(places, places) + SCALE_SD**2
    covariance[np.diag_indices(len(kept))] += (NOISE_SD / verdict.trust[verdict.agreeing]) ** 2
    weights = cv2.solve(covariance, kept.residual[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]

    grid = _halved(log_depth)
    support = _likeness(places, _places(pixel_positions(grid.shape, camera), grid.ravel()))
    mean = SCALE_SD**2 * weights.sum() + STRETCH_SD * (grid.ravel() - centre) * (stretch @ weights)
    mean += LOCAL_SD**2 * np.einsum("i,ij->j", weights, support)
    return _doubled(mean, log_depth), _doubled(support.max(0), log_depth)


def _seen_past(anchors: Anchors, verdict: Verdict, log_depth: Floats) -> Floats:
    """1 on the surfaces whose own anchors lie behind them."""
    surfaces = Surfaces(log_depth)
    to_agreeing, to_past = (
        surfaces.distance_from(anchors.cells[each]) for each in (verdict.agreeing, verdict.past)
    )
    return ramp(to_agreeing - to_past, *SEEN_PAST)


def _places(xy: Floats, log_depth: Floats) -> Floats:
    """(N, 3) positions in which a distance of 1 is the process's reach."""
    return np.asarray(np.column_stack([xy, log_depth]) / REACH, np.float32)


def _likeness(first: Floats, second: Floats) -> Floats:
    distance = distances(first, second)
    return np.asarray(np.exp(np.negative(distance, out=distance), out=distance))


def _halved(plane: Floats) -> Floats:
    """What is fitted is smooth, so half the network's resolution holds it."""
    return np.asarray(cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2)), np.float32)


def _doubled(values: Floats, like: Floats) -> Floats:
    grid = values.reshape(like.shape[0] // 2, -1)
    return np.asarray(cv2.resize(grid, like.shape[::-1]), np.float32)
