"""Recognise an input from its path."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.images import SUFFIXES, read_photo
from acanet_core.io.output_folder import DEPTH, PREVIEW, RECTIFIED, has_preview
from acanet_core.io.paths import is_bag, visible_in

UpDirection = Callable[[CameraImage], NDArray[np.float64] | None]  # In the optical frame

MOST_NAMED = 10  # Of the files of one kind that a folder leaves out


def open_source(path: Path, topic: str = "") -> Source:
    """`topic` picks among the cameras of a bag."""
    if not path.exists():
        raise AcanetError(f"{path} does not exist")
    if is_bag(path):
        from acanet_core.io.bag import open_bag

        return open_bag(path, topic)
    if files := image_files(path):
        entries = (LazyImage(file.stem, partial(read_photo, file)) for file in files)
        return Source(entries, len(files))
    if path.is_dir():
        kinds = ", ".join(sorted(SUFFIXES))
        raise AcanetError("; ".join([f"{path} holds no images ({kinds})", *left_out_of(path)]))

    from acanet_core.io.video_file import open_video

    return open_video(path)


def image_files(path: Path) -> list[Path]:
    """The image that `path` is, or those of a folder; none for a video or a bag."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES else []
    return [] if is_bag(path) else [file for file in visible_in(path) if not _why_left_out(file)]


def left_out_of(path: Path) -> list[str]:
    """A line for each kind of file that a folder of images holds besides them."""
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for file in visible_in(path) if path.is_dir() and not is_bag(path) else []:
        if why := _why_left_out(file):
            names[why, file.suffix.lower()].append(file.name)
    return [
        f"left out of {path}, as {why}: {', '.join(listed[:MOST_NAMED])}"
        + (f" and {len(listed) - MOST_NAMED} more" if len(listed) > MOST_NAMED else "")
        for (why, _), listed in names.items()
    ]


def _why_left_out(file: Path) -> str:
    if file.is_dir():
        return "a folder"
    if file.suffix.lower() not in SUFFIXES:
        return "not an image of a known kind"
    if file.name.endswith((DEPTH, PREVIEW)) or (
        file.name.endswith(RECTIFIED) and has_preview(file)
    ):
        return "depth or an earlier result"
    return ""


def unknown_up(image: CameraImage) -> None:
    return None


def read_up(path: Path) -> UpDirection:
    """Which way is up in each image of an input, which only a bag's TF can say."""
    if is_bag(path):
        from acanet_core.io.bag_files import read_bag
        from acanet_core.io.bag_poses import BagMount

        with suppress(AcanetError), read_bag(path) as reader:  # Reading the images names damage.
            return BagMount(reader).up
    return unknown_up
