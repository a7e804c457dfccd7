from types import SimpleNamespace

import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.io.scan import scan_points
from acanet_core.limits import MAX_ANCHORS
from acanet_core.refine.anchoring import anchor
from images import relative_error, result_of
from samples.simulated_anchors import all_wrong, planar_scan, scattered

RNG = np.random.default_rng


def test_points_on_a_wall_move_it_there_despite_outliers():
    anchors = result_of(3.0).points()[::401]
    anchors[::10] *= RNG(0).uniform(0.2, 3, (len(anchors[::10]), 1))
    anchored = anchor(result_of(2.0), anchors)
    assert relative_error(anchored.depth, 3) < 0.01
    assert 0.85 * len(anchors) < anchored.anchors_used < len(anchors)
    assert anchored.sigma.mean() < 0.7 * 0.1


@pytest.mark.parametrize(
    ("simulate", "share"), [(scattered, 0.5), (planar_scan, 0.85), (all_wrong, 1)]
)
def test_the_demos_error_falls(estimator, demo, result, simulate, share):
    anchored = estimator(demo.rgb, demo.camera, anchors=simulate(demo, RNG(0)).xyz)
    before = relative_error(result.depth, demo.depth_m)
    assert relative_error(anchored.depth, demo.depth_m) <= share * before


def test_a_wall_that_the_lidar_sees_behind_a_box_leaves_the_box_in_place():
    depth_m = np.full(320, 2.0)
    depth_m[148:172] = 1.5
    wall_row = result_of(2.0).points()[120 * 320 : 121 * 320 : 3]
    assert anchor(result_of(depth_m), wall_row).depth[120, 160] == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize(
    "change",
    [lambda p: [], lambda p: p * np.nan, lambda p: p * np.inf, np.negative, lambda p: p * 1000],
    ids=["none", "NaN", "Inf", "behind", "millimetres"],
)
def test_without_usable_anchors_the_result_is_the_plain_one(change):
    plain = result_of(2.0)
    assert anchor(plain, change(plain.points()[::401])) is plain


@pytest.mark.parametrize(
    ("anchors", "cause"),
    [
        (np.zeros((3, 5)), r"not \(3, 5\)"),
        ("points", "array of numbers"),
        (np.broadcast_to(1.0, (MAX_ANCHORS + 1, 3)), "past the limit"),
    ],
)
def test_bad_anchors_name_their_cause(anchors, cause):
    with pytest.raises(AcanetError, match=cause):
        anchor(result_of(2.0), anchors)


def test_a_scan_keeps_only_real_returns():
    ranges = [1, np.inf, 2, np.nan, 0, 10]
    scan = SimpleNamespace(
        ranges=ranges, angle_min=0, angle_increment=np.pi / 4, range_min=0.1, range_max=10
    )
    np.testing.assert_allclose(scan_points(scan), [[1, 0, 0], [0, 2, 0]], atol=1e-6)
