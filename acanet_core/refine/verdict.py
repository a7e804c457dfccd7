"""What each point of another sensor is evidence of: the scale, a near object, a gap, or nothing.

That sensor is in another place, so it may look past or under what the camera sees.
All quantities are in ln(depth). The constants were chosen on NYU's validation frames.
"""

import math
from typing import NamedTuple

import numpy as np

from acanet_core.geometry.distances import distances, likeness
from acanet_core.refine.anchors import Anchors
from acanet_core.refine.rule import Flags, Floats

LEEWAY = math.log(1.22)  # How far any surface may be moved away, with no evidence of its own
MAX_SCALE = math.log(5)  # Past this, the anchors are in other units.
SCALE_PRIOR_SD, AGREEMENT_SD = 0.6, 0.11
SAME_SCALE = 0.15
# From the frame's scale. Near an edge, a sensor in another place may be looking past an object.
MAX_NEARER, MAX_FARTHER, MAX_PAST_EDGE = 0.6, 0.35, 0.15
PARALLAX, EDGE, STEP = 0.05, math.log(1.2), math.log(1.08)  # The first is a share of the width.
OUTLIER_SHARE, OUTLIER_DENSITY = 0.2, 0.6
NEIGHBOUR_REACH = np.array([0.044, 0.044, 0.0625], np.float32)  # Across, down, and in depth
VOTE_REACH = np.array([0.4, 0.4, 0.15], np.float32)  # The same, over a whole object
OUTVOTING = 0.7  # Anchors that go past a surface, for each that lies on it
MIN_EVIDENCE = 3.0  # ln of how much likelier the anchors are to be measurements than noise
NEAR_OBJECT = 0.35
RELIEF = 0.15  # The spread of depth that one flat object cannot have
MISFIT, NOISE = 0.5, 0.03  # Of a proven scale: a share of the relief, and what any sensor adds
DEEPER = np.array([1, 1.4, 1.9])  # The scene's relief, as a multiple of the network's
LARGE, WIDE = 0.5, 0.2  # The share of the image on one flat object; a spread in `Anchors.xy`


class Verdict(NamedTuple):
    leeway: float  # `LEEWAY`, or the frame's scale where that is greater and is proven
    agreeing: Flags  # Measurements of the surface that the network sees there
    near: Flags  # On an object that is much nearer than the network has it
    elsewhere: Flags  # Real measurements, of something other than a near object
    past: Flags  # Behind their pixels by more than the scale explains


def judge(anchors: Anchors, log_depth: Floats) -> Verdict:
    if not anchors:
        return Verdict(LEEWAY, *np.zeros((4, 0), bool))
    # On a step, the estimate blends two surfaces, which no measurement can be set against.
    usable = anchors.step_behind(log_depth, 1) < STEP
    before_edge = anchors.step_behind(log_depth, round(PARALLAX * log_depth.shape[1])) > EDGE
    scale = _common_scale(anchors[usable])
    proven = _proves_scale(anchors[usable], scale, log_depth)
    if not proven:
        usable &= anchors.residual < MAX_FARTHER
        scale = _common_scale(anchors[usable & (anchors.residual > -NEAR_OBJECT)])
    offset = anchors.residual - scale
    usable &= (offset > -MAX_NEARER) & (offset < np.where(before_edge, MAX_PAST_EDGE, MAX_FARTHER))
    nearer = (offset < -NEAR_OBJECT) & (anchors.residual > -2 * MAX_SCALE)
    backers, trust = anchors.backers(), np.zeros(len(anchors), np.float32)
    # Runs are real whatever they hit, so those that do not fit are no sign that the rest is noise.
    judged = (usable & ~(nearer & (backers >= 3))) | (backers < 2)
    trust[judged] = _trust(anchors[judged], offset[judged], usable[judged])
    near = nearer & (backers >= (2 if trust.any() else 3))
    agreeing = (trust > 0.5) & ~near
    elsewhere = agreeing | (~nearer & (backers >= 3))
    leeway = scale + NOISE if proven and scale > LEEWAY else LEEWAY
    return Verdict(leeway, agreeing, near, elsewhere, offset > SAME_SCALE)


