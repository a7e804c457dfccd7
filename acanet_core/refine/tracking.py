"""How much the depth's scale changed between two frames, whatever the camera's motion."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.result import DepthResult

PIXELS = 160 * 120
CORNERS = 48
MIN_TRACKS = 8
WINDOW = (9, 9)
MAX_WINDOW_ERROR = 12.0  # Grey levels
MAX_SPREAD = 0.12  # In ln(distance); past it, the two frames do not show one rigid scene.


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A frame, small enough to track in well under a millisecond."""

    grey: NDArray[np.uint8]
    depth_m: NDArray[np.float32]
    camera: Camera

    @classmethod
    def of(cls, result: DepthResult) -> "Glimpse":
        shrink = (result.depth.size / PIXELS) ** 0.5
        size = tuple(max(16, round(side / shrink)) for side in result.depth.shape[::-1])
        grey = cv2.resize(cv2.cvtColor(result.view_rgb, cv2.COLOR_RGB2GRAY), size)
        depth_m = cv2.resize(result.coarse[0], size)
        return cls(np.asarray(grey), np.asarray(depth_m), result.camera.resized(*size))

    def points(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        camera = self.camera
        x, y = pixels.T
        rows, columns = np.clip(y + 0.5, 0, camera.height - 1), np.clip(x + 0.5, 0, camera.width - 1)
        z = self.depth_m[rows.astype(int), columns.astype(int)]
        return np.stack([(x - camera.cx) / camera.fx * z, (y - camera.cy) / camera.fy * z, z], 1)


def log_scale_change(before: Glimpse, after: Glimpse) -> float | None:
    """None after a cut, or with too little texture to tell.

    Moving the camera changes the depth of points but not the distances between them, so any
    change in those distances is the network's.
    """
    corners = cv2.goodFeaturesToTrack(before.grey, CORNERS, 0.01, 10)
    if corners is None or len(corners) < MIN_TRACKS:
        return None
    moved, found, error = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, corners, corners.copy(), winSize=WINDOW, maxLevel=3
    )
    tracked = (found.ravel() == 1) & (error.ravel() < MAX_WINDOW_ERROR)
    if tracked.sum() < max(MIN_TRACKS, len(corners) / 3):
        return None
    old, new = (
        _distances(glimpse.points(np.asarray(pixels, np.float32).reshape(-1, 2)[tracked]))
        for glimpse, pixels in ((before, corners), (after, moved))
    )
    ratios = np.sort(np.log(new / old))
    quarter = len(ratios) // 4
    if ratios[-quarter] - ratios[quarter] > 2 * MAX_SPREAD:
        return None
    return float(ratios[quarter:-quarter].mean())


def _distances(points: NDArray[np.float32]) -> NDArray[np.float32]:
    first, second = np.triu_indices(len(points), 1)
    return np.asarray(np.linalg.norm(points[first] - points[second], axis=1) + 1e-6)
