"""The convex solids that everything is built of."""

from enum import Enum, auto
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.optional import MAP_EXTRA, require

Floats = NDArray[Any]

CYLINDER_SIDES, BALL_RINGS = 28, 16
CUSHION_EXPONENT = 0.35  # 1 is a ball, and 0 a box.


class Shape(Enum):
    BOX = auto()
    CYLINDER = auto()  # Along z
    BALL = auto()
    CUSHION = auto()


def open3d() -> Any:
    return require("open3d", "rendering rooms", MAP_EXTRA)


@cache
def unit_mesh(shape: Shape) -> tuple[Floats, NDArray[np.int32]]:
    """Vertices (N, 3), which span -0.5 to 0.5 on each axis, and triangles (M, 3)."""
    meshes = open3d().geometry.TriangleMesh
    if shape is Shape.BOX:
        mesh = meshes.create_box().translate((-0.5, -0.5, -0.5))
    elif shape is Shape.CYLINDER:
        mesh = meshes.create_cylinder(0.5, 1, CYLINDER_SIDES, 1)
    else:
        mesh = meshes.create_sphere(0.5, BALL_RINGS)
    vertices = np.array(mesh.vertices)
    if shape is Shape.CUSHION:
        vertices = 0.5 * np.sign(vertices) * np.abs(2 * vertices) ** CUSHION_EXPONENT
    return vertices, np.array(mesh.triangles)


def rotation(x_rad: float = 0, y_rad: float = 0, z_rad: float = 0) -> Floats:
    """(3, 3): about the fixed x axis, then y, then z."""
    x, y, z = (cv2.Rodrigues(each)[0] for each in np.diag([x_rad, y_rad, z_rad]).astype(float))
    return z @ y @ x
