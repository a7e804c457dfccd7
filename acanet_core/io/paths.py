"""What a path holds, judged by names alone."""

import re
from pathlib import Path

from acanet_core.io.images import SUFFIXES

STORAGE_SUFFIXES = {".mcap", ".db3"}  # ROS 2's


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in {".bag", *STORAGE_SUFFIXES}
    suffixes = {each.suffix.lower() for each in visible_in(path)}
    stored = not suffixes.isdisjoint({".zstd", *STORAGE_SUFFIXES})
    described = (path / "metadata.yaml").is_file()
    if suffixes & {".txt", *SUFFIXES}:  # Images or a data set, unless it is plainly a bag
        return stored and described
    return stored or described


def storage_files(folder: Path) -> list[Path]:
    return [path for path in visible_in(folder) if path.suffix in STORAGE_SUFFIXES]


def visible_in(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if path.name[0] != "."), key=_natural_order)


def frame_name(recording: Path, index: int) -> str:
    """The name of one frame of a video or a bag."""
    return f"{recording.absolute().stem}_{index:06d}"


def _natural_order(path: Path) -> tuple[str, str]:
    """Puts 2.jpg before 10.jpg, and keeps time stamps such as 1.25.jpg before 1.3.jpg."""
    return re.sub(r"(?<![\d.])\d+", lambda number: number[0].zfill(24), path.name), path.name
