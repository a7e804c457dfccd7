"""A recording's TF tree, for reading bags where there is no ROS."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from acanet_core.errors import AcanetError
from acanet_core.geometry.frame_axes import ancestry
from acanet_core.geometry.poses import Pose, Trajectory, is_pose, pose_matrix, transform_values
from acanet_core.io.messages import seconds

SAME_POSE = 0.05  # Metres, and about radians
MAX_STRAY_SHARE = 0.05


class Link:
    """One child's poses in its parent, as rows of stamp tx ty tz qx qy qz qw, in recorded order."""

    def __init__(self) -> None:
        self.rows: list[list[float]] = []
        self.static = False

    @cached_property
    def trajectory(self) -> Trajectory:
        return Trajectory(self.rows[-1:] if self.static else self.rows)

    @cached_property
    def moves(self) -> bool:
        return not self.static and any(row[1:] != self.rows[0][1:] for row in self.rows)

    @cached_property
    def ambiguous(self) -> bool:
        """Whether a stamp has two poses. Messages that are merely out of order agree."""
        if not self.moves:
            return False
        table = np.array(self.rows)
        stamps_s = table[:, 0]
        if stamps_s.min() == stamps_s.max():
            return True
        late = stamps_s < np.maximum.accumulate(stamps_s)
        in_order, differs = Trajectory(table[~late]), np.zeros(len(table), bool)
        for index in np.flatnonzero(late):
            if (pose := in_order.at(stamps_s[index])) is not None:
                own = pose_matrix(table[index, 1:4], table[index, 4:])
                differs[index] = np.abs(pose - own).max() > SAME_POSE
        return bool((differs[1:] & differs[:-1]).any() or differs.mean() > MAX_STRAY_SHARE)

    def at(self, stamp_s: float, nearest: bool) -> Pose | None:
        trajectory = self.trajectory
        return trajectory.nearest(stamp_s) if self.static or nearest else trajectory.at(stamp_s)


class FrameTree:
    def __init__(self, transforms: Iterable[tuple[Any, bool]]) -> None:
        """From TransformStamped messages, each with whether it is static."""
        self.parents: dict[str, str] = {}
        self.left_out: dict[str, int] = defaultdict(int)  # By child, transforms that are no pose
        links: dict[tuple[str, str, bool], Link] = defaultdict(Link)
        self._links: dict[str, Link] = {}
        for stamped, static in transforms:
            parent, child = stamped.header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
            link, values = links[parent, child, static], transform_values(stamped.transform)
            link.static = static
            if is_pose(values):
                link.rows.append([seconds(stamped.header.stamp), *values])
            else:
                self.left_out[child] += 1
            if link.rows or child not in self._links:
                self.parents[child], self._links[child] = parent, link

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent and so on to the root."""
        frames = ancestry(frame, self.parents)
        if frames[0] not in (known := {*self.parents, *self.parents.values()}):
            listed = ", ".join(sorted(known)) or "none"
            raise AcanetError(f"TF has no frame {frame!r}; its frames: {listed}")
        if parent := self.parents.get(frames[-1]):
            raise AcanetError(f"TF has a loop through {parent}")
        return frames

    def between(self, target: str, source: str) -> dict[str, Link]:
        """The links that join two frames, by their children."""
        return {child: self._links[child] for side in self._sides(target, source) for child in side}

    def lookup(
        self, target: str, source: str, stamp_s: float, nearest: bool = False
    ) -> Pose | None:
        """Target from source; None where a pose on the way is not known at that time.

        With `nearest`, each link gives its pose that is nearest in time, however far that is.
        """
        poses = [np.eye(4), np.eye(4)]
        for side, children in enumerate(self._sides(target, source)):
            for child in children:
                if (link := self._links[child].at(stamp_s, nearest)) is None:
                    return None
                poses[side] = link @ poses[side]
        return np.asarray(np.linalg.inv(poses[0]) @ poses[1], np.float64)

    def _sides(self, target: str, source: str) -> list[list[str]]:
        """From each of the two frames, up to but not including the ancestor that they share."""
        lineages = self.lineage(target), self.lineage(source)
        if not (shared := {*lineages[0]} & {*lineages[1]}):
            raise AcanetError(f"TF does not connect {source} to {target}")
        return [lineage[: -len(shared)] for lineage in lineages]
