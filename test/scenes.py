"""Boxes on a floor, whose depth is exact. The world's axes are a level camera's: y is down."""

import cv2
import numpy as np

from acanet_core.geometry.floor import FloorPlane
from images import CAMERA, texture

HEIGHT_M = 0.4
PLANE = (0, -1, 0, HEIGHT_M)
FLOOR = ((-9, HEIGHT_M, -9), (9, 9, 9))
WALLS = [((-9, -9, 3.5), (9, 9, 9)), ((-9, -9, -9), (-1.6, 9, 9)), ((1.6, -9, -9), (9, 9, 9))]
PATTERN = texture(600, 600)


def box(left_m, right_m, near_m, far_m, top_m, bottom_m=0.0):
    return (left_m, HEIGHT_M - top_m, near_m), (right_m, HEIGHT_M - bottom_m, far_m)


def pose(x_m=0.0, z_m=0.0, yaw_rad=0.0):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(np.array([0, yaw_rad, 0.0]))[0], (x_m, 0, z_m)
    return matrix


def view(boxes=(FLOOR, *WALLS), world_from_camera=None):
    """The image, its depth, and which box each pixel shows."""
    turn, origin = np.hsplit((pose() if world_from_camera is None else world_from_camera)[:3], [3])
    rays = np.dstack(np.broadcast_arrays(*CAMERA.slopes(), 1.0)) @ turn.T + 1e-9
    depths_m = []
    for corners in boxes:
        low, high = ((np.array(corner) - origin.T) / rays for corner in corners)
        enters, leaves = np.minimum(low, high).max(2), np.maximum(low, high).min(2)
        depths_m.append(np.where((enters < leaves) & (enters > 0), enters, 9.0))
    depth_m = np.min(depths_m, 0)
    x, y, z = np.moveaxis(origin.T + rays * depth_m[..., None], 2, 0)
    where = (np.dstack([x + 0.7 * z, y + 0.6 * z]) * 130).astype(np.float32)
    rgb = cv2.remap(PATTERN, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return rgb, depth_m, np.argmin(depths_m, 0)


def floor_of(result):
    """The plane through the bottom of a depth image, so that a test suits any weights."""
    depth_m, (x, y) = result.depth, result.camera.slopes()
    points = np.dstack([x * depth_m, y * depth_m, depth_m])[-len(depth_m) // 10 :].reshape(-1, 3)
    plane = np.linalg.lstsq(points, -np.ones(len(points)), rcond=None)[0]
    return FloorPlane.of(np.append(plane, 1) / np.linalg.norm(plane))


def inner(pixels):
    return cv2.erode(pixels.astype(np.uint8), np.ones((17, 17))) > 0
