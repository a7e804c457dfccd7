"""A recording's TF tree, for reading bags where there is no ROS."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from acanet_core.errors import AcanetError
from acanet_core.geometry.poses import Pose, Trajectory, transform_values
from acanet_core.io.messages import seconds


class FrameTree:
    def __init__(self, transforms: Iterable[tuple[Any, bool]]) -> None:
        """From TransformStamped messages, each with whether it is static."""
        rows: dict[str, list[list[float]]] = defaultdict(list)
        self._parents: dict[str, str] = {}
        self._static: set[str] = set()
        for stamped, static in transforms:
            child = stamped.child_frame_id.lstrip("/")
            self._parents[child] = stamped.header.frame_id.lstrip("/")
            values = transform_values(stamped.transform)
            if static:
                self._static.add(child)
                rows[child] = [[0.0, *values]]
            else:
                rows[child].append([seconds(stamped.header.stamp), *values])
        self._trajectories = {child: Trajectory(table) for child, table in rows.items()}

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent and so on to the root."""
        frames = [frame.lstrip("/")]
        if frames[0] not in (known := {*self._parents, *self._parents.values()}):
            listed = ", ".join(sorted(known)) or "none"
            raise AcanetError(f"TF has no frame {frame!r}; its frames: {listed}")
        while parent := self._parents.get(frames[-1]):
            if parent in frames:
                raise AcanetError(f"TF has a loop through {parent}")
            frames.append(parent)
        return frames

    def lookup(self, target: str, source: str, stamp_s: float) -> Pose | None:
        """Target from source; None where a pose on the way is not known at that time."""
        lineages = self.lineage(target), self.lineage(source)
        if not (shared := {*lineages[0]} & {*lineages[1]}):
            raise AcanetError(f"TF does not connect {source} to {target}")
        poses = [np.eye(4), np.eye(4)]
        for side, lineage in enumerate(lineages):
            for child in lineage[: -len(shared)]:
                link = self._trajectories[child].at(0.0 if child in self._static else stamp_s)
                if link is None:
                    return None
                poses[side] = link @ poses[side]
        return np.asarray(np.linalg.inv(poses[0]) @ poses[1], np.float64)
