"""A near thing, pasted into a room, is never moved away by what was measured of the room."""

import cv2
import numpy as np
import pytest

from acanet_core import DepthStream
from acanet_core.datasets.layouts import read_frames
from acanet_core.refine.fusion import fuse
from acanet_core.refine.rule import limited
from images import texture
from samples.simulated_anchors import planar_scan, scattered


@pytest.fixture(params=range(24))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture(scope="module")
def rooms(data):
    return read_frames(data / "nyu" / "val.txt")


@pytest.fixture
def room(rng, demo, request):
    if rng.random() < 0.3:
        return demo
    rooms = request.getfixturevalue("rooms")
    return rooms[rng.integers(len(rooms))].load()


def pasted(rgb, rng):
    """The image with a carton that covers 2 to 100% of it, and that carton without its rim."""
    size = np.array(rgb.shape[:2])
    height, width = sides = (size * np.sqrt(rng.uniform(0.02, 1))).astype(int)
    top, left = rng.integers(size - sides + 1)
    printed = rng.uniform(0.05, 0.8) * (texture(width, height, rng.integers(99)) - 128.0)
    carton = (rng.uniform(60, 200, 3) + printed).clip(0, 255).astype(np.uint8)
    cv2.rectangle(carton, (0, 0), (width - 1, height - 1), (60, 45, 30), 3)
    rgb = rgb.copy()
    rgb[top : top + height, left : left + width] = carton
    return rgb, np.s_[top + 15 : top + height - 15, left + 15 : left + width - 15]


def test_only_the_way_out_needs_evidence():
    assert limited([-1, 0.25, 1, 1], 0.5, [0, 0, 0, 1]).tolist() == [-1, 0.25, 0.5, 1]


@pytest.mark.parametrize("measured", [False, True], ids=["plain", "after anchors"])
def test_smoothing_leaves_it_within_a_tenth(estimator, room, rng, measured):
    rgb, carton = pasted(room.rgb, rng)
    stream, single_m = DepthStream(estimator), estimator(rgb, room.camera).depth
    farther = 1.6 * estimator(room.rgb, room.camera).points()[::1501] if measured else None
    assert bool(stream(room.rgb, room.camera, anchors=farther).anchors_used) == measured
    for _ in range(2):
        ratio = stream(rgb, room.camera).depth[carton] / single_m[carton]
        assert np.quantile(ratio, 0.95) < 1.1


def test_anchors_behind_it_leave_it_within_a_quarter(estimator, room, rng):
    rgb, carton = pasted(room.rgb, rng)
    single = estimator(rgb, room.camera)
    for simulate in scattered, planar_scan:
        ratio = fuse(single, simulate(room, rng).xyz).depth[carton] / single.depth[carton]
        assert np.quantile(ratio, 0.95) < 1.25


@pytest.mark.parametrize("rng", [18], indirect=True)
@pytest.mark.parametrize("scale", [1.1, 1.4])
def test_a_few_anchors_that_agree_do_not_free_what_most_go_past(estimator, room, rng, scale):
    """In this draw, the network takes the carton for the desk behind it, so some anchors agree."""
    rgb, carton = pasted(room.rgb, rng)
    single = estimator(rgb, room.camera)
    ratio = fuse(single, scale * scattered(room, rng).xyz).depth / single.depth
    assert np.quantile(ratio[carton], 0.95) < 1.25 < ratio.max()
