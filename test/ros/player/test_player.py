import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from videos import number_shown, punch_hole, write_video

from acanet_core.geometry.calibration import Calibration
from acanet_core.io.camera_image import CameraImage
from acanet_core.io.images import read_depth
from images import relative_error, texture
from probe import PATIENCE_S, Image, array, header, info
from samples.recordings import Bag, calibration_text

own_camera_info = pytest.importorskip("acanet_ros.player.camera_info").own_camera_info


def test_a_folder_plays_in_order_and_loops_past_a_bad_file(probe, tmp_path):
    (folder := tmp_path / "my walk").mkdir()
    for number in 1, 2, 10:
        cv2.imwrite(str(folder / f"{number}.png"), texture(width=24 * number))
    (folder / "3.png").write_text("damaged")
    (folder / "4.cr2").write_text("a raw photograph")
    probe.listen("image", Image)
    probe.start("player_node", source=str(folder), rate=10)
    probe.until(lambda: len(probe.heard["image"]) > 6)
    assert "24 48 240 24" in " ".join(str(each.width) for each in probe.heard["image"])
    assert any(np.array_equal(array(m), texture(24)[..., ::-1]) for m in probe.heard["image"])
    assert probe.log.count("skipped 3") == probe.log.count("4.cr2") == 1


def test_a_video_plays_past_its_damage_and_names_the_loss(probe, tmp_path):
    punch_hole(video := write_video(tmp_path / "walk.avi", codec="mjpeg"))
    probe.listen("image", Image)
    probe.start("player_node", source=str(video))
    probe.until(lambda: {0, 29} <= {number_shown(array(each)) for each in probe.heard["image"]})
    probe.until(lambda: "of its 30 frames are lost" in probe.log)


def test_a_bag_with_wrong_camera_info_plays_and_a_calibration_file_mends_it(probe, scene, tmp_path):
    with Bag(tmp_path / "bag") as bag:
        bag.picture(1.0, scene.rgb, scene.camera.resized(640, 360))
    (file := tmp_path / "camera.yaml").write_text(calibration_text(scene.camera))
    probe.listen("depth/camera_info")
    probe.start("player_node", source=str(tmp_path / "bag"), rate=5)
    probe.start()
    probe.reports("the image is 370x250 but the calibration is for 640x360")
    assert probe.set("calibration", str(file)).successful
    (*_, given) = probe.until(lambda: probe.heard["depth/camera_info"])
    assert given.k[0] == pytest.approx(scene.camera.fx)


def test_camera_info_is_passed_on_whole_and_a_rectified_topic_loses_its_distortion(scene):
    stated = info(replace(scene.camera, distortion=(-0.3, 0.1, 0, 0, 0)))
    stated.p[[0, 3]], stated.binning_x, stated.roi.x_offset = (480, -48), 2, 10
    own = Calibration.from_message(stated)
    raw, rectified = (
        own_camera_info(header(), CameraImage(scene.rgb, own, topic))
        for topic in ("image_raw", "image_rect")
    )
    assert Calibration.from_message(raw) == own
    assert (rectified.k[0], rectified.p[3], any(rectified.d)) == (480, -48, False)


def test_a_missing_source_is_one_line(probe):
    assert probe.start("player_node", source="/no/video.mp4").wait(PATIENCE_S) == 1
    assert probe.log == "error: /no/video.mp4 does not exist\n"


def test_the_demo_streams_through_both_nodes(tmp_path, demo):
    command = [sys.executable, "-m", "acanet_ros.demo", "--out", tmp_path, "--seconds", "2"]
    assert " Hz of depth, preview and cloud" in subprocess.check_output(command, text=True)
    assert relative_error(read_depth(tmp_path / "motorcycle_depth.png") / 1000, demo.depth_m) < 0.25
    assert cv2.imread(str(tmp_path / "motorcycle_preview.png")).shape == (500, 741, 3)
    assert (tmp_path / "motorcycle.ply").stat().st_size > 15 * 60_000
