"""Bundle adjustment of a window of keyframes, with odometry and the network's depth as priors.

Every point is seen in the newest keyframe, so it has one unknown: its inverse depth there. For
given poses each of those is solved alone, which leaves SciPy a small problem of poses (variable
projection). The network's depth has a free scale, so that the metres are the odometry's.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

Array = NDArray[np.float64]

TRACK_SD_PX, OUTLIER_PX = 0.8, 1.0
DEPTH_SD, SCALE_SD = 0.35, 0.4  # Of the network: each point's, as a share, and the frame's, in ln
# Of odometry between keyframes: a share of the step, and a least value
TRAVEL_SD, TURN_SD = (0.01, 0.0005), (0.005, 0.0005)
OUTLIER_SDS = 3.0  # A step that the images put this far from its odometry counts for less.
MIN_BASELINE, TURN_BASELINE_M = 0.04, 0.25  # As a share of the depth, and for each radian
POINTS = 60  # That the poses are solved on
ROUNDS, EVALUATIONS = 2, 3

_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


class Window(NamedTuple):
    """N points in the newest keyframe, and K keyframes before it, oldest first."""

    rays: Array  # (N, 3), with z = 1
    seen: Array  # (N, K, 2): x / z and y / z in each keyframe, or NaN
    estimated_m: Array  # (N,) the network's depth
    odometry: Array  # (K, 4, 4): each keyframe from the newest
    focal_px: float


class Solution(NamedTuple):
    poses: Array  # (K, 4, 4): each keyframe from the newest
    depth_m: Array  # (N,)
    sd: Array  # (N,) of ln(depth), from the images alone
    error_px: Array  # (N,) the worst sighting's
    scale: float  # ln of the odometry's metres over the network's


def adjust(window: Window, poses: Array, depth_m: Array) -> Solution:
    """From a first guess at the poses and depths."""
    chosen = np.isnan(window.seen[..., 0]).sum(1).argsort(kind="stable")[:POINTS]
    longest = Window(
        window.rays[chosen], window.seen[chosen], window.estimated_m[chosen], *window[3:]
    )
    few, x = _Problem(longest, poses, 1 / depth_m[chosen]), np.zeros(6 * len(poses) + 1)
    x[-1] = np.median(np.log(depth_m / window.estimated_m))
    for _ in range(ROUNDS):
        few.reweigh(x)
        x = least_squares(
            few.residuals, x, few.jacobian, method="lm", x_scale="jac", max_nfev=EVALUATIONS
        ).x
    every = _Problem(window, poses, 1 / depth_m)
    every.reweigh(x)
    return every.solution(x)


class _Problem:
    """`x` is a turn and a move for each keyframe, then the network's scale."""

    def __init__(self, window: Window, poses: Array, inverse_depth: Array) -> None:
        self.window, self.start, self.inverse_depth = window, poses, inverse_depth
        self.sighted = ~np.isnan(window.seen[..., :1])
        self.seen = np.nan_to_num(window.seen)
        self.weight = self.sighted * window.focal_px / TRACK_SD_PX
        self.steps = _steps(window.odometry)
        sizes = np.linalg.norm(self.steps.reshape(-1, 2, 3), axis=2)
        self.step_sd = self.usual_sd = (
            sizes * [TURN_SD[0], TRAVEL_SD[0]] + [TURN_SD[1], TRAVEL_SD[1]]
        ).repeat(3, 1)
        self.x = np.zeros(0)

    def reweigh(self, x: Array) -> None:
        """Sightings that disagree with the rest, as on something that moves, count for less."""
        self._move_to(x)
        error_px = self._error_px()[..., None]
        usual_px = max(OUTLIER_PX, 2 * float(np.median(error_px[self.sighted])))
        self.weight = (
            self.sighted * self.window.focal_px / TRACK_SD_PX / np.hypot(1, error_px / usual_px)
        )
        off = np.linalg.norm(
            ((_steps(self.poses) - self.steps) / self.usual_sd).reshape(-1, 2, 3), axis=2
        )
        self.step_sd = self.usual_sd * np.hypot(1, off / OUTLIER_SDS).repeat(3, 1)
        self.x = np.zeros(0)

    def residuals(self, x: Array) -> Array:
        self._move_to(x)
        images = (self.weight * self.error).reshape(len(self.error), -1)
        network = (self.inverse_depth / self.prior - 1) / DEPTH_SD
        return np.hstack(
            [np.column_stack([images, network]).ravel(), self._strain().ravel(), x[-1] / SCALE_SD]
        )

    def jacobian(self, x: Array) -> Array:
        self._move_to(x)
        points, frames = self.seen.shape[:2]
        by_move = self.weight[..., None] * self.projection
        by_turn = -by_move @ _cross_matrices(self.turned)
        blocks = np.concatenate([by_turn, by_move * self.inverse_depth[:, None, None, None]], 3)
        rows = np.zeros((points, 2 * frames + 1, len(x)))
        for k in range(frames):
            rows[:, 2 * k : 2 * k + 2, 6 * k : 6 * k + 6] = blocks[:, k]
        rows[:, -1, -1] = self.inverse_depth / self.prior / DEPTH_SD
        # What a point's own depth can absorb is no evidence about the poses.
        own = np.column_stack(
            [(self.weight * self.by_depth).reshape(points, -1), 1 / (self.prior * DEPTH_SD)]
        )
        own /= np.linalg.norm(own, axis=1, keepdims=True)
        rows -= own[..., None] * (own[:, None] @ rows)
        priors = np.eye(len(x)) / SCALE_SD
        priors[:-1, :-1] = _steps_jacobian(self.poses) / self.step_sd.reshape(-1, 1)
        return np.vstack([rows.reshape(-1, len(x)), priors])

    def solution(self, x: Array) -> Solution:
        self._move_to(x)
        information = np.square(self.weight * self.by_depth).sum((1, 2))
        sd = 1 / (self.inverse_depth * np.sqrt(information) + 1e-9)
        # Over a short baseline, what looks like parallax is as likely an error of the lens, of a
        # rolling shutter or of the stamps, and those grow with the turn.
        turns = np.arccos(np.clip((np.trace(self.poses, 0, 1, 2) - 2) / 2, -1, 1))
        needed_m = np.maximum(
            MIN_BASELINE * self.window.estimated_m[:, None], TURN_BASELINE_M * turns
        )
        wide = np.linalg.norm(self.poses[:, :3, 3], axis=1) > needed_m
        sd[~(wide & self.sighted[..., 0]).any(1)] = np.inf
        return Solution(
            self.poses, 1 / self.inverse_depth, sd, self._error_px().max(1), float(x[-1])
        )

    def _move_to(self, x: Array) -> None:
        """Set the poses, and solve each point's depth for them."""
        if np.array_equal(x, self.x):
            return
        self.x, changes = x.copy(), x[:-1].reshape(-1, 6)
        self.poses = self.start.copy()
        turns = np.array([cv2.Rodrigues(turn)[0] for turn in changes[:, :3]])
        self.poses[:, :3, :3] = turns @ self.start[:, :3, :3]
        self.poses[:, :3, 3] += changes[:, 3:]
        self.turned = (self.window.rays @ self.poses[:, :3, :3].swapaxes(1, 2)).swapaxes(0, 1)
        self.prior = np.exp(-np.clip(x[-1], -3, 3)) / self.window.estimated_m
        certainty = (self.prior * DEPTH_SD) ** -2
        for _ in range(2):
            self._project()
            slope = self.weight * self.by_depth
            pull = (slope * self.weight * self.error).sum((1, 2)) + certainty * (
                self.inverse_depth - self.prior
            )
            step = pull / (np.square(slope).sum((1, 2)) + certainty)
            self.inverse_depth = np.clip(
                self.inverse_depth - step, 0.1 * self.prior, 10 * self.prior
            )
        self._project()

    def _project(self) -> None:
        moves = self.poses[:, :3, 3]
        points = self.turned + self.inverse_depth[:, None, None] * moves
        self.z = np.maximum(points[..., 2:], 0.05)
        self.xy = points[..., :2] / self.z
        self.error = self.xy - self.seen
        self.by_depth = (moves[:, :2] - self.xy * moves[:, 2:]) / self.z

    @property
    def projection(self) -> Array:
        """(N, K, 2, 3): how each sighting changes with its point."""
        flat = np.broadcast_to(np.eye(2), (*self.xy.shape, 2))
        return np.asarray(np.concatenate([flat, -self.xy[..., None]], 3) / self.z[..., None])

    def _error_px(self) -> Array:
        return np.asarray(np.linalg.norm(self.error * self.sighted, axis=2) * self.window.focal_px)

    def _strain(self) -> Array:
        return np.asarray((_steps(self.poses) - self.steps) / self.step_sd)


def _steps(poses: Array) -> Array:
    """(K, 6): the turn and the move to each keyframe from the next."""
    steps = poses @ np.linalg.inv(np.concatenate([poses[1:], np.eye(4)[None]]))
    return np.hstack([[cv2.Rodrigues(step[:3, :3])[0][:, 0] for step in steps], steps[:, :3, 3]])


def _steps_jacobian(poses: Array) -> Array:
    """Of `_steps`, for small turns."""
    jacobian = np.eye(6 * len(poses))
    for k in range(len(poses) - 1):
        turn = poses[k, :3, :3] @ poses[k + 1, :3, :3].T
        lever = _cross_matrices(turn @ poses[k + 1, :3, 3])
        block = jacobian[6 * k : 6 * k + 6, 6 * k : 6 * k + 12]
        block[:3, 6:9] = block[3:, 9:] = -turn
        block[3:, :3], block[3:, 6:9] = lever, -lever @ turn
    return jacobian


def _cross_matrices(vectors: Array) -> Array:
    """(..., 3, 3), whose products with another vector are the cross products."""
    return np.asarray((vectors @ _CROSS).reshape(*vectors.shape, 3))
