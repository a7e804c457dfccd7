import cv2
import numpy as np
import pytest

from acanet_core.datasets.frames import Frame
from images import CAMERA, texture
from training.augment import approach, reproject, widen

WALL = Frame(texture(), np.full((240, 320), 2, np.float32), CAMERA)


def test_turning_slants_the_wall():
    turned = reproject(WALL, CAMERA, cv2.Rodrigues(np.array([0, 0.2, 0]))[0])
    assert turned.depth_m[120, 159:161].mean() == pytest.approx(2 / np.cos(0.2), rel=1e-3)
    assert (turned.depth_m[:, 0] == 0).all()


def test_halving_the_distance_doubles_the_picture():
    nearer = approach(WALL, CAMERA, np.eye(3), [0, 0, 1])
    np.testing.assert_allclose(nearer.depth_m, 1, rtol=0.01)
    assert (
        np.abs(nearer.rgb - cv2.resize(WALL.rgb[60:180, 80:240], (320, 240)).astype(int)).mean() < 3
    )


def test_a_lowered_camera_sees_the_floor_nearer():
    below = np.broadcast_to(CAMERA.slopes()[1], (240, 320))
    room = Frame(texture(), 1 / np.maximum(below, 1 / 8), CAMERA)  # 1 m up, and 8 m from a wall
    lowered = approach(room, CAMERA, np.eye(3), [0, 0.7, 2])
    np.testing.assert_allclose(lowered.depth_m[180:] * below[180:], 0.3, rtol=0.02)


def test_a_wider_lens_keeps_the_walls_width():
    wider = widen(WALL, 2)
    assert (wider.depth_m[0, 0], wider.camera.fx) == (1, 130)
