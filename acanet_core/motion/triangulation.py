"""Sparse depth from tracked corners and the poses of the robot's odometry."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose
from acanet_core.motion.adjustment import Array, Window, adjust
from acanet_core.motion.corners import Pixels, follow, new_corners, seen_motion
from acanet_core.result import DepthResult

CORNERS, MIN_TRACKS = 160, 12
KEYFRAMES = 5  # Before the newest
KEYFRAME_TRAVEL = 0.03  # As a share of the median depth
KEYFRAME_TRACKS = 0.7  # The share of the last keyframe's tracks that may be left
MAX_ERROR_PX, MAX_SD, SYSTEMATIC_SD = 1.5, 0.15, 0.03
MAX_SLIP, SLIP_NOISE_M, SLIPS_BRIDGED = 0.15, 0.005, 8
# ln of the odometry's metres over the network's. Past the second, the wheels have likelier slipped.
SCALES = (-1.1, 0.6)


@dataclass(frozen=True, eq=False)
class Tracks:
    pixels: Pixels  # In the latest frame
    seen: Array  # (N, K, 2): x / z and y / z in each keyframe, or NaN
    depth_m: Array  # (N,) in the newest keyframe
    sd: Array  # (N,) of ln(depth); infinite until it is triangulated

    def __len__(self) -> int:
        return len(self.sd)

    def __getitem__(self, chosen: Any) -> "Tracks":
        return Tracks(*(values[chosen] for values in vars(self).values()))

    def __add__(self, other: "Tracks") -> "Tracks":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Tracks(*map(np.concatenate, pairs))

    def points(self, step: Pose | None = None) -> Array:
        """(N, 3) in the newest keyframe, or in the frame that is `step` from it."""
        points = np.column_stack([self.seen[:, -1], np.ones(len(self))]) * self.depth_m[:, None]
        return points if step is None else np.asarray(points @ step[:3, :3].T + step[:3, 3])


class Triangulation:
    """Keyframes are solved as they come. Between them, odometry carries the points."""

    def __init__(self) -> None:
        self._camera = Camera.centred(1, 1, 1.0)

    def __call__(self, result: DepthResult, world_from_camera: Pose) -> tuple[Array, Array]:
        """(N, 3) points in this frame, and the standard deviation of each one's ln(depth)."""
        grey = np.asarray(cv2.cvtColor(result.view_rgb, cv2.COLOR_RGB2GRAY), np.uint8)
        if (camera := result.camera.resized(*grey.shape[::-1])) != self._camera:
            self._camera, self._keyframe, self._keyframe_tracks = camera, world_from_camera, 0
            self._start(result, np.zeros((0, 2), np.float32))
            self._grey = grey
        step = np.asarray(np.linalg.inv(world_from_camera) @ self._keyframe, np.float64)
        self._follow(grey, step)
        if self._is_keyframe(step):
            self._solve(result, step)
            self._add_corners(result, grey)
            self._keyframe, step = world_from_camera, np.eye(4)
        return self._known_points(step)

    def _start(self, result: DepthResult, pixels: Pixels) -> None:
        """A window whose only keyframe is this frame."""
        self._odometry = self._solved = np.eye(4)[None]  # Each keyframe from the newest
        self._tracks, self._slips = self._new_tracks(result, pixels), 0

    def _follow(self, grey: NDArray[np.uint8], step: Pose) -> None:
        projected = self._tracks.points(step) @ self._camera.matrix.T
        expected = (projected[:, :2] / np.maximum(projected[:, 2:], 0.05)).clip(-1e4, 1e4)
        pixels, found = follow(self._grey, grey, self._tracks.pixels, expected.astype(np.float32))
        self._tracks, self._grey = replace(self._tracks, pixels=pixels)[found], grey

    def _is_keyframe(self, step: Pose) -> bool:
        if len(self._tracks) < max(MIN_TRACKS, KEYFRAME_TRACKS * self._keyframe_tracks):
            return True
        return bool(np.linalg.norm(step[:3, 3]) > KEYFRAME_TRAVEL * np.median(self._tracks.depth_m))

    def _solve(self, result: DepthResult, step: Pose) -> None:
        tracks, known = self._tracks, self._tracks[self._tracks.sd < MAX_SD]
        shown = seen_motion(known.points(), known.pixels, self._camera, step)
        if shown is not None and _has_slipped(step, shown):
            step, self._slips = shown, self._slips + 1
        else:
            self._slips = 0
        if len(tracks) < MIN_TRACKS or self._slips > SLIPS_BRIDGED:
            return self._start(result, tracks.pixels)
        rays, estimated_m = self._rays(tracks.pixels), self._estimated_m(result, tracks.pixels)
        back = np.linalg.inv(step)
        window = Window(rays, tracks.seen, estimated_m, self._odometry @ back, self._camera.fx)
        carried_m = np.maximum(tracks.points(step)[:, 2], 0.3 * estimated_m)
        solution = adjust(window, self._solved @ back, carried_m)
        if not SCALES[0] < solution.scale < SCALES[1]:
            return self._start(result, tracks.pixels)
        seen = np.concatenate([tracks.seen, rays[:, None, :2]], 1)[:, -KEYFRAMES:]
        tracks = Tracks(tracks.pixels, seen, solution.depth_m, solution.sd)
        self._tracks = tracks[solution.error_px < MAX_ERROR_PX]
        self._odometry, self._solved = (
            np.concatenate([poses, np.eye(4)[None]])[-KEYFRAMES:]
            for poses in (window.odometry, solution.poses)
        )

    def _add_corners(self, result: DepthResult, grey: NDArray[np.uint8]) -> None:
        pixels = new_corners(grey, self._tracks.pixels, CORNERS, result.coarse_mask)
        self._tracks += self._new_tracks(result, pixels)
        self._keyframe_tracks = len(self._tracks)

    def _known_points(self, step: Pose) -> tuple[Array, Array]:
        tracks = self._tracks[(self._tracks.sd < MAX_SD) & (self._tracks.points(step)[:, 2] > 0)]
        z_m = tracks.points(step)[:, 2]
        sd = np.hypot(tracks.sd * tracks.depth_m / z_m, SYSTEMATIC_SD)
        return self._rays(tracks.pixels) * z_m[:, None], sd

    def _new_tracks(self, result: DepthResult, pixels: Pixels) -> Tracks:
        seen = np.full((len(pixels), len(self._solved), 2), np.nan)
        seen[:, -1] = self._rays(pixels)[:, :2]
        return Tracks(pixels, seen, self._estimated_m(result, pixels), np.full(len(pixels), np.inf))

    def _rays(self, pixels: Pixels) -> Array:
        homogeneous = np.column_stack([pixels, np.ones(len(pixels))])
        return np.asarray(homogeneous @ np.linalg.inv(self._camera.matrix).T)

    def _estimated_m(self, result: DepthResult, pixels: Pixels) -> Array:
        scale = np.divide(result.depth.shape[::-1], (self._camera.width, self._camera.height))
        columns, rows = ((pixels + 0.5) * scale).astype(int).T
        return result.depth[rows, columns].astype(np.float64)


def _has_slipped(given: Pose, shown: Pose) -> bool:
    """Whether the odometry's step is of another length than the known points show."""
    given_m, shown_m = np.linalg.norm([given[:3, 3], shown[:3, 3]], axis=1)
    return bool(abs(given_m - shown_m) > MAX_SLIP * given_m + SLIP_NOISE_M)
