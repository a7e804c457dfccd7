"""The colour of the surface at each hit."""

import cv2
import numpy as np

from .materials import TILE_PX
from .scene import Hits, Scene, dot
from .shapes import Floats

MIP_BLURS_PX = 0.3, 1, 2.2, 5, 11  # For a pixel that covers 1, 2, 4, 8 and 16 texels
# For a face that looks along a part's x, y or z: the part's axes along the texture's columns, rows
TEXTURE_AXES = np.array([[[0, 1, 0], [0, 0, -1]], [[1, 0, 0], [0, 0, -1]], [[1, 0, 0], [0, 1, 0]]])


class Texturing:
    """Projects each part's texture on to it from the six sides of its box."""

    def __init__(self, scene: Scene) -> None:
        parts, of = scene.room.parts, scene.triangle_parts
        textures = {id(part.material.texture): part.material.texture for part in parts}
        mips = [cv2.GaussianBlur(t, (0, 0), px) for t in textures.values() for px in MIP_BLURS_PX]
        self._texels = np.array(mips).reshape(-1, 3)
        numbers = np.array([list(textures).index(id(part.material.texture)) for part in parts])
        # From here on there is one row a triangle.
        self._first_mip = len(MIP_BLURS_PX) * numbers[of]
        self._px_per_m = np.array([TILE_PX / p.material.span_m for p in parts], np.float32)[of]
        axes = np.array([part.axes for part in parts])[of]
        faces = np.abs(np.einsum("ti,tij->tj", scene.triangle_normals, axes)).argmax(1)
        slopes = TEXTURE_AXES[faces] @ axes.transpose(0, 2, 1) * self._px_per_m[:, None, None]
        centres_m = np.array([part.centre_m for part in parts])[of]
        offsets = TILE_PX / 2 - dot(slopes, centres_m[:, None])
        self._slopes, self._offsets = slopes.astype(np.float32), offsets.astype(np.float32)

    def albedo(self, hits: Hits, footprint_m: Floats | float) -> Floats:
        """(..., 3), blurred to the width that a pixel covers on the surface."""
        at = hits.triangles
        xy = dot(self._slopes.take(at, axis=0), hits.points_m[..., None, :])
        xy = np.floor(xy + self._offsets.take(at, axis=0)).astype(np.int32)
        xy = np.minimum(np.abs((xy + TILE_PX) % (2 * TILE_PX) - TILE_PX), TILE_PX - 1)
        level = np.log2(footprint_m * self._px_per_m.take(at) + 1e-6).round()
        mip = self._first_mip.take(at) + level.clip(0, len(MIP_BLURS_PX) - 1).astype(np.int32)
        return self._texels.take((mip * TILE_PX + xy[..., 1]) * TILE_PX + xy[..., 0], axis=0)
