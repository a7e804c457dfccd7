"""Recognise an input from its path."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.images import SUFFIXES, read_photo
from acanet_core.io.output_folder import DEPTH, PREVIEW
from acanet_core.io.video import open_video

BAG_SUFFIXES = {".bag", ".mcap", ".db3"}


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in BAG_SUFFIXES or (path / "metadata.yaml").is_file()


def open_source(path: Path, topic: str = "") -> Source:
    """`topic` picks among the cameras of a bag."""
    if not path.exists():
        raise AcanetError(f"{path} does not exist")
    if is_bag(path):
        from acanet_core.io.bag import open_bag

        return open_bag(path, topic)
    if path.is_dir():
        return _photos(_photos_in(path))
    if path.suffix.lower() in SUFFIXES:
        return _photos([path])
    return open_video(path)


def _photos_in(folder: Path) -> list[Path]:
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not path.name.startswith(".")
        and not path.name.endswith((DEPTH, PREVIEW))
    ]
    if not paths:
        raise AcanetError(f"{folder} holds no pictures ({', '.join(sorted(SUFFIXES))})")
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    """Puts 2.jpg before 10.jpg, and keeps time stamps such as 1.25.jpg before 1.3.jpg."""
    return re.sub(r"(?<![\d.])\d+", lambda number: number[0].zfill(24), path.name), path.name


def _photos(paths: Sequence[Path]) -> Source:
    return Source((LazyImage(path.stem, partial(load_photo, path)) for path in paths), len(paths))


def load_photo(path: Path) -> CameraImage:
    photo = read_photo(path)
    height, width = photo.rgb.shape[:2]
    camera = Camera.centred(width, height, photo.focal_px) if photo.focal_px else None
    return CameraImage(photo.rgb, camera)
