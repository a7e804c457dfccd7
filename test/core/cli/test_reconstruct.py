from pathlib import Path

import cv2
import numpy as np
import pytest

from samples.recordings import Bag, write_tum
from scans import OPTICAL_IN_BODY, scan_fields

o3d = pytest.importorskip("open3d", exc_type=ImportError)

TO_MESH = ("--out", "mesh.ply", "--fusion-range", 10)


def distances_m(points):
    """From each of these points to the mesh."""
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points[::100]))
    return np.asarray(cloud.compute_point_cloud_distance(o3d.io.read_point_cloud("mesh.ply")))


def robot_bag(name, demo, depth_m, frame="optical"):
    """A robot at (5, 0, 0), with a camera and a lidar 1 m up that look along x."""
    with Bag(Path(name)) as bag:
        bag.transform("/tf_static", 0.5, "base_link", "laser", (0, 0, 1))
        bag.transform("/tf_static", 0.6, "laser", "optical", xyzw=OPTICAL_IN_BODY)
        for stamp_s in 1.0, 1.1, 1.2, 1.3:
            bag.transform("/tf", stamp_s, "odom", "base_link", (5, 0, 0))
            bag.scan(stamp_s, "laser", scan_fields(depth_m, demo.camera))
            bag.picture(stamp_s + 0.05, demo.rgb, demo.camera, frame)


def test_a_tum_folder_gives_a_mesh_and_its_picture(acanet, demo, result):
    write_tum(Path("walk"), [demo] * 4)
    assert "fused 4 of 4" in acanet("reconstruct", "walk", *TO_MESH)
    assert np.median(distances_m(result.points() + np.array([1, 0, 0]))) < 0.03
    assert 0.05 < (cv2.imread("mesh.png") != 245).mean() < 0.9


@pytest.mark.parametrize("name", ["robot.bag", "robot"])
def test_a_bags_lidar_sets_the_scale(acanet, demo, result, name):
    robot_bag(name, demo, 0.75 * result.depth)
    printed = acanet("reconstruct", name, "--scan", "scan", *TO_MESH)
    assert "fused 3 of 4 pictures, 3 of them anchored" in printed
    x, y, z = 0.75 * result.points().T
    assert np.median(distances_m(np.stack([5 + z, -x, 1 - y], 1))) < 0.03


@pytest.mark.parametrize(
    ("frame", "arguments", "cause"),
    [
        ("base_link", [], "body frame.*--frame-id"),
        ("optical", ["--world-frame", "map"], "no frame 'map'; its frames: base_link, laser"),
        ("optical", ["--scan", "/lidar"], "its scans: /scan"),
    ],
)
def test_a_bag_that_cannot_be_placed_says_why(acanet, demo, frame, arguments, cause):
    robot_bag("robot", demo, demo.depth_m, frame)
    with pytest.raises(SystemExit, match=cause):
        acanet("reconstruct", "robot", *arguments, *TO_MESH)
