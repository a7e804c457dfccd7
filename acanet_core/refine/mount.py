"""The camera's mount, checked against the floor that the last frames have shown."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from acanet_core.geometry.floor import FloorPlane
from acanet_core.refine.anchors import Anchors
from acanet_core.refine.floor import level_ratio
from acanet_core.result import DepthResult

# The errors that are small; the second is a share.
MAX_PITCH_RAD, MAX_HEIGHT = math.radians(3), 0.2
PRIOR_SD = np.array([math.radians(2), 0.05])
FRAME_SD, MIN_CORNERS, KEPT = 0.05, 6, 0.98  # A frame's corners err together, by the first.
FRAMES, MAX_RATIO = 20, 0.4


class MountCheck:
    """Triangulated corners on the floor measure the errors of pitch and height.

    The network alone is too rough for that, but it does show a mount that is far out.
    """

    def __init__(self) -> None:
        self._information, self._pull = np.zeros((2, 2)), np.zeros(2)
        self._ratios: deque[float] = deque(maxlen=FRAMES)
        self._floors = 0

    def corrected(self, plane: FloorPlane) -> FloorPlane:
        return plane.pitched(float(np.clip(self._errors()[0], -MAX_PITCH_RAD, MAX_PITCH_RAD)))

    def checked(
        self, result: DepthResult, given: FloorPlane, corners: Anchors | None
    ) -> DepthResult:
        """Learn from this frame, and give it the fault, if there is one."""
        if corners and result.coarse_floor is not None:
            self._learn(result, given, corners[result.coarse_floor.flat[corners.cells]])
        self._floors += result.coarse_floor is not None
        if self._floors >= FRAMES:  # It has been found, so another level is a table or a drop.
            self._ratios.clear()
        elif not result.blank and (ratio := level_ratio(result, given)) is not None:
            self._ratios.append(ratio)
        return replace(result, mount_fault=self._fault(given))

    def _learn(self, result: DepthResult, given: FloorPlane, on_floor: Anchors) -> None:
        if len(on_floor) < MIN_CORNERS:
            return
        camera = result.camera.resized(*result.coarse.shape[:0:-1])
        descent = given.descent(camera).flat[on_floor.cells]
        # Each corner's ray falls by its depth times the true descent, which is the true height.
        depth = np.exp(on_floor.measured) / given.height_m
        terms, surplus = np.column_stack([depth, -np.ones_like(depth)]), 1 - depth * descent
        off = surplus - terms @ self._errors()
        weights = 1 / (1 + np.square((off - np.median(off)) / FRAME_SD)) / (len(off) * FRAME_SD**2)
        self._information = KEPT * self._information + (terms.T * weights) @ terms
        self._pull = KEPT * self._pull + (terms.T * weights) @ surplus

    def _errors(self) -> list[float]:
        """How much further down the camera looks, and by what share it is higher."""
        return list(np.linalg.solve(self._information + np.diag(PRIOR_SD**-2), self._pull))

    def _fault(self, given: FloorPlane) -> str:
        pitch_rad, height = self._errors()
        if abs(pitch_rad) > MAX_PITCH_RAD:
            degrees, side = abs(math.degrees(pitch_rad)), "down" if pitch_rad > 0 else "up"
            return f"the camera looks {degrees:.0f} degrees further {side} than its mount says"
        if len(self._ratios) == FRAMES and abs(ratio := float(np.median(self._ratios))) > MAX_RATIO:
            height = math.expm1(ratio)
        if abs(height) > MAX_HEIGHT:
            return (
                f"the mount has the camera {given.height_m:.2f} m up, but what looks like the "
                f"floor is {given.height_m * (1 + height):.2f} m below it"
            )
        return ""
