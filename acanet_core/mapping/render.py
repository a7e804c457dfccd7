"""An image of a mesh, cast ray by ray, so that it needs no display and no OpenGL."""

import numpy as np
import open3d as o3d
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose
from acanet_core.mapping.volume import Mesh

VIEW = Camera.from_hfov(960, 720, 55)
TILT = np.radians(50)
BACKGROUND = 245


def render(mesh: Mesh, up: NDArray[np.float64], forward: NDArray[np.float64]) -> NDArray[np.uint8]:
    """(H, W, 3) RGB from above and behind, seen through the walls that face away."""
    vertices = (mesh.vertices - mesh.vertices.mean(0)).astype(np.float32)
    world_from_view = _overlook(vertices, up, forward)
    corners = vertices[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = ((world_from_view[:3, 3] - corners[:, 0]) * normals).sum(1) > 0
    triangles = mesh.triangles[facing]
    image = np.full((VIEW.height, VIEW.width, 3), BACKGROUND, np.uint8)
    if not len(triangles):
        return image
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(o3d.core.Tensor(vertices), o3d.core.Tensor(triangles.astype("u4")))
    matrices = map(o3d.core.Tensor, (VIEW.matrix, np.linalg.inv(world_from_view)))
    cast = scene.cast_rays(scene.create_rays_pinhole(*matrices, VIEW.width, VIEW.height))
    hit = np.isfinite(cast["t_hit"].numpy())
    u, v = cast["primitive_uvs"].numpy()[hit].T
    colours = mesh.colours[triangles[cast["primitive_ids"].numpy()[hit]]]
    shade = 0.7 + 0.3 * np.abs(cast["primitive_normals"].numpy()[hit] @ world_from_view[:3, 2])
    image[hit] = np.einsum("nc,nck->nk", np.stack([1 - u - v, u, v], 1) * shade[:, None], colours)
    return image


def _overlook(
    vertices: NDArray[np.float32], up: NDArray[np.float64], forward: NDArray[np.float64]
) -> Pose:
    right = np.cross(forward, up)
    right, up = right / np.linalg.norm(right), up / np.linalg.norm(up)
    look = np.cos(TILT) * np.cross(up, right) - np.sin(TILT) * up
    pose = np.eye(4)
    pose[:3, :3] = np.stack([right, np.cross(look, right), look], 1)
    seen = vertices @ pose[:3, :3]
    centre = np.quantile(seen, [0.002, 0.998], axis=0).mean(0)
    x, y, z = (seen - centre).T
    # How far back each vertex needs the eye to be, to come into the image.
    back = np.maximum(np.abs(x) * VIEW.fx / VIEW.cx, np.abs(y) * VIEW.fy / VIEW.cy) - z
    pose[:3, 3] = pose[:3, :3] @ centre - 1.05 * np.quantile(back, 0.998) * look
    return pose
