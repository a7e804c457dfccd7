import subprocess
import sys

import cv2
import numpy as np

from acanet_core.io.images import read_depth
from images import relative_error, texture
from probe import PATIENCE_S, Image, array


def test_a_folder_plays_in_order_and_loops_past_a_bad_file(probe, tmp_path):
    (folder := tmp_path / "my walk").mkdir()
    for number in 1, 2, 10:
        cv2.imwrite(str(folder / f"{number}.png"), texture(width=24 * number))
    (folder / "3.png").write_text("damaged")
    probe.listen("image", Image)
    probe.start("player_node", source=str(folder), rate=10)
    probe.until(lambda: len(probe.heard["image"]) > 6)
    assert "24 48 240 24" in " ".join(str(each.width) for each in probe.heard["image"])
    assert any(np.array_equal(array(m), texture(24)[..., ::-1]) for m in probe.heard["image"])
    assert probe.log.count("skipped 3") == 1


def test_a_missing_source_is_one_line(probe):
    assert probe.start("player_node", source="/no/video.mp4").wait(PATIENCE_S) == 1
    assert probe.log == "error: /no/video.mp4 does not exist\n"


def test_the_demo_streams_through_both_nodes(tmp_path, demo):
    command = [sys.executable, "-m", "acanet_ros.demo", "--out", tmp_path, "--seconds", "2"]
    assert " Hz of depth, preview and cloud" in subprocess.check_output(command, text=True)
    assert relative_error(read_depth(tmp_path / "motorcycle_depth.png") / 1000, demo.depth_m) < 0.25
    assert cv2.imread(str(tmp_path / "motorcycle_preview.png")).shape == (500, 741, 3)
    assert (tmp_path / "motorcycle.ply").stat().st_size > 15 * 60_000
