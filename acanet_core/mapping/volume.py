"""A truncated signed distance field, on Open3D's voxel blocks."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose
from acanet_core.io.ply import PRECISE_VERTEX, write_ply
from acanet_core.optional import MAP_EXTRA, require
from acanet_core.outputs.cloud import coloured_points
from acanet_core.settings import Fusion

log = logging.getLogger(__name__)

BLOCK_VOXELS = 8
BLOCK_BYTES = BLOCK_VOXELS**3 * 5 * 4  # Distance, weight and three colours, in float32
FIRST_BLOCKS = 2048
TRUNCATION_VOXELS = 4.0
MAX_PIXELS = 320 * 240  # More would put many pixels in each voxel, for nothing.


class Mesh(NamedTuple):
    vertices: NDArray[np.float64]  # (V, 3), in the world
    colours: NDArray[np.uint8]  # (V, 3), RGB
    triangles: NDArray[np.int32]  # (T, 3)


class Volume:
    """At `max_map_mb` the map is `full`: known space is still refined, but none is added."""

    def __init__(self, settings: Fusion = Fusion()) -> None:
        self._o3d = o3d = require("open3d", "mapping", MAP_EXTRA)
        o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
        self.settings = settings
        self.frames = 0
        self.full = False
        # Open3D computes in float32, so the grid starts at the first camera, not at UTM's origin.
        self._origin_m = np.zeros(3)
        self._most_blocks = settings.max_map_mb * 2**20 // BLOCK_BYTES
        self._grid = o3d.t.geometry.VoxelBlockGrid(
            ("tsdf", "weight", "color"),
            (o3d.core.float32,) * 3,
            (1, 1, 3),
            settings.voxel_size,
            BLOCK_VOXELS,
            min(FIRST_BLOCKS, self._most_blocks),
        )

    @property
    def megabytes(self) -> float:
        return float(self._grid.hashmap().size() * BLOCK_BYTES / 2**20)

    def add(
        self,
        depth_m: NDArray[np.float32],
        rgb: NDArray[np.uint8],
        camera: Camera,
        world_from_camera: Pose,
    ) -> None:
        """Fuse one frame. Pixels whose depth is not a positive number are left out.

        The pose is of the frame that the images name; `camera.offset_m` is added here.
        """
        o3d, range_m = self._o3d, self.settings.fusion_range
        shrink = max(1.0, (depth_m.size / MAX_PIXELS) ** 0.5)
        size = round(camera.width / shrink), round(camera.height / shrink)
        small_m = cv2.resize(depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT)
        small_m = np.where((small_m > 0) & (small_m < range_m), small_m, np.float32(0))
        if not small_m[: size[1] // 4 * 4 : 4, : size[0] // 4 * 4 : 4].any():
            return  # Open3D looks at these pixels alone for blocks, and raises if there are none.
        colour = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
        depth, colour = (o3d.t.geometry.Image(o3d.core.Tensor(each)) for each in (small_m, colour))
        if not self.frames:
            self._origin_m = world_from_camera[:3, 3].copy()
        grid_from_camera = np.array(world_from_camera, np.float64)
        grid_from_camera[:3, 3] -= self._origin_m
        view = (
            o3d.core.Tensor(camera.resized(*size).matrix),
            o3d.core.Tensor(np.linalg.inv(grid_from_camera @ camera.frame_from_camera)),
            1.0,
            range_m,
            TRUNCATION_VOXELS,
        )
        blocks = self._within_cap(self._grid.compute_unique_block_coordinates(depth, *view))
        if len(blocks):
            self._grid.integrate(blocks, depth, colour, *view)
        self.frames += 1

    def _within_cap(self, blocks: Any) -> Any:
        table = self._grid.hashmap()
        known = table.find(blocks)[1].numpy()
        room = self._most_blocks - table.size()
        if (~known).sum() > room and not self.full:
            self.full = True
            log.warning("the map has reached max_map_mb, so it takes in no new space")
        return self._o3d.core.Tensor(blocks.numpy()[known | (np.cumsum(~known) <= room)])

    def mesh(self) -> Mesh:
        if not self._grid.hashmap().size():
            return Mesh(*(np.zeros((0, 3), kind) for kind in (np.float64, np.uint8, np.int32)))
        mesh = self._grid.extract_triangle_mesh(self.settings.min_views - 0.5)
        colours = np.asarray(mesh.vertex.colors.numpy().clip(0, 1) * 255 + 0.5, np.uint8)
        vertices = mesh.vertex.positions.numpy() + self._origin_m
        return Mesh(vertices, colours, mesh.triangle.indices.numpy())

    def save(self, path: Path) -> Mesh:
        mesh = self.mesh()
        if not len(mesh.triangles):
            raise AcanetError(
                f"the map is empty: in {self.frames} frames, no surface within "
                f"{self.settings.fusion_range:g} m was seen {self.settings.min_views} times"
            )
        vertices = coloured_points(mesh.vertices, mesh.colours, PRECISE_VERTEX)
        write_ply(path, vertices, mesh.triangles)
        return mesh
