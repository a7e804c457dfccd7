"""Temporal smoothing: each surface's depth is averaged with what earlier frames made of it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from acanet_core.refine.matching import match
from acanet_core.refine.rule import Floats, limited
from acanet_core.refine.tracking import Thumbnail
from acanet_core.result import DepthResult

MEMORY_FRAMES = 8
MEMORY_TRAVEL = 0.06  # As a share of the depth. Old depth is carried less well as the camera moves.
ANCHOR_MEMORY_S = 10.0
LEEWAY = math.log(1.08)  # How far the network's own past may move a surface away


@dataclass(frozen=True, eq=False)
class History:
    """What is known of the surfaces in one frame, as corrections to the ln(depth) of its cells."""

    frame: Thumbnail
    weight: Floats  # Of the frames in the mean, each of which counts by its certainty
    flicker: Floats  # To the mean of the network's estimates
    measured: Floats  # From there to what anchors last said

    @classmethod
    def starting(cls, frame: Thumbnail) -> "History":
        nothing = np.zeros_like(frame.cell_depth_m)
        return cls(frame, _certainty(frame), nothing, nothing)

    def advanced(self, frame: Thumbnail, elapsed_s: float) -> "History":
        if not (frame.camera == self.frame.camera and (found := match(self.frame, frame))):
            return History.starting(frame)
        same = found.same_surface
        # A surface that is new shares only what is global: the frame's scale.
        held = _blend(
            same,
            found.carried(self.flicker) - found.change,
            np.median(self.flicker) - found.scale_change,
        )
        own = _certainty(frame)
        remembered = found.carried(self.weight) * (1 - 1 / MEMORY_FRAMES)
        weight = own + remembered * math.exp(-found.travel / MEMORY_TRAVEL)
        # The mean is of depth and not of its logarithm, which would draw everything nearer.
        flicker = np.log1p(np.expm1(held) * (1 - own / weight))
        # This may be large, so a cell that matches by chance, among others that do not, has none.
        measured = _blend(
            np.asarray(cv2.erode(same, np.ones((3, 3))), np.float32),
            found.carried(self.measured),
            min(0, np.median(self.measured)),
        )
        measured *= math.exp(-elapsed_s / ANCHOR_MEMORY_S)
        return History(frame, weight, flicker, measured)

    def prior(self, plain: DepthResult) -> Floats:
        """The correction that this frame is expected to need, at the network's resolution."""
        size = plain.coarse.shape[:0:-1]
        flicker = limited(self.flicker, LEEWAY, 0)
        return np.asarray(cv2.resize(flicker + self.measured, size), np.float32)

    def updated(self, plain: DepthResult, fused: DepthResult) -> "History":
        if not fused.sources:
            return self
        correction = self.frame.cells(np.log(fused.coarse[0] / plain.coarse[0]))
        return replace(History.starting(self.frame), measured=correction)


def _blend(share: Floats, local: Floats, otherwise: Any) -> Floats:
    return np.asarray(share * local + (1 - share) * otherwise, np.float32)


def _certainty(frame: Thumbnail) -> Floats:
    return frame.cells(frame.sigma) ** -2
