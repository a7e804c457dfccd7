"""The camera's motion between two frames, from tracked corners and the first frame's depth."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose, moved
from acanet_core.geometry.sampling import NO_MAP
from acanet_core.result import DepthResult

PIXELS = 160 * 120
CORNERS = 48
MIN_TRACKS = 8
WINDOW = (9, 9)
TOLERANCES_PX = (3.0, 1.0, 1.5)  # Of a track from the fitted motion, in each round
STOP = (cv2.TERM_CRITERIA_COUNT, 4, 0.0)
NO_LENS = np.zeros(4)
MIN_LIKENESS = 0.8


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A frame, small enough to track in about a millisecond."""

    grey: NDArray[np.uint8]
    depth_m: NDArray[np.float32]
    camera: Camera

    @classmethod
    def of(cls, result: DepthResult) -> "Thumbnail":
        shrink = (result.depth.size / PIXELS) ** 0.5
        size = tuple(max(16, round(side / shrink)) for side in result.depth.shape[::-1])
        grey = cv2.resize(cv2.cvtColor(result.view_rgb, cv2.COLOR_RGB2GRAY), size)
        depth_m = cv2.resize(result.coarse[0], size)
        return cls(np.asarray(grey), np.asarray(depth_m), result.camera.resized(*size))

    def depth_at(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        """Of (N, 2) positions."""
        return np.asarray(
            cv2.remap(
                self.depth_m, pixels[None], NO_MAP, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
        )[0]

    def points(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        camera, z = self.camera, self.depth_at(pixels)
        x, y = pixels.T
        return np.stack([(x - camera.cx) / camera.fx * z, (y - camera.cy) / camera.fy * z, z], 1)

    def pixels(self, points: NDArray[np.float32]) -> NDArray[np.float32]:
        projected = points @ self.camera.matrix.T.astype(np.float32)
        return np.asarray(projected[:, :2] / np.maximum(projected[:, 2:], 1e-3), np.float32)


def motion(before: Thumbnail, after: Thumbnail) -> Pose | None:
    """After from before, in the scale of the old depth, or None after a cut."""
    if (tracked := _tracked_motion(before, after)) is not None:
        return tracked
    return np.eye(4) if _look_alike(before, after) else None


def _tracked_motion(before: Thumbnail, after: Thumbnail) -> Pose | None:
    corners = cv2.goodFeaturesToTrack(before.grey, CORNERS, 0.01, 8)
    if corners is None or len(corners) < MIN_TRACKS:
        return None
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, corners, corners.copy(), winSize=WINDOW, maxLevel=3
    )
    points, ends = (
        before.points(np.asarray(corners, np.float32).reshape(-1, 2)),
        ends.reshape(-1, 2),
    )
    kept, pose = found.ravel() == 1, np.eye(4)
    rotation, translation = np.zeros((2, 3, 1))
    for tolerance_px in TOLERANCES_PX:
        if kept.sum() < MIN_TRACKS:
            return None
        cv2.solvePnPRefineLM(
            points[kept], ends[kept], after.camera.matrix, NO_LENS, rotation, translation, STOP
        )
        pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(rotation)[0], translation[:, 0]
        error_px = np.linalg.norm(after.pixels(moved(points, pose)) - ends, axis=1)
        kept = (found.ravel() == 1) & (error_px < max(tolerance_px, np.median(error_px[kept])))
    return (
        pose if (error_px < TOLERANCES_PX[-1]).sum() >= max(MIN_TRACKS, len(points) / 3) else None
    )


def _look_alike(before: Thumbnail, after: Thumbnail) -> bool:
    """Tells a bare wall or a blur, which cannot be tracked, from a cut."""
    first, second = (
        cv2.resize(each.grey, (16, 12), interpolation=cv2.INTER_AREA) for each in (before, after)
    )
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] > MIN_LIKENESS)
