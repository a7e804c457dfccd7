import os
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from videos import cut, write_video

from acanet_core import Camera
from acanet_core.cli.main import main
from acanet_core.demo.scene import CALIBRATION, PHOTO
from acanet_core.io.images import read_depth, read_photo
from acanet_core.io.ply import VERTEX
from acanet_core.outputs.depth_images import millimetres
from images import png_that_claims, relative_error
from samples.recordings import Bag, calibration_text
from scans import OPTICAL_IN_BODY

TO_OUT = ("--out", "out", "--camera", CALIBRATION)
KINDS = ("depth", "preview")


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


def test_what_a_folder_leaves_out_is_named(tmp_path, capsys):
    for name in "a.jpg", "left_rectified.png", "b.dng", "walk.mp4", "x_depth.png", ".DS_Store":
        shutil.copy(PHOTO, tmp_path / name)
    main(["predict", str(tmp_path), "--out", f"{tmp_path}/out", "--hfov=60", "--quality=fast"])
    printed = capsys.readouterr()
    assert "2 of 2" in printed.out
    named = {line.rpartition(": ")[2] for line in printed.err.splitlines() if "left out" in line}
    assert named == {"b.dng", "walk.mp4", "x_depth.png"}


def test_nothing_is_replaced_without_overwrite_and_nothing_stale_is_left(acanet):
    Path("out").mkdir()
    write_video(Path("walk.avi"), range(1))
    others = ["motorcycle.txt", "other_depth.png", "walk_1_depth.png"]
    for name in "motorcycle.ply", "walk_000007_depth.png", *others:
        Path("out", name).write_text("earlier")
    arguments = "predict", PHOTO, "walk.avi", "--out", "out", "--hfov", 60
    with pytest.raises(SystemExit, match=r"motorcycle.ply and 1 more exist.*--overwrite"):
        acanet(*arguments, "--model", "never opened")
    assert {path.read_text() for path in Path("out").iterdir()} == {"earlier"}
    acanet(*arguments, "--overwrite")
    new = [f"{name}_{kind}.png" for name in ("motorcycle", "walk_000000") for kind in KINDS]
    assert written() == sorted(others + new)


def test_overwrite_beside_the_inputs_replaces_only_earlier_results(acanet):
    shutil.copy(PHOTO, "x.jpg"), shutil.copy(PHOTO, "y.jpg")
    for name in "x_depth.png", "y_depth.png", "y_preview.png":
        Path(name).write_text("earlier")
    acanet("predict", ".", "--out", ".", "--camera", CALIBRATION, "--overwrite")
    assert Path("x_depth.png").read_text() == "earlier"
    assert (read_depth(Path("x_2_depth.png")) == read_depth(Path("y_depth.png"))).all()


def test_a_distorted_image_also_gives_the_depths_own_image_and_camera(acanet, demo, estimator):
    camera = replace(demo.camera, distortion=(-0.3, 0.1, 0.0, 0.0, 0.0))
    Path("wide.yaml").write_text(calibration_text(camera))
    acanet("predict", PHOTO, "--out", "out", "--camera", "wide.yaml")
    result = estimator(demo.rgb, camera)
    assert Camera.from_yaml("out/motorcycle_camera.yaml") == result.camera != camera
    assert (read_photo(Path("out/motorcycle_rectified.png")).rgb == result.rgb).all()


def test_an_upside_down_camera_is_known_by_tf_or_by_the_users_word(acanet, demo, result):
    with Bag(Path("walk")) as bag:
        bag.transform("/tf_static", 0.5, "base_link", "eye", xyzw=(1, 0, 0, 0))
        bag.transform("/tf_static", 0.5, "eye", "optical", xyzw=OPTICAL_IN_BODY)
        bag.picture(1, demo.rgb[::-1, ::-1], demo.camera.turned(2), "eye")
    errors = {}
    for rotation in "auto", "180", "0":
        acanet("predict", "walk", "--out", rotation, "--rotation", rotation, "--dense")
        depth_m = read_depth(Path(rotation, "walk_000000_depth.png")) / 1000
        errors[rotation] = relative_error(depth_m[::-1, ::-1], result.depth)
    assert errors["auto"] == errors["180"] < 0.02 and errors["0"] > 0.05


def test_a_cut_video_fails_the_run_but_keeps_its_frames_and_the_next_input(acanet, capsys):
    cut(write_video(Path("walk.mkv"), range(9), "mjpeg"))
    with pytest.raises(SystemExit, match=r"[34] of 10 images failed"):
        acanet("predict", "walk.mkv", PHOTO, "--out", "out", "--hfov", 60)
    assert "walk.mkv: the video ends at" in capsys.readouterr().err
    assert {"walk_000004_depth.png", "motorcycle_depth.png"} < {*written()}


def test_bad_images_fail_the_run_but_not_the_others(acanet, capsys):
    Path("cut.jpg").write_bytes(PHOTO.read_bytes()[:5000])
    Path("huge.png").write_bytes(png_that_claims(60_000, 60_000))
    with pytest.raises(SystemExit, match="2 of 3 images failed"):
        acanet("predict", "cut.jpg", "huge.png", PHOTO, *TO_OUT)
    errors = capsys.readouterr().err
    assert "truncated" in errors and "past the limit" in errors
    assert written() == ["motorcycle_depth.png", "motorcycle_preview.png"]


def test_without_a_camera_there_is_only_a_preview(acanet):
    with pytest.raises(SystemExit, match=r"\(motorcycle\).*--camera FILE or --hfov DEGREES"):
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
    acanet("predict", bag, "--out", "out", "--topic", topic, "--hfov", 70, "--overwrite")
    assert "spot_compressed_000000_depth.png" in written()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.jpg"], "gone.jpg does not exist"),
        (["."], "holds no images"),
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
