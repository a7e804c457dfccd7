"""Rigid transforms as 4x4 matrices, and poses over time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.errors import AcanetError

Pose = NDArray[np.float64]

MAX_GAP_S = 1.0  # Poses farther apart than this are not interpolated.
EDGE_S = 0.02  # A pose this near in time is used as it is.


def pose_matrix(translation: ArrayLike, quaternion_xyzw: ArrayLike) -> Pose:
    quaternion = np.asarray(quaternion_xyzw, np.float64)
    if not abs(np.linalg.norm(quaternion) - 1) < 0.1:
        raise AcanetError(f"the quaternion {quaternion} is not of unit length")
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose = np.eye(4)
    pose[:3, :3] += 2 * w * cross + 2 * cross @ cross
    pose[:3, 3] = translation
    return pose


def transform_values(transform: Any) -> list[float]:
    """A geometry_msgs/Transform as tx ty tz qx qy qz qw."""
    t, q = transform.translation, transform.rotation
    return [t.x, t.y, t.z, q.x, q.y, q.z, q.w]


def moved(points: NDArray[np.float32], target_from_source: Pose) -> NDArray[np.float32]:
    pose = target_from_source.astype(np.float32)
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3], np.float32)


class Trajectory:
    def __init__(self, rows: ArrayLike) -> None:
        """Each row is: stamp tx ty tz qx qy qz qw."""
        table = np.asarray(rows, np.float64)
        table = table[np.isfinite(table).all(1)]
        table = table[table[:, 0].argsort()]
        self.stamps_s, self.values = table[:, 0], table[:, 1:]

    def at(self, stamp_s: float) -> Pose | None:
        """None where the pose is not known."""
        after = int(np.searchsorted(self.stamps_s, stamp_s))
        around = slice(max(after - 1, 0), after + 1)
        stamps_s, values = self.stamps_s[around], self.values[around]
        if len(stamps_s) == 2 and stamps_s[1] - stamps_s[0] <= MAX_GAP_S:
            share = (stamp_s - stamps_s[0]) / (stamps_s[1] - stamps_s[0])
            (t0, q0), (t1, q1) = ((row[:3], row[3:]) for row in values)
            # q and -q are one rotation; take the nearer, so as to turn the short way round.
            q = (1 - share) * q0 + share * np.copysign(1, q0 @ q1) * q1
            return pose_matrix((1 - share) * t0 + share * t1, q / (np.linalg.norm(q) or 1))
        for near_s, row in zip(stamps_s, values, strict=True):
            if abs(near_s - stamp_s) <= EDGE_S:
                return pose_matrix(row[:3], row[3:])
        return None
