"""Objects that sparse depth finds much nearer than the network has them."""

import cv2
import numpy as np

from acanet_core.geometry.distances import distances
from acanet_core.refine.anchors import Anchors, pixel_positions
from acanet_core.refine.rule import Floats, ramp
from acanet_core.refine.surfaces import Surfaces
from acanet_core.result import DepthResult

# Distances through `Surfaces` at which an object ends, and at which it is still whole
UPWARDS, DOWNWARDS = (0.45, 0.35), (0.12, 0.08)
TEXTURE_STEP, SENSOR_NOISE = 0.008, 2.0  # In ln(depth), and in grey levels
MISSED, MISSED_SDS = 0.2, 3.0  # How much nearer than its pixel a point on a thin object is
MARGIN = 0.02  # Beside and below the outermost anchors, in `Anchors.xy`


def near_objects(result: DepthResult, near: Anchors, others: Anchors) -> tuple[Floats, Floats]:
    """Each pixel's share in an object that `near` lies on, and the ln(depth) that it has there.

    An object is as wide as its anchors, and rises from them up to a step in depth. Downwards it
    meets the floor with no step, so a slight slope or an edge in the image ends it too.
    """
    log_depth = np.log(result.coarse[0])
    shape, surfaces = log_depth.shape, Surfaces(log_depth)
    xy, to_near = pixel_positions(shape, result.camera), surfaces.distance_from(near.cells)
    over_edges = Surfaces(log_depth, *_colours(result, near)).distance_from(near.cells)
    spacing = np.median(np.sort(distances(near.xy, near.xy), 1)[:, min(2, len(near) - 1)])
    in_column = np.abs(xy[: shape[1], :1] - near.xy[:, 0]) < max(MARGIN, spacing)
    above = xy[:, 1].reshape(shape) < np.where(in_column, near.xy[:, 1] + MARGIN, 0).max(1)
    share = np.where(above, ramp(to_near, *UPWARDS), ramp(over_edges, *DOWNWARDS)) * in_column.any(
        1
    )
    share *= ramp(surfaces.distance_from(others.cells) - to_near, -0.02, 0.0)
    places = np.column_stack([xy, log_depth.ravel()])
    closest = distances(places, near.places).argmin(1)
    return share, near.measured[closest].reshape(shape)


def thin_objects(corners: Anchors, log_depth: Floats) -> Floats:
    """The ln(depth) around triangulated points that a smooth correction has left far too far.

    The network gives a chair's leg the depth of the wall behind it. Elsewhere this is infinite.
    """
    off = corners.measured - log_depth.flat[corners.cells]
    missed = corners[off < -np.maximum(MISSED, MISSED_SDS * corners.sd)]
    backed, nearest = missed[missed.backers() > 0], np.full_like(log_depth, np.inf)
    nearest.flat[backed.cells] = backed.measured
    return np.asarray(cv2.erode(nearest, np.ones((3, 3))), np.float32)


def _colours(result: DepthResult, near: Anchors) -> Floats:
    """(3, h, w), scaled so that the object's own texture counts for nothing."""
    size = result.coarse.shape[:0:-1]
    rgb = np.asarray(cv2.resize(result.view_rgb, size, interpolation=cv2.INTER_AREA), np.float32)
    contrast = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(2)
    texture = np.median(contrast.flat[near.cells]) + SENSOR_NOISE
    return np.moveaxis(rgb, 2, 0) * np.float32(TEXTURE_STEP / texture)
