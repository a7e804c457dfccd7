"""Binary PLY files of coloured clouds and meshes."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acanet_core.files import atomic_path

VERTEX = np.dtype([*((axis, "<f4") for axis in "xyz"), *((colour, "u1") for colour in "rgb")])
PRECISE_VERTEX = np.dtype([(name, "<f8" if name in "xyz" else "u1") for name in "xyzrgb"])
MAX_FLOAT_M = 1000.0  # Up to here float32 is good to 0.1 mm. At a UTM northing, it is to 0.5 m.
FACE = np.dtype([("corners", "u1"), ("vertices", "<i4", 3)])


def write_ply(path: Path, points: NDArray[Any], triangles: NDArray[np.int32] | None = None) -> None:
    """From records with x, y, z, r, g and b, and for a mesh, (T, 3) indices into them."""
    far = any((np.abs(points[axis]) > MAX_FLOAT_M).any() for axis in "xyz")
    elements = [points.ravel()[list("xyzrgb")].astype(PRECISE_VERTEX if far else VERTEX)]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {points.size}",
        *(f"property {'double' if far else 'float'} {axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in ("red", "green", "blue")),
    ]
    if triangles is not None:
        header += [f"element face {len(triangles)}", "property list uchar int vertex_indices"]
        faces = np.empty(len(triangles), FACE)
        faces["corners"], faces["vertices"] = 3, triangles
        elements.append(faces)
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode())
        file.writelines(each.tobytes() for each in elements)
