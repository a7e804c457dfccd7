"""What a robot can hit, seen from above."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.rooms.builder import Part
from training.rooms.room import Room
from training.rooms.shapes import Floats


@dataclass(frozen=True, eq=False)
class Footprints:
    outlines_m: list[Floats]  # Convex polygons, (N, 2) each

    @classmethod
    def between(cls, room: Room, low_m: float, high_m: float) -> "Footprints":
        """Of all that the room has between two heights. Exact, because every part is convex."""
        slices = (_corners_between(part, low_m, high_m) for part in room.parts)
        return cls([cv2.convexHull(xy.astype(np.float32))[:, 0] for xy in slices if len(xy)])

    def distance_m(self, xy_m: Floats) -> float:
        """To the nearest outline, and negative inside one."""
        point = float(xy_m[0]), float(xy_m[1])
        return -max(cv2.pointPolygonTest(outline, point, True) for outline in self.outlines_m)


def _corners_between(part: Part, low_m: float, high_m: float) -> Floats:
    """(N, 2): the part's vertices between the heights, and where its edges cross them."""
    starts = part.vertices_m[part.triangles]
    starts, ends = starts.reshape(-1, 3), np.roll(starts, 1, axis=1).reshape(-1, 3)
    corners = [starts[(starts[:, 2] >= low_m) & (starts[:, 2] <= high_m)]]
    for z_m in low_m, high_m:
        crossing = (starts[:, 2] < z_m) & (ends[:, 2] > z_m)
        a, b = starts[crossing], ends[crossing]
        corners.append(a + (b - a) * (z_m - a[:, 2:]) / (b - a)[:, 2:])
    return np.vstack(corners)[:, :2]
