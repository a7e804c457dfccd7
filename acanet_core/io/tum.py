"""The text files of a TUM RGB-D folder."""

from pathlib import Path

from acanet_core.geometry.poses import Trajectory
from acanet_core.io.rows import finite, locate, number, read_rows

CALIBRATION = "camera.yaml"


def is_tum(folder: Path) -> bool:
    return (folder / "rgb.txt").is_file()


def read_stamped(path: Path) -> list[tuple[float, Path]]:
    return read_rows(path, "timestamp filename", lambda t, name: (finite(t), locate(name, path)))


def read_trajectory(folder: Path) -> Trajectory:
    """World from camera."""
    path, columns = folder / "groundtruth.txt", "timestamp tx ty tz qx qy qz qw"
    return Trajectory(read_rows(path, columns, lambda *words: [number(word) for word in words]))
