import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.geometry.floor import FloorPlane
from acanet_core.geometry.robot_floor import robot_floor
from acanet_core.settings import Robot
from images import CAMERA

TILTED = FloorPlane.from_mount(0.5, 20)
ABOVE = {"eye": "base_link", "base_link": "base_footprint"}


def found(parents, pose=None, **robot):
    pose = np.linalg.inv(TILTED.camera_from_floor) if pose is None else pose
    floor = robot_floor(Robot(**robot), CAMERA, 0, "/eye", parents, lambda target, source: pose)
    return floor and [*floor.plane.up, floor.plane.height_m]


@pytest.mark.parametrize(
    "parents", [ABOVE, {"eye": "a/base_link", "a/base_footprint": "a/base_link"}]
)
def test_base_footprint_is_above_or_below_base_link(parents):
    assert found(parents) == pytest.approx([*TILTED.up, 0.5])


def test_another_robots_footprint_and_base_link_alone_give_no_floor():
    assert not found({"eye": "a/base_link", "a/base_link": "odom", "b/base_footprint": "odom"})
    assert not found(ABOVE, floor="none")


def test_a_stated_height_keeps_tfs_tilt_unless_the_pitch_is_stated_too():
    assert found(ABOVE, camera_height=0.7) == pytest.approx([*TILTED.up, 0.7])
    assert found({}, camera_height=0.7) == pytest.approx([0, -1, 0, 0.7])
    assert found(ABOVE, camera_height=0.7, camera_pitch=90) == pytest.approx([0, 0, -1, 0.7])


def test_a_footprint_at_the_camera_is_refused():
    with pytest.raises(AcanetError, match="not on the floor"):
        found(ABOVE, np.eye(4))


def test_an_unknown_tilt_is_not_taken_for_level():
    with pytest.raises(AcanetError, match="no pose of eye"):
        robot_floor(Robot(camera_height=1), CAMERA, 0, "eye", ABOVE, lambda target, source: None)
