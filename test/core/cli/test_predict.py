import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from acanet_core.demo.scene import CALIBRATION, PHOTO
from acanet_core.io.images import read_depth
from acanet_core.io.ply import VERTEX
from acanet_core.outputs.depth_images import millimetres
from images import png_that_claims, relative_error
from samples.recordings import Bag

TO_OUT = ("--out", "out", "--camera", CALIBRATION)


def written():
    return sorted(os.listdir("out"))


def test_a_photo_gives_what_the_python_call_gives(acanet, result):
    acanet("predict", PHOTO, *TO_OUT, "--cloud", "--cloud-stride", 1)
    assert written() == ["motorcycle.ply", "motorcycle_depth.png", "motorcycle_preview.png"]
    assert (read_depth(Path("out/motorcycle_depth.png")) == millimetres(result)).all()
    vertices = np.frombuffer(
        Path("out/motorcycle.ply").read_bytes().split(b"end_header\n")[1], VERTEX
    )
    assert (vertices["z"] == result.points()[:, 2]).all()
    assert (vertices["r"] == result.rgb[result.reliable][:, 0]).all()


def test_a_folder_with_strays_and_twins(acanet):
    Path("été 1/sub.jpg").mkdir(parents=True)
    for name in "a.JPG", "a.png", "b c.jpeg", "._a.JPG", "notes.txt":
        shutil.copy(PHOTO, Path("été 1", name))
    acanet("predict", "été 1", *TO_OUT)
    assert written()[::2] == ["a_2_depth.png", "a_depth.png", "b c_depth.png"]


def test_a_sensors_depth_beside_the_photo_is_kept(acanet):
    shutil.copy(PHOTO, "x.jpg")
    Path("x_depth.png").write_text("from the sensor")
    acanet("predict", ".", "--out", ".", "--camera", CALIBRATION)
    assert Path("x_depth.png").read_text() == "from the sensor"
    assert Path("x_2_depth.png").exists()


def test_bad_pictures_fail_the_run_but_not_the_others(acanet, capsys):
    Path("cut.jpg").write_bytes(PHOTO.read_bytes()[:5000])
    Path("huge.png").write_bytes(png_that_claims(60_000, 60_000))
    with pytest.raises(SystemExit, match="2 of 3 pictures failed"):
        acanet("predict", "cut.jpg", "huge.png", PHOTO, *TO_OUT)
    errors = capsys.readouterr().err
    assert "truncated" in errors and "past the limit" in errors
    assert written() == ["motorcycle_depth.png", "motorcycle_preview.png"]


def test_without_a_camera_there_is_only_a_preview(acanet):
    with pytest.raises(SystemExit, match="--camera FILE or --hfov DEGREES"):
        acanet("predict", PHOTO, "--out", "out")
    assert written() == ["motorcycle_preview.png"]


def test_a_covered_lens_gives_no_depth_and_no_cloud(acanet):
    cv2.imwrite("cap.png", np.zeros((500, 741, 3), np.uint8))
    acanet("predict", "cap.png", *TO_OUT, "--cloud")
    assert written() == ["cap_depth.png", "cap_preview.png"]
    assert not read_depth(Path("out/cap_depth.png")).any()


def test_a_video(acanet, demo, result):
    writer = cv2.VideoWriter("walk.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (740, 500))
    for _ in range(3):
        writer.write(demo.rgb[:, :740, ::-1].copy())
    writer.release()
    assert "3 of 3" in acanet("predict", "walk.avi", *TO_OUT)
    depth_m = read_depth(Path("out/walk_000002_depth.png")) / 1000
    assert relative_error(depth_m, result.depth[:, :740]) < 0.05


@pytest.mark.parametrize("name", ["walk.bag", "walk"])
def test_a_bag_brings_its_own_calibration(acanet, demo, result, name):
    with Bag(Path(name)) as bag:
        for stamp_s in 1, 2:
            bag.picture(stamp_s, demo.rgb, demo.camera)
    acanet("predict", name, "--out", "out")
    assert (read_depth(Path("out/walk_000000_depth.png")) == millimetres(result)).all()


def test_a_raspberry_pis_bag(acanet, data):
    assert "1 of 1" in acanet("predict", data / "bags/raspicam_compressed.bag", "--out", "out")
    depth_mm = read_depth(Path("out/raspicam_compressed_000000_depth.png"))
    assert 200 < np.median(depth_mm[depth_mm > 0]) < 10_000


def test_a_bag_of_several_cameras_lists_them(acanet, data):
    bag = data / "bags/spot_compressed.bag"
    with pytest.raises(SystemExit, match="choose the topic") as refusal:
        acanet("predict", bag, "--out", "out")
    topic = str(refusal.value).rpartition(" ")[2]
    with pytest.raises(SystemExit, match="only a preview"):
        acanet("predict", bag, "--out", "out", "--topic", topic)
    acanet("predict", bag, "--out", "out", "--topic", topic, "--hfov", 70)
    assert "spot_compressed_000000_depth.png" in written()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.jpg"], "gone.jpg does not exist"),
        (["."], "holds no pictures"),
        ([PHOTO, "--hfov", 1.2], "looks like radians"),
        ([PHOTO, "--hfov", 60, "--camera", CALIBRATION], "not both"),
        ([PHOTO, "--model", "gone"], "model file gone does not exist"),
        ([PHOTO, "--min-depth", 5, "--max-depth", 2], "less than max_depth"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(acanet, arguments, cause):
    with pytest.raises(SystemExit, match=f"^error: .*{cause}"):
        acanet("predict", *arguments, "--out", "out")
    assert not os.listdir()
