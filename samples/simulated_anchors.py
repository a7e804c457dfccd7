"""Anchors drawn from true depth, with a sensor's noise and gross outliers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acanet_core.datasets.frames import Frame

NOISE = 0.02
OUTLIER_SHARE = 0.1
OUTLIER_RANGE_M = (0.3, 10.0)
POINTS = 200
BEAM_STEP_DEG = 0.5
LIDAR_BELOW_M = 0.1


class Anchors(NamedTuple):
    xyz: NDArray[np.float32]
    pixels: tuple[NDArray[np.intp], NDArray[np.intp]]  # Rows and columns, which are not scored


def scattered(frame: Frame, rng: np.random.Generator, outliers: float = OUTLIER_SHARE) -> Anchors:
    known = np.flatnonzero(frame.depth_m > 0)
    chosen = rng.choice(known, min(POINTS, len(known)), replace=False)
    rows, columns = np.divmod(chosen, frame.camera.width)
    return _measured(frame, rows, columns, rng, outliers)


def all_wrong(frame: Frame, rng: np.random.Generator) -> Anchors:
    return scattered(frame, rng, outliers=1.0)


def planar_scan(frame: Frame, rng: np.random.Generator) -> Anchors:
    """Where a plane a little below the lens, parallel to its axis, meets the scene."""
    camera = frame.camera
    x, y = camera.slopes()
    angles = np.arange(np.arctan(x[0, 0]), np.arctan(x[0, -1]), np.radians(BEAM_STEP_DEG))
    columns = np.rint(np.tan(angles) * camera.fx + camera.cx).astype(np.intp)
    off_plane_m = np.abs(y * frame.depth_m[:, columns] - LIDAR_BELOW_M)
    hit = off_plane_m.min(0) < 0.02
    return _measured(frame, off_plane_m.argmin(0)[hit], columns[hit], rng, OUTLIER_SHARE)


def _measured(
    frame: Frame,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    rng: np.random.Generator,
    outliers: float,
) -> Anchors:
    z = frame.depth_m[rows, columns] * (1 + NOISE * rng.standard_normal(len(rows)))
    z = np.where(rng.random(len(z)) < outliers, rng.uniform(*OUTLIER_RANGE_M, len(z)), z)
    x, y = frame.camera.slopes()
    xyz = np.stack([x[0, columns] * z, y[rows, 0] * z, z], 1).astype(np.float32)
    return Anchors(xyz, (rows, columns))
