import numpy as np
import pytest

from acanet_core.datasets.lists import read_list
from acanet_core.datasets.tum import read_tum
from acanet_core.errors import AcanetError
from acanet_core.io.tum import read_trajectory
from training.rooms.__main__ import main
from training.rooms.lens import pixel_rays
from training.rooms.views import write_views

TINY = (32, 24), (32, 18)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_runs_add_rooms_to_one_list_and_resume(tmp_path, photos):
    listing = tmp_path / "places.txt"
    assert write_views(tmp_path, range(1, 2), photos, sizes=TINY) == 1
    listing.write_text(listing.read_text().rstrip())
    assert write_views(tmp_path, range(1, 3), photos, sizes=TINY) == 1
    frames = read_list(listing)
    assert [frame.place for frame in frames] == ["1"] * 8 + ["2"] * 8
    frame = frames[0].load()
    assert frame.depth_m.shape == frame.rgb.shape[:2] and 0.1 < np.median(frame.depth_m) < 13

    whole = contents(tmp_path)
    listing.write_text("".join(listing.read_text().splitlines(keepends=True)[:8]))
    (tmp_path / "2_7.png").unlink()
    write_views(tmp_path, range(1, 3), photos, sizes=TINY)
    assert contents(tmp_path) == whole


def test_views_replace_no_file(tmp_path, photos):
    (tmp_path / "1_0.jpg").write_text("mine")
    with pytest.raises(AcanetError, match=r"1_0\.jpg exists"):
        write_views(tmp_path, range(1, 2), photos, sizes=TINY)
    assert contents(tmp_path) == {"1_0.jpg": b"mine"}


def drive(photos_folder, out, *more):
    options = "--seed 1 --count 2 --size 32x24 --height 0.2 --pitch 10 --draft"
    main(["drive", "--photos", str(photos_folder), "--out", str(out), *options.split(), *more])


def test_a_drive_is_a_tum_folder_that_resumes_and_is_never_replaced(tmp_path, photos):
    drive(photos[0].parent, tmp_path)
    frames, trajectory = read_tum(tmp_path), read_trajectory(tmp_path)
    first, pose = frames[100.0].load(), trajectory.at(100.0)
    points_m = pose[:3, 3] + pixel_rays(first.camera, pose) * first.depth_m[..., None]
    assert points_m[-1, :, 2] == pytest.approx(0, abs=0.01)  # The floor, or a rug on it
    assert pose[2, 2:] == pytest.approx([-np.sin(np.radians(10)), 0.2], abs=1e-4)
    assert np.linalg.norm(trajectory.at(100.1)[:3, 3] - pose[:3, 3]) == pytest.approx(0.03, 0.01)
    truth, odometry = (np.loadtxt(tmp_path / n) for n in ("groundtruth.txt", "odometry.txt"))
    assert len(truth) == len(odometry) == len(frames)
    assert np.array_equal(truth[0], odometry[0]) and not np.array_equal(truth[-1], odometry[-1])

    whole = contents(tmp_path)
    for name in "0001.png", "rgb.txt":
        (tmp_path / name).unlink()
    drive(photos[0].parent, tmp_path)
    with pytest.raises(SystemExit, match=r"groundtruth\.txt exists"):
        drive(photos[0].parent, tmp_path, "--plain")
    assert contents(tmp_path) == whole


def test_a_drive_needs_photographs_and_a_folder_of_its_own(tmp_path, photos):
    with pytest.raises(SystemExit, match="no folder of images"):
        drive(tmp_path, tmp_path / "out")
    with pytest.raises(SystemExit, match="holds other files"):
        drive(photos[0].parent, photos[0].parent)
