import numpy as np
import pytest

from acanet_core.geometry.frame_axes import BodyFrameError, ancestry, optical_frame, up_direction
from acanet_core.geometry.poses import pose_matrix
from scans import OPTICAL_IN_BODY

HALF = 0.5**0.5
SAME, OPTICAL, ROLLED = (0, 0, 0, 1), OPTICAL_IN_BODY, (1, 0, 0, 0)
ON_ITS_SIDE, PITCHED_DOWN = (-HALF, 0, 0, HALF), (0, 0.259, 0, 0.966)


def tree(*links):
    """`parents` and `lookup`, from links that are: parent, child, rotation and an offset in y."""
    parents = {child: parent for parent, child, *_ in links}
    poses = {child: pose_matrix([0, sum(y), 0], xyzw) for _, child, xyzw, *y in links}

    def in_root(frame):
        return in_root(parents[frame]) @ poses[frame] if frame in parents else np.eye(4)

    return parents, lambda target, source: np.linalg.inv(in_root(target)) @ in_root(source)


@pytest.mark.parametrize("mount", [SAME, ROLLED, ON_ITS_SIDE, PITCHED_DOWN])
@pytest.mark.parametrize("name", ["camera_rgb_frame", "robot/base_link/camera", "eye"])
def test_a_body_frame_of_any_name_gives_way_to_its_optical_child(name, mount):
    robot = tree(("base_link", name, mount), (name, "lens", OPTICAL))
    assert optical_frame(f"/{name}", *robot) == optical_frame("lens", *robot) == "lens"


def test_of_a_devices_optical_frames_the_colour_cameras_is_taken():
    device = tree(
        ("camera_link", "camera_depth_optical_frame", OPTICAL),
        ("camera_link", "camera_color_frame", SAME, 0.015),
        ("camera_color_frame", "camera_color_optical_frame", OPTICAL),
    )
    assert optical_frame("camera_link", *device) == "camera_color_optical_frame"


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("camera_link", []),
        ("camera_rgb_frame", []),
        ("robot/base_link/camera", []),
        ("eye", [("base_link", "eye", SAME)]),
        ("eye", [("robot1/base_footprint", "eye", PITCHED_DOWN)]),
        ("camera_link", [("base_link", "camera_link", ON_ITS_SIDE)]),
        ("base_link", [("base_link", "another_optical", OPTICAL, 0.5)]),
    ],
)
def test_a_body_frame_with_no_optical_child_is_refused(name, links):
    with pytest.raises(BodyFrameError, match="is a body frame"):
        optical_frame(name, *tree(*links))


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("camera", []),
        ("camera_link", [("base_link", "camera_link", OPTICAL)]),
        ("ceiling_optical", [("base_link", "ceiling_optical", SAME)]),
        ("floor_camera", [("base_link", "floor_camera", ROLLED)]),
        ("camera", [("map", "camera", SAME)]),
        ("camera", [("camera", "view", (0.5, -0.5, 0.5, 0.5))]),
    ],
)
def test_an_optical_frame_of_any_name_is_kept(name, links):
    assert optical_frame(name, *tree(*links)) == name


@pytest.mark.parametrize("root", ["base_link", "robot1/odom", "world"])
def test_an_upside_down_cameras_up_is_its_images_down(root):
    robot = tree((root, "eye", ROLLED), ("eye", "lens", OPTICAL))
    np.testing.assert_allclose(up_direction("lens", *robot), [0, 1, 0], atol=1e-9)


@pytest.mark.parametrize("root", ["map", "world", "marker"])
def test_a_world_that_may_be_a_cameras_first_pose_says_nothing_of_up(root):
    assert up_direction("camera", *tree((root, "camera", OPTICAL))) is None


def test_a_loop_ends():
    assert ancestry("a", {"a": "b", "b": "a"}) == ["a", "b"]
