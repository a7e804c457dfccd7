import math
from dataclasses import replace

import numpy as np
import pytest

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import source_pixels
from training.rooms.lens import pixel_rays, with_barrel
from training.rooms.renderer import DRAFT, FINE, Renderer
from training.rooms.robot import CameraMount, Stance
from training.rooms.room import FloorFinish
from training.rooms.scene import Scene
from training.rooms.sensor import Dimness, Sensor

CAMERA = Camera.centred(64, 48, 40)
BEFORE_PANEL = CameraMount(0.5).world_from_camera(Stance(2, 2, 0))


def image_of(room, sensor=None, effort=DRAFT, pose=BEFORE_PANEL):
    renderer = Renderer(Scene(room), effort)
    return (sensor or Sensor()).image(renderer, CAMERA, pose, np.random.default_rng(0)).astype(int)


def redness(rgb):
    return rgb[..., 0] - rgb[..., 1]


def test_depth_is_along_z_to_the_wall_and_the_floor(bare_room):
    depth_m = Scene(bare_room).depth_m(CAMERA, BEFORE_PANEL)
    assert depth_m[:13] == pytest.approx(2, abs=1e-5)
    assert depth_m[43] == pytest.approx(0.5 * 40 / (43 - 23.5), abs=1e-5)


def test_the_floor_lies_on_the_mounts_plane(bare_room):
    mount = CameraMount(0.2, pitch_deg=60, roll_deg=5)
    depth_m = Scene(bare_room).depth_m(CAMERA, mount.world_from_camera(Stance(2, 2, 1)))
    points_m = pixel_rays(CAMERA, np.eye(4)) * depth_m[..., None]
    assert points_m @ mount.floor[:3] + mount.floor[3] == pytest.approx(0, abs=1e-5)
    assert CameraMount(0.2, 30).floor == pytest.approx([0, -math.sqrt(0.75), -0.5, 0.2])


def test_clearance_runs_anticlockwise_from_x_and_is_zero_inside_a_wall(bare_room):
    scene = Scene(bare_room)
    assert scene.clearance_m((1, 1.5), [2])[::9] == pytest.approx([3, 2.5, 1, 1.5], abs=1e-5)
    assert not scene.clearance_m((4.2, 2), [2]).any()


@pytest.mark.parametrize(("barrel", "effort"), [(0, DRAFT), (0, FINE), (0.9, FINE)])
def test_the_panel_is_where_the_pinhole_puts_it_whatever_the_lens(bare_room, barrel, effort):
    """It is 2 x 1 m, and 2 m from a focal length of 40 pixels."""
    red = redness(image_of(bare_room, Sensor(barrel), effort))
    panel = red > red[24, 32] / 2
    assert np.flatnonzero(panel[24]).tolist() == list(range(12, 52))
    assert np.flatnonzero(panel[:, 32]).tolist() == list(range(14, 34))


def test_distorted_rays_invert_the_cores_model():
    camera = with_barrel(CAMERA, 0.8)
    slopes = pixel_rays(camera, np.eye(4))[3, 5, :2]
    along_that_ray = replace(CAMERA, cx=-40 * float(slopes[0]), cy=-40 * float(slopes[1]))
    assert slopes[0] < 1.1 * (5 - 31.5) / 40
    assert source_pixels(camera, along_that_ray)[0, 0] == pytest.approx([5, 3], abs=0.01)


def test_a_polished_floor_mirrors_the_panel(bare_room):
    polished = replace(bare_room, floor=FloorFinish(0.9, 0.25, 0.002))
    assert abs(redness(image_of(bare_room))[40:, 28:36].mean()) < 2
    assert redness(image_of(polished))[40:, 28:36].mean() > 30


def test_dim_light_is_darker_and_noisier(bare_room):
    bright, dim = (image_of(bare_room, s)[:10] for s in (Sensor(), Sensor(0, Dimness(0.2, 200))))
    assert dim.mean() < 0.6 * bright.mean()
    assert redness(dim).std() > 2 * redness(bright).std()
