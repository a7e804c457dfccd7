from dataclasses import replace

import cv2
import numpy as np
import pytest

from acanet_core.outputs.cloud import cloud
from acanet_core.outputs.depth_images import metres, millimetres, sigma
from acanet_core.outputs.preview import preview_bgr
from acanet_core.outputs.writing import write_preview
from images import CAMERA, result_of, texture

X, Y = CAMERA.slopes()


def bands(*values):
    return np.repeat(values, 320 // len(values))


def test_a_wall_at_two_metres():
    rgb = texture()
    rgb[0, 0] = 255, 0, 0
    wall = result_of(2.0, rgb=rgb)
    assert (metres(wall) == 2).all() and (millimetres(wall) == 2000).all()
    assert cloud(wall).shape == (1, 320 * 240)
    corner = (-159.5 / 130, -119.5 / 130, 2, 0, 0, 255, 0)
    assert cloud(wall)[0, 0].tolist() == pytest.approx(corner)
    assert cloud(wall, stride=4, organized=True).shape == (60, 80)


def test_a_right_stereo_cameras_cloud_is_in_the_frame_that_its_images_name():
    left = cloud(result_of(2.0))
    right = cloud(result_of(2.0, camera=replace(CAMERA, offset_m=(0.12, 0, 0))))
    np.testing.assert_allclose(right["x"] - left["x"], 0.12, atol=1e-6)
    assert (right[list("yzrgb")] == left[list("yzrgb")]).all()


def test_what_was_not_measured_is_marked_as_rep_117_says():
    result = result_of(bands(0.4, 2, 2, 10), sigma=bands(0.1, 0.1, 0.9, 0.1))
    centres = np.s_[120, 40::80]
    np.testing.assert_equal(metres(result)[centres], [-np.inf, 2, np.nan, np.inf])
    assert millimetres(result)[centres].tolist() == [0, 2000, 0, 0]
    assert millimetres(result, dense=True)[centres].tolist() == [400, 2000, 2000, 10000]
    in_cloud = cloud(result, organized=True)["z"][centres]
    np.testing.assert_equal(in_cloud, np.float32([0.4, 2, np.nan, np.nan]))


def test_the_users_range_moves_both_limits():
    result = result_of(bands(1, 2, 2, 4), min_depth=1.5, max_depth=3.0)
    assert metres(result)[120, 40::80].tolist() == [-np.inf, 2, 2, np.inf]
    assert cloud(result, organized=True)["z"][120, 40] == 1.5


def test_no_curtain_hangs_between_an_object_and_the_wall():
    z = result_of(bands(1, 3)).points()[:, 2]
    assert ((z < 1.05) | (z > 2.85)).all()
    assert len(z) > 0.97 * 320 * 240


def test_a_thin_leg_survives():
    depth_m = np.full(320, 3.0)
    depth_m[160:164] = 1
    assert (result_of(depth_m).points()[:, 2] < 1.5).sum() >= 2 * 240


def test_a_floor_seen_from_low_down_survives():
    floor = result_of(np.minimum(0.2 / np.maximum(Y, 1e-3), 5))
    assert floor.reliable[140:].all()  # Out to 2.5 m, 85 degrees from face-on


def test_a_blank_picture_leaves_no_surface_anywhere():
    blank = result_of(2.0, rgb=np.zeros((240, 320, 3), np.uint8))
    assert np.isnan(metres(blank, dense=True)).all() and np.isnan(sigma(blank)).all()
    assert not millimetres(blank, dense=True).any() and not preview_bgr(blank).any()
    assert cloud(blank).size == 0


def test_the_preview_scale_is_fixed_with_red_for_near():
    near, far = (preview_bgr(result_of(bands(0.6, other)))[0] for other in (1, 7))
    assert (near[0] == far[0]).all()
    assert (far[0].argmax(), far[-1].argmax()) == (2, 0)


@pytest.mark.parametrize("brightness", [0, 1])
def test_a_preview_file_has_the_colours_of_the_topic(tmp_path, brightness):
    result = result_of(bands(0.3, 1, 3, 12), rgb=brightness * texture())
    write_preview(tmp_path / "preview.png", result)
    assert (cv2.imread(str(tmp_path / "preview.png")) == preview_bgr(result)).all()