def outvoted(fitted: Anchors, past: Anchors) -> Flags:
    """Those on a surface that many anchors go past. They may agree by chance, or at its edge."""
    own, others = fitted.places / VOTE_REACH, past.places / VOTE_REACH
    level = own[~np.isin(fitted.cells, past.cells)]  # One that goes a little past is still fitted.
    with_it, against = (likeness(own, each).sum(1) for each in (level, others))
    return np.asarray(against > OUTVOTING * with_it)


def _common_scale(anchors: Anchors) -> float:
    """The residual that most anchors share.

    Far pixels count for more: an object that is seen past, or misjudged, stands in front.
    """
    residual = anchors.residual
    if not (possible := np.abs(residual) < MAX_SCALE).any():
        return 0.0
    closeness = np.exp(-0.5 * np.square((residual[:, None] - residual) / AGREEMENT_SD))
    weights = np.exp(np.minimum(anchors.estimated, np.quantile(anchors.estimated, 0.9)))
    prior = np.exp(-0.5 * np.square(residual / SCALE_PRIOR_SD)) * possible
    votes = closeness[np.argmax(prior * (closeness @ weights))] * weights
    return float(votes @ residual / votes.sum())


def _proves_scale(anchors: Anchors, scale: float, log_depth: Floats) -> bool:
    """Whether the anchors that share this scale speak of the whole scene, not of one object."""
    offset = anchors.residual - scale
    if not len(sharing := anchors[np.abs(offset) < SAME_SCALE]):
        return False
    reaches_back = np.quantile(sharing.estimated, 0.98) > np.quantile(log_depth, 0.98) - EDGE
    # The network may have flattened the scene. A scan's one line would fit that by chance.
    deeper = DEEPER if _spread(anchors.xy[:, 1]) > RELIEF else DEEPER[:1]
    several_surfaces = reaches_back | (deeper * _spread(sharing.estimated) > RELIEF)
    if scale > LEEWAY:  # Points that pass through an object have the room's relief, not its own.
        relief = anchors.estimated - np.median(sharing.estimated)
        misfit = np.quantile(np.abs(offset - np.outer(deeper - 1, relief)), 0.68, axis=1)
        return bool(any(several_surfaces & (misfit < MISFIT * deeper * _spread(relief) + NOISE)))
    facing = np.mean(np.abs(log_depth - np.median(sharing.estimated)) < SAME_SCALE) > LARGE
    return bool(several_surfaces[0] or (_spread(sharing.xy[:, 0]) > WIDE and not facing))


def _spread(values: Floats) -> float:
    """A standard deviation that a few values cannot move."""
    low, high = np.quantile(values, [0.16, 0.84])
    return float(high - low) / 2


def _trust(anchors: Anchors, offset: Floats, usable: Flags) -> Floats:
    """Each anchor's chance of being right, by how well its neighbours predict it.

    All are 0 if the anchors as a whole agree no better than noise would.
    """
    places = anchors.places / NEIGHBOUR_REACH
    neighbours = np.exp(-np.minimum(distances(places, places), 30))
    np.fill_diagonal(neighbours, 0)
    trust = np.exp(-0.5 * np.square(np.clip(offset / (2 * AGREEMENT_SD), -8, 8))) * usable
    for _ in range(3):
        expected = neighbours @ (trust * offset) / (neighbours @ trust + 0.02)
        density = (
            np.exp(-0.5 * np.square(np.clip((offset - expected) / AGREEMENT_SD, -8, 8))) * usable
        )
        right = (1 - OUTLIER_SHARE) * density / (AGREEMENT_SD * math.sqrt(2 * math.pi))
        either = right + OUTLIER_SHARE * OUTLIER_DENSITY
        trust = right / either
    return np.asarray(trust * (np.log(either / OUTLIER_DENSITY).sum() > MIN_EVIDENCE), np.float32)
