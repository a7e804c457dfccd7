from dataclasses import replace

import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.geometry.floor import FloorPlane
from acanet_core.outputs.obstacles import floor_in_view_m, obstacle_mask, planar_scan
from acanet_core.refine.fusion import fuse
from acanet_core.settings import Obstacles
from images import result_of
from scenes import FLOOR, PLANE, WALLS, box, inner, view

LEVEL = FloorPlane.of(PLANE)


def seen(*boxes, sigma=0.1):
    _, depth_m, shown = view((*boxes, WALLS[0]))
    return fuse(result_of(depth_m, sigma), plane=LEVEL), shown


def range_at(result, degrees, settings=None):
    scan = planar_scan(result, settings or Obstacles())
    return scan.ranges_m[round((np.radians(degrees) - scan.angle_min) / scan.angle_increment)]


def test_a_box_on_the_left_is_an_obstacle_and_the_floor_is_free():
    result, shown = seen(FLOOR, box(-0.5, -0.1, 1.2, 1.5, 0.3))
    mask = obstacle_mask(result)
    assert mask[inner(shown == 1)].mean() > 0.95 and not mask[inner(shown != 1)].any()
    assert range_at(result, 12) == pytest.approx(1.2 / np.cos(np.radians(12)), rel=0.03)
    assert range_at(result, -12) == np.inf


def test_the_robot_passes_under_what_is_high_enough():
    result, _ = seen(FLOOR, box(-1, 1, 1.5, 1.6, 0.9, 0.7))
    assert range_at(result, 0) == pytest.approx(1.5, rel=0.03)
    assert range_at(result, 0, Obstacles(max_obstacle_height=0.6)) == np.inf


def test_a_drop_ends_the_free_floor_at_its_edge():
    result, _ = seen(box(-9, 9, -9, 1.3, 0, -9), box(-9, 9, -9, 9, -0.3, -9))
    assert range_at(result, 0) == pytest.approx(1.3, rel=0.1)


def test_what_is_not_known_is_not_free():
    boxes = FLOOR, box(-0.3, 0.3, 1.2, 1.5, 0.3)
    unsure = np.where(view(boxes)[2] == 1, 2.0, 0.1)
    assert np.isnan(range_at(seen(*boxes, sigma=unsure)[0], 0))
    covered = replace(seen(FLOOR)[0], source_rgb=np.zeros((240, 320, 3), np.uint8))
    assert np.isnan(planar_scan(covered).ranges_m).all() and not obstacle_mask(covered).any()


def test_a_camera_that_looks_down_has_its_floor_frame_under_it():
    pose = FloorPlane.from_mount(1.0, 30).camera_from_floor
    np.testing.assert_allclose(pose @ [3**0.5, 0, 0, 1], [0, 0, 2, 1], atol=1e-9)
    np.testing.assert_allclose(pose[:3, 1], [-1, 0, 0], atol=1e-9)


def test_the_floor_is_in_view_from_the_images_lower_corners_or_from_past_the_robots_body():
    result, _ = seen(FLOOR)
    corner = np.hypot(1, 160 / 260)
    assert floor_in_view_m(result) == pytest.approx((0.4 * 260 / 120 * corner, np.inf), rel=0.03)
    body = np.zeros((240, 320), bool)
    body[180:, 140:180] = True
    assert floor_in_view_m(replace(result, mask=body))[0] == pytest.approx(0.4 * 260 / 60, rel=0.04)
    steep = replace(
        result, floor_plane=FloorPlane.from_mount(1, 45 + np.degrees(np.arctan(6 / 13)))
    )
    assert floor_in_view_m(steep)[1] == pytest.approx(1, rel=0.01)


def test_with_no_mount_there_are_no_obstacles():
    with pytest.raises(AcanetError, match="mount"):
        planar_scan(result_of(2.0))
