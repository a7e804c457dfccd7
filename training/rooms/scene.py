"""What rays meet in a room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose

from .lens import pixel_rays
from .room import Room
from .shapes import Floats, open3d

MAX_RANGE = 30
HEADINGS = 36
HEADING_STEP_RAD = math.tau / HEADINGS


@dataclass(frozen=True, eq=False)
class Hits:
    reach: Floats  # In lengths of each ray's direction
    points_m: Floats
    normals: Floats  # Turned to face the ray
    triangles: NDArray[np.intp]
    from_outside: NDArray[np.bool_]


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


class Scene:
    """Origins and directions are arrays of (..., 3) that broadcast together."""

    def __init__(self, room: Room) -> None:
        self.room = room
        corners_m = [part.vertices_m[part.triangles] for part in room.parts]
        self.triangle_parts = np.repeat(np.arange(len(corners_m)), [len(c) for c in corners_m])
        a, b, c = np.vstack(corners_m).transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        self.triangle_normals = normals.astype(np.float32)
        vertices = np.vstack(corners_m).reshape(-1, 3).astype(np.float32)
        self._caster = open3d().t.geometry.RaycastingScene(nthreads=1)
        self._caster.add_triangles(vertices, np.arange(a.size, dtype=np.uint32).reshape(-1, 3))

    def reach(self, origins_m: Floats, directions: Floats) -> Floats:
        hit = self._caster.cast_rays(_rays(origins_m, directions), nthreads=1)
        return np.minimum(hit["t_hit"].numpy(), MAX_RANGE)

    def cast(self, origins_m: Floats, directions: Floats) -> Hits:
        hit = self._caster.cast_rays(_rays(origins_m, directions), nthreads=1)
        reach = np.minimum(hit["t_hit"].numpy(), MAX_RANGE)
        last = len(self.triangle_parts) - 1  # Stands in where a ray slips through a seam
        triangles = np.minimum(hit["primitive_ids"].numpy(), last).astype(np.intp)
        normals = self.triangle_normals.take(triangles, axis=0)
        from_outside = dot(normals, directions) < 0
        normals[~from_outside] *= -1
        points_m = origins_m.astype(np.float32) + directions * reach[..., None]
        return Hits(reach, points_m, normals, triangles, from_outside)

    def sees(self, origins_m: Floats, targets_m: Floats) -> NDArray[np.bool_]:
        rays = _rays(origins_m, targets_m - origins_m)
        return ~np.asarray(self._caster.test_occlusions(rays, 0, 1, nthreads=1).numpy())

    def depth_m(self, camera: Camera, world_from_camera: Pose) -> NDArray[np.float32]:
        """(H, W), along z, at the centre of each pixel."""
        return self.reach(world_from_camera[:3, 3], pixel_rays(camera, world_from_camera))

    def clearance_m(self, xy_m: ArrayLike, heights_m: Sequence[float]) -> Floats:
        """To the nearest surface at any of these heights in each of `HEADINGS`; 0 from inside."""
        angles = np.arange(HEADINGS) * HEADING_STEP_RAD
        origins_m = np.array([[np.append(xy_m, height_m)] for height_m in heights_m])
        hits = self.cast(origins_m, np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))
        return hits.reach.min(0) * hits.from_outside.all()


def _rays(origins_m: Floats, directions: Floats) -> Any:
    shape = np.broadcast_shapes(origins_m.shape, directions.shape)
    rays = np.empty((*shape[:-1], 6), np.float32)
    rays[..., :3], rays[..., 3:] = origins_m, directions
    return open3d().core.Tensor.from_numpy(rays)
