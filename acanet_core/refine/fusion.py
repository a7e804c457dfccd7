"""One estimator for everything that measures a frame's depth.

The measurements are anchors, each with its own noise: lidar or SLAM points, points that the
camera's motion has triangulated, and pixels of the floor. One correction is fitted to them all, and
limited by the rule. What is known to be nearer than that has the last word.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from acanet_core.geometry.floor import FloorPlane
from acanet_core.refine.anchors import NO_ANCHORS, Anchors
from acanet_core.refine.floor import find_floor
from acanet_core.refine.near_objects import near_objects, thin_objects
from acanet_core.refine.process import Fit, colours, fit
from acanet_core.refine.rule import Floats, limited, middle, ramp
from acanet_core.refine.surfaces import Surfaces
from acanet_core.refine.verdict import LEEWAY, Verdict, judge, outvoted
from acanet_core.result import DepthResult
from acanet_core.threads import on_one_blas_thread

SIGMA_FLOOR = 0.4  # The share of a pixel's sigma that is left beside an anchor
MIN_CORNERS = 6
# Each pair is where evidence for moving a surface away begins, and where it is whole.
OWN_SUPPORT = (0.5, 0.7)
IN_FRONT = (-0.6, -0.2)  # In ln(depth), from the nearest anchors
SEEN_PAST = (0.04, 0.01)  # How much closer through `Surfaces` the anchors that go past may be


class Fused(NamedTuple):
    """A frame's correction, which a stream smooths before it is applied."""

    result: DepthResult  # With the network's depth, and what was found
    correction: Floats  # To ln(depth), at the network's resolution, as is the next
    support: Floats  # From 0 to 1: how well anchors have measured each pixel

    @property
    def gain(self) -> Floats:
        """What they add to each pixel's certainty, as a multiple of it."""
        return np.asarray(1 / (1 - (1 - SIGMA_FLOOR**2) * self.support) - 1, np.float32)

    def applied(self) -> DepthResult:
        if not self.result.sources:
            return self.result
        return self.result.corrected(self.correction, 1 / np.sqrt(1 + self.gain))


@on_one_blas_thread
def fuse(
    plain: DepthResult,
    anchors: ArrayLike | None = None,
    plane: FloorPlane | None = None,
    corners: Anchors | None = None,
) -> DepthResult:
    """One frame, on its own."""
    return measure(plain, anchors, plane, corners, 0.0).applied()


def measure(
    plain: DepthResult,
    anchors: ArrayLike | None,
    plane: FloorPlane | None,
    corners: Anchors | None,
    scale: float,
) -> Fused:
    """`corners` were triangulated from this camera's images, so they cannot be past a surface.

    `scale` is the correction to ln(depth) that earlier frames expect.
    """
    if plain.blank or (anchors is None and not (plane or corners)):
        cause = "" if anchors is None else "the image is blank"
        result = replace(plain, anchors_refused=cause, floor_plane=plane)
        return Fused(result, *np.zeros_like(plain.coarse))
    log_depth, lab = np.log(plain.coarse[0]), colours(plain)
    given = NO_ANCHORS if anchors is None else Anchors.on(plain, anchors)
    verdict = judge(given, log_depth)
    corners = corners if corners and len(corners) >= MIN_CORNERS else NO_ANCHORS
    agreeing = given[verdict.agreeing]
    scale = middle(np.hstack([np.full(8, scale), agreeing.residual, corners.residual]))
    floor = find_floor(plain, plane, scale, lab) if plane else None

    sources = {"anchors": given[verdict.agreeing | verdict.near], "motion": corners}
    every = Anchors.joined([agreeing, corners, *([floor.anchors] if floor else [])])
    fitted = fit(plain, every, lab)
    leeway = max(verdict.leeway, scale) if corners else verdict.leeway
    correction = limited(
        fitted.correction, leeway, bool(corners) * ramp(fitted.support, *OWN_SUPPORT)
    )
    correction, support = _ruled(Fit(correction, fitted.support), every, given, verdict, log_depth)

    fused = log_depth + correction
    if verdict.near.any():
        share, measured = near_objects(plain, given[verdict.near], given[verdict.elsewhere])
        fused, support = fused + share * np.minimum(measured - fused, 0), np.maximum(support, share)
    if floor:
        sources["floor"] = floor.anchors
        fused, support = floor.placed(fused), np.maximum(support, floor.mask)
    thin = thin_objects(corners, fused)
    result = replace(
        plain,
        sources=tuple(name for name, each in sources.items() if each),
        anchors_used=len(sources["anchors"]),
        anchors_refused="" if anchors is None or sources["anchors"] else _cause(given),
        floor_plane=plane,
        coarse_floor=floor.mask & (thin >= fused) if floor else None,
    )
    return Fused(result, np.minimum(fused, thin) - log_depth, np.maximum(support, thin < fused))


def _ruled(fitted: Fit, every: Anchors, given: Anchors, verdict: Verdict, log_depth: Floats) -> Fit:
    """Less what would move a surface away on evidence about what lies behind it."""
    correction, support = fitted
    if every:
        # The network reads near things too far, so a far thing's error says little of theirs.
        nearest = np.sort(every.estimated)[len(every) // 32]
        correction = limited(correction, 0, ramp(log_depth - nearest, *IN_FRONT))
    if verdict.past.any():
        surfaces, past = Surfaces(log_depth), given[verdict.past]
        backing = every.cells[~outvoted(every, past)]
        to_fitted, to_past = map(surfaces.distance_from, (backing, past.cells))
        unchallenged = ramp(to_fitted - to_past, *SEEN_PAST)
        correction, support = limited(correction, LEEWAY, unchallenged), support * unchallenged
    return Fit(correction, support)


def _cause(anchors: Anchors) -> str:
    if not anchors:
        return "no point is in the camera's view"
    ratio = np.exp(np.median(anchors.residual))
    return (
        f"the {len(anchors)} points in view disagree with the image, at {ratio:.3g} times its "
        "depth; check their frame and units, unless they pass under or behind something"
    )
