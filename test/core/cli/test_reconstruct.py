import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from acanet_core.cli.main import main
from samples.recordings import Bag, write_tum
from scans import OPTICAL_IN_BODY, scan_fields
from scenes import floor_of

o3d = pytest.importorskip("open3d")

TO_MESH = ("--out", "mesh.ply", "--fusion-range", 10)


def distances_m(points):
    """From each of these points to the mesh."""
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points[::100]))
    return np.asarray(cloud.compute_point_cloud_distance(o3d.io.read_point_cloud("mesh.ply")))


def robot_bag(name, demo, depth_m, frame="optical", at=(5, 0, 0), **scan):
    """A robot at (5, 0, 0), with a camera and a lidar 1 m up that look along x."""
    with Bag(Path(name)) as bag:
        bag.transform("/tf_static", 0.5, "base_link", "laser", (0, 0, 1))
        bag.transform("/tf_static", 0.6, "laser", "optical", xyzw=OPTICAL_IN_BODY)
        for stamp_s in 1.0, 1.1, 1.2, 1.3:
            bag.transform("/tf", stamp_s, "odom", "base_link", at)
            bag.scan(stamp_s, "laser", scan_fields(depth_m, demo.camera) | scan)
            bag.picture(stamp_s + 0.05, demo.rgb, demo.camera, frame)


def test_a_tum_folder_gives_a_mesh_and_its_image(acanet, demo, result):
    write_tum(Path("walk"), [demo] * 4)
    assert "fused 4 of 4" in acanet("reconstruct", "walk", *TO_MESH)
    assert np.median(distances_m(result.points() + np.array([1, 0, 0]))) < 0.03
    assert 0.05 < (cv2.imread("mesh.png") != 245).mean() < 0.9


@pytest.mark.parametrize("name", ["robot.bag", "robot"])
def test_a_bags_lidar_sets_the_scale(acanet, demo, result, name):
    robot_bag(name, demo, 0.75 * result.depth)
    printed = acanet("reconstruct", name, "--scan", "scan", *TO_MESH)
    assert "fused 3 of 4 images, 3 of them anchored" in printed
    x, y, z = 0.75 * result.points().T
    assert np.median(distances_m(np.stack([5 + z, -x, 1 - y], 1))) < 0.03


def test_utm_coordinates_and_a_body_frame_give_the_same_mesh_moved(acanet, demo):
    meshes, utm_m = [], np.array([450_000.123, 5_400_000.456, 100])
    for name, frame, at in ("near", "optical", np.zeros(3)), ("far", "laser", utm_m):
        robot_bag(name, demo, demo.depth_m, frame, at)
        acanet("reconstruct", name, *TO_MESH, "--overwrite")
        vertices = np.asarray(o3d.io.read_triangle_mesh("mesh.ply").vertices)
        meshes.append(np.sort(vertices - at, axis=0))
        assert 0.05 < (cv2.imread("mesh.png") != 245).mean() < 0.9
    np.testing.assert_allclose(*meshes, atol=1e-4)


def test_a_camera_on_its_side_is_fused_as_the_upright_one(acanet, demo, result):
    with Bag(Path("robot")) as bag:
        bag.transform("/tf_static", 0.5, "base_link", "optical", xyzw=(0, 0.5**0.5, 0, 0.5**0.5))
        for stamp_s in 1.0, 1.1, 1.2:
            bag.transform("/tf", stamp_s, "odom", "base_link")
            bag.picture(stamp_s, np.rot90(demo.rgb), demo.camera.turned(3))
    acanet("reconstruct", "robot", *TO_MESH)
    x, y, z = result.points().T
    assert np.median(distances_m(np.stack([z, -x, -y], 1))) < 0.03


@pytest.mark.parametrize(
    ("scan", "cause"),
    [({"range_max": 0.2}, "the scan has no range"), ({"angle_min": 3.0}, r"\w+")],
    ids=["out of range", "behind the camera"],
)
def test_why_images_were_left_out_or_not_anchored_is_said(tmp_path, capsys, demo, scan, cause):
    robot_bag(path := tmp_path / "robot", demo, demo.depth_m, **scan)
    main(["reconstruct", str(path), "--scan=scan", f"--out={tmp_path}/m.ply", "--quality=fast"])
    errors = capsys.readouterr().err
    assert "1 of 4 images were not fused: there is no pose" in errors
    assert re.search(f"3 of 4 images were not anchored: {cause}", errors)


@pytest.mark.parametrize(
    ("below_m", "options", "said"),
    [
        (0, [], "floor in 3"),
        (0, ["--floor=none"], "the network alone in 3"),
        (-5, [], "3 of 3 images were not measured by the floor: TF has the camera -"),
    ],
)
def test_a_bags_base_footprint_gives_the_floor(
    tmp_path, capsys, demo, result, below_m, options, said
):
    plane = floor_of(result)
    turn = Rotation.from_matrix(plane.camera_from_floor[:3, :3].T).as_quat()
    with Bag(tmp_path / "robot") as bag:
        bag.transform("/tf_static", 0.5, "base_link", "optical", (0, 0, plane.height_m), turn)
        bag.transform("/tf_static", 0.5, "base_link", "base_footprint", (0, 0, -below_m))
        for stamp_s in 1.0, 1.1, 1.2:
            bag.transform("/tf", stamp_s, "odom", "base_link")
            bag.picture(stamp_s, demo.rgb, demo.camera)
    main(
        ["reconstruct", f"{tmp_path}/robot", f"--out={tmp_path}/m.ply", "--quality=fast", *options]
    )
    assert said in "".join(capsys.readouterr())


def test_an_unreadable_image_fails_the_run_but_the_mesh_is_saved(acanet, demo):
    write_tum(Path("walk"), [demo] * 4, ".jpg")
    Path("walk/rgb/1.jpg").write_bytes(b"")
    with pytest.raises(SystemExit, match="1 of 4 images failed"):
        acanet("reconstruct", "walk", *TO_MESH)
    assert len(o3d.io.read_triangle_mesh("mesh.ply").triangles) > 1000


@pytest.mark.parametrize("name", ["mesh.ply", "mesh.png"])
def test_no_file_is_replaced_without_overwrite(acanet, name):
    Path(name).write_text("yesterday's")
    with pytest.raises(SystemExit, match=f"{name} exists.*--overwrite"):
        acanet("reconstruct", "never opened", *TO_MESH)
    assert Path(name).read_text() == "yesterday's"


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
