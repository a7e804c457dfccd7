"""Recognise a data set from its path."""

from pathlib import Path

from acanet_core.data.frames import FrameFiles
from acanet_core.data.lists import read_list
from acanet_core.data.tum import is_tum, read_tum


def read_frames(path: Path) -> list[FrameFiles]:
    if is_tum(path):
        return list(read_tum(path).values())
    return read_list(path / "test.txt" if path.is_dir() else path)
