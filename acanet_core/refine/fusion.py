"""One estimator for everything that refines a frame's depth.

The error in ln(depth) is modelled as a Gaussian process: one scale for the whole frame, a stretch
of the depth range, and a local part that pixels share when they are near each other in the image
and in estimated depth. Earlier frames give its mean. Its measurements are anchors, each with its
own noise: lidar or SLAM points, triangulated corners, and pixels of the floor. The constants were
chosen on NYU's validation frames.
"""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.floor import FloorPlane
from acanet_core.refine.anchors import Anchors, distances, pixel_positions
from acanet_core.refine.floor import Floor, find_floor
from acanet_core.refine.near_objects import near_objects
from acanet_core.refine.rule import Floats, limited, ramp
from acanet_core.refine.surfaces import Surfaces
from acanet_core.refine.verdict import LEEWAY, Verdict, judge
from acanet_core.result import DepthResult

# The process, in ln(depth), and its reach across the image and in ln(depth).
SCALE_SD, STRETCH_SD, LOCAL_SD = 0.3, 0.05, 0.14
REACH = np.array([0.35, 0.35, 0.5], np.float32)
SIGMA_FLOOR = 0.4  # The share of a pixel's sigma that is left beside an anchor
SEEN_PAST = (0.01, 0.04)  # How much closer through `Surfaces` the anchors that go past must be
PRIOR_SHARE = 0.7  # Earlier frames have had most of the same anchors, which must not count twice.


def fuse(
    plain: DepthResult,
    anchors: ArrayLike | None = None,
    plane: FloorPlane | None = None,
    corners: Anchors | None = None,
    prior: Floats | None = None,
) -> DepthResult:
    """`prior` is the correction to ln(depth) that earlier frames expect."""
    if plain.blank:
        cause = "" if anchors is None else "the image is blank"
        return replace(plain, anchors_refused=cause, floor_plane=plane)
    prior = np.zeros_like(plain.coarse[0]) if prior is None else prior
    given = None if anchors is None else Anchors.on(plain, anchors)
    sources = {name: each for name, each in (("anchors", given), ("motion", corners)) if each}
    floor = find_floor(plain, plane, _expected_scale(sources, prior)) if plane else None
    if floor:
        sources["floor"] = floor.anchors
    correction, support, used = _update(plain, sources, prior)
    floor = floor if used.get("floor") else None
    return replace(
        _corrected(plain, correction, support, floor),
        sources=tuple(name for name, count in used.items() if count),
        anchors_used=used.get("anchors", 0),
        anchors_refused="" if given is None or used.get("anchors") else _cause(given),
        floor_plane=plane,
        coarse_floor=floor.mask if floor else None,
    )


def _expected_scale(sources: Mapping[str, Anchors], prior: Floats) -> float:
    residuals = np.hstack(
        [np.full(8, np.median(prior)), *(each.residual for each in sources.values())]
    )
    return float(np.median(residuals))


def _update(
    plain: DepthResult, sources: Mapping[str, Anchors], prior: Floats
) -> tuple[Floats, Floats, dict[str, int]]:
    """The correction, each pixel's support from 0 to 1, and the anchors used from each source."""
    if not sources:
        return prior, np.zeros_like(prior), {}
    anchors, log_depth = Anchors.joined(sources.values()), np.log(plain.coarse[0])
    verdict = judge(anchors, log_depth)
    correction, support = _fit(anchors, verdict, log_depth, prior, plain.camera)
    unchallenged = 1 - _seen_past(anchors, verdict, log_depth)
    # What earlier frames moved further away, they moved on evidence of their own.
    correction = limited(
        np.minimum(correction, np.maximum(prior, verdict.leeway)), LEEWAY, unchallenged
    )
    support *= unchallenged
    if verdict.near.any():
        share, measured = near_objects(plain, anchors[verdict.near], anchors[verdict.elsewhere])
        correction += share * np.minimum(measured - log_depth - correction, 0)
        support = np.maximum(support, share)
    used = np.split(verdict.agreeing | verdict.near, np.cumsum([*map(len, sources.values())])[:-1])
    return (
        correction,
        support,
        {name: int(each.sum()) for name, each in zip(sources, used, strict=True)},
    )


def _corrected(
    plain: DepthResult, correction: Floats, support: Floats, floor: Floor | None
) -> DepthResult:
    if not (correction.any() or support.any()):
        return plain
    sigma_factor = np.sqrt(1 - (1 - SIGMA_FLOOR**2) * support)
    if floor:
        exact = floor.log_depth - np.log(plain.coarse[0])
        correction = np.where(floor.mask, exact, correction)
    return plain.corrected(correction, sigma_factor)


def _cause(anchors: Anchors) -> str:
    if not anchors:
        return "no point is in the camera's view"
    ratio = np.exp(np.median(anchors.residual))
    return (
        f"the {len(anchors)} points in view disagree with the image, at {ratio:.3g} times its "
        "depth; check their frame and units, unless they pass under or behind something"
    )


def _fit(
    anchors: Anchors, verdict: Verdict, log_depth: Floats, prior: Floats, camera: Camera
) -> tuple[Floats, Floats]:
    """The process's mean for each pixel, and its likeness to the closest anchor."""
    if not (kept := anchors[verdict.agreeing]):
        return prior, np.zeros_like(log_depth)
    centre, prior = kept.estimated.mean(), PRIOR_SHARE * prior
    places, stretch = _places(kept.xy, kept.estimated), STRETCH_SD * (kept.estimated - centre)
    covariance = np.outer(stretch, stretch) + LOCAL_SD**2 * _likeness(places, places) + SCALE_SD**2
    covariance[np.diag_indices(len(kept))] += (kept.sd / verdict.trust[verdict.agreeing]) ** 2
    surprise = kept.residual - prior.flat[kept.cells]
    weights = cv2.solve(covariance, surprise[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]

    grid = _halved(log_depth)
    support = _likeness(places, _places(pixel_positions(grid.shape, camera), grid.ravel()))
    mean = SCALE_SD**2 * weights.sum() + STRETCH_SD * (grid.ravel() - centre) * (stretch @ weights)
    mean += LOCAL_SD**2 * np.einsum("i,ij->j", weights, support)
    return prior + _doubled(mean, log_depth), _doubled(support.max(0), log_depth)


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
