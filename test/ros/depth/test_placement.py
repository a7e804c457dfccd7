import math

import numpy as np
import pytest

from acanet_core.geometry.frame_axes import ancestry
from acanet_core.geometry.poses import pose_matrix, transform_values
from acanet_core.settings import Mount
from acanet_ros.depth.placement import place, upright_body_axes
from scans import OPTICAL_IN_BODY

PARENTS = {"camera": "base_link", "eye": "camera", "bare": "base_link"}


def robot(roll_deg):
    """A forward camera that is rolled clockwise, as seen from behind."""
    half = math.radians(roll_deg) / 2
    camera = pose_matrix([0, 0, 1], [math.sin(half), 0, 0, math.cos(half)])
    poses = {"camera": camera, "eye": camera @ pose_matrix([0, 0, 0], OPTICAL_IN_BODY)}

    def lookup(target, source):
        if ancestry(target, PARENTS)[-1] == ancestry(source, PARENTS)[-1]:
            return np.linalg.inv(poses.get(target, np.eye(4))) @ poses.get(source, np.eye(4))

    return PARENTS, lookup


@pytest.mark.parametrize("roll_deg", [0, 90, 180, 270])
def test_tf_gives_the_optical_frame_and_the_turn(roll_deg):
    assert place("camera", "", Mount(), *robot(roll_deg)) == ("eye", roll_deg, "")


@pytest.mark.parametrize("roll_deg", [0, 90, 180, 270])
def test_the_view_frame_of_a_rolled_camera_is_level(roll_deg):
    transforms = pytest.importorskip("acanet_ros.common.transforms")
    link = transforms.transform_message(upright_body_axes(roll_deg))
    eye_from_view = pose_matrix([0, 0, 0], transform_values(link)[3:])
    base_from_view = robot(roll_deg)[1]("base_link", "eye") @ eye_from_view
    np.testing.assert_allclose(base_from_view[:3, :3], np.eye(3), atol=1e-9)


def test_the_users_word_beats_tf():
    assert place("camera", "", Mount("90"), *robot(180)) == ("eye", 90, "")
    assert place("camera", "bare", Mount(), *robot(0)) == ("bare", 0, "")


@pytest.mark.parametrize(("stamped", "chosen"), [("bare", ""), ("eye", "camera_link")])
def test_a_body_frame_with_no_optical_child_is_refused(stamped, chosen):
    assert "set frame_id" in place(stamped, chosen, Mount(), *robot(0)).refusal
