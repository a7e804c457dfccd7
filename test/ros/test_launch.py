import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

pytest.importorskip("launch_ros")

from ament_index_python.packages import get_packages_with_prefixes
from sensor_msgs.msg import PointCloud2

from images import relative_error
from probe import PATIENCE_S, array

if "acanet_ros" not in get_packages_with_prefixes():
    pytest.skip("launch_ros finds no built acanet_ros", allow_module_level=True)


@contextmanager
def launched(probe, file, **arguments):
    arguments |= {"namespace": probe.namespace, "image": "cam/image_raw", "source": "demo"}
    command = ["ros2", "launch", "acanet_ros", file, *map(":=".join, arguments.items())]
    with (
        probe.log_path.open("a") as log,
        subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True) as process,
    ):
        probe.processes.append(process)
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGINT)
            process.wait(PATIENCE_S)


def test_the_demo_launches_and_arguments_beat_the_file(probe, demo, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(
        "/**/acanet:\n  ros__parameters: {frame_id: theirs, dense: true, quality: fast}"
    )
    probe.listen("depth/image")
    with launched(
        probe, "depth.launch.py", params_file=str(file), frame_id="7", autostart="true", hfov="41"
    ):
        (depth, *_) = probe.until(lambda: probe.heard["depth/image"])
        probe.until(lambda: probe.status().get("calibration") == "hfov 41")
    assert depth.header.frame_id == "7" and (array(depth) > 0).all()
    assert relative_error(array(depth), demo.depth_m) < 0.3
    assert probe.log.count("finished cleanly") == 2


def test_mapping_leaves_a_mesh(probe, tmp_path):
    pytest.importorskip("open3d")
    arguments = {"map_frame": "camera_optical_frame", "mesh_path": str(tmp_path / "map.ply")}
    probe.listen("acanet_map/map", PointCloud2)
    with launched(probe, "mapping.launch.py", quality="fast", **arguments):
        probe.until(lambda: any(each.width for each in probe.heard["acanet_map/map"]))
    assert b"element face" in (tmp_path / "map.ply").read_bytes()
    assert probe.log.count("finished cleanly") == 3
