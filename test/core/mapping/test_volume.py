from dataclasses import replace

import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.geometry.poses import pose_matrix
from acanet_core.settings import Fusion
from images import CAMERA

o3d = pytest.importorskip("open3d")

from acanet_core.mapping.volume import Volume

RED, WALL = np.full((240, 320, 3), (255, 0, 0), np.uint8), np.full((240, 320), 2, np.float32)
FACING_X = pose_matrix([1, 0, 0], [-0.5, 0.5, -0.5, 0.5])


def fused(depth_m=WALL, views=3, **settings):
    volume = Volume(Fusion(**settings))
    for _ in range(views):
        volume.add(depth_m, RED, CAMERA, FACING_X)
    return volume


def test_a_red_wall_lands_where_the_pose_puts_it(tmp_path):
    fused().save(tmp_path / "mesh.ply")
    mesh = o3d.io.read_triangle_mesh(str(tmp_path / "mesh.ply"))
    np.testing.assert_allclose(np.asarray(mesh.vertices)[:, 0], 3, atol=0.01)
    assert (np.asarray(mesh.vertex_colors) == (1, 0, 0)).all()
    assert mesh.get_surface_area() == pytest.approx(640 / 260 * 480 / 260, rel=0.1)


@pytest.mark.parametrize("mark", [np.nan, np.inf, -np.inf, 0])
def test_marked_pixels_are_left_out(mark):
    depth_m = WALL.copy()
    depth_m[:, :160] = mark
    assert fused(depth_m).mesh().vertices[:, 1].max() < 0.05


@pytest.mark.parametrize("how", [{"views": 2}, {"depth_m": WALL * np.nan}, {"fusion_range": 1.0}])
def test_an_empty_map_replaces_no_file(tmp_path, how):
    (path := tmp_path / "mesh.ply").write_text("yesterday's map")
    with pytest.raises(AcanetError, match="the map is empty"):
        fused(**how).save(path)
    assert path.read_text() == "yesterday's map"


def test_a_right_stereo_camera_is_fused_from_its_own_centre():
    volume = Volume(Fusion(min_views=1))
    volume.add(WALL, RED, replace(CAMERA, offset_m=(0.5, 0, 0)), FACING_X)
    assert volume.mesh().vertices[:, 1].mean() == pytest.approx(-0.5, abs=0.04)


def test_memory_stops_at_the_cap(caplog):
    volume = fused(max_map_mb=1)
    assert volume.full and 0.9 < volume.megabytes <= 1
    assert len(volume.mesh().triangles)
    assert "max_map_mb" in caplog.text
