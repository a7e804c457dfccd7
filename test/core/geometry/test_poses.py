import numpy as np
import pytest

from acanet_core.geometry.poses import Trajectory, moved, pose_matrix

HALF = 0.5**0.5


def test_a_quarter_turn_about_z_takes_x_to_y():
    pose = pose_matrix([1, 2, 3], [0, 0, HALF, HALF])
    np.testing.assert_allclose(moved(np.float32([[1, 0, 0]]), pose), [[1, 3, 3]], atol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_poses_are_interpolated_the_short_way(sign):
    trajectory = Trajectory(
        [[1, 2, 0, 0, 0, 0, sign * HALF, sign * HALF], [0, 0, 0, 0, 0, 0, 0, 1]]
    )
    np.testing.assert_allclose(trajectory.at(0.5)[:2, [0, 3]], [[HALF, 1], [HALF, 0]], atol=1e-9)


@pytest.mark.parametrize("stamp_s", [-0.5, 2.5, 6])
def test_no_pose_is_invented_past_the_ends_or_in_a_gap(stamp_s):
    assert Trajectory([[t, 0, 0, 0, 0, 0, 0, 1] for t in (0, 5)]).at(stamp_s) is None
