import resource
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest

from acanet_core import AcanetError, Camera
from acanet_core.mapping.volume import Volume
from acanet_ros.mapping.saving import MapFile, SaveError, writable_mesh_path


@contextmanager
def no_room():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def see_wall(volume):
    depth_m, rgb = np.full((48, 64), 2, np.float32), np.zeros((48, 64, 3), np.uint8)
    for _ in range(3):
        volume.add(depth_m, rgb, Camera.from_hfov(64, 48, 60), np.eye(4))


@pytest.fixture
def volume(tmp_path, monkeypatch):
    pytest.importorskip("open3d")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return Volume()


@pytest.mark.parametrize("path", ["/no/map.ply", "map.obj", "/proc/map.ply", "x" * 300 + ".ply"])
def test_a_path_that_cannot_be_written_is_refused(path):
    with pytest.raises(AcanetError, match="mesh_path"):
        writable_mesh_path(path)


def test_the_check_finds_a_full_disk_and_leaves_nothing(tmp_path):
    with pytest.raises(AcanetError, match="cannot write mesh_path"), no_room():
        writable_mesh_path(str(tmp_path / "map.ply"))
    assert writable_mesh_path(str(tmp_path / "map.ply")) == tmp_path / "map.ply"
    assert not any(tmp_path.iterdir())


def test_the_node_checks_its_path_before_anything_else(probe):
    assert probe.start("map_node", mesh_path="/proc/map.ply").wait() == 1
    assert probe.log.startswith("error: cannot write mesh_path /proc/map.ply")


def test_a_map_replaces_its_own_file_and_no_other(volume, tmp_path):
    (tmp_path / "map.ply").write_text("yesterday's map")
    file = MapFile(volume, tmp_path / "map.ply")
    with pytest.raises(AcanetError, match="the map is empty"):
        file.save()
    for _ in range(2):
        see_wall(volume)
        assert not file.up_to_date
        assert file.save() == tmp_path / "map_2.ply" and file.up_to_date
    assert (tmp_path / "map.ply").read_text() == "yesterday's map"


def test_a_full_disk_leaves_the_last_save(volume, tmp_path):
    file = MapFile(volume, tmp_path / "map.ply")
    see_wall(volume)
    saved = file.save().read_bytes()
    see_wall(volume)
    with pytest.raises(SaveError, match="holds its first 3 frames"), no_room():
        file.save_for_the_last_time()
    assert (tmp_path / "map.ply").read_bytes() == saved


def test_the_last_save_is_rescued_from_a_folder_that_has_gone(volume, tmp_path):
    see_wall(volume)
    with pytest.raises(SaveError, match="instead"):
        MapFile(volume, tmp_path / "gone" / "map.ply").save_for_the_last_time()
    (rescued,) = (tmp_path / "temporary").glob("*.ply")
    assert b"element face" in rescued.read_bytes()
