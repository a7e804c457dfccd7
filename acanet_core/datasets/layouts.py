"""Recognise a data set from its path."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from acanet_core.datasets import hdf5
from acanet_core.datasets.frames import StoredFrame
from acanet_core.datasets.lists import read_csv, read_list, read_paired_lists
from acanet_core.datasets.tum import read_tum
from acanet_core.errors import AcanetError
from acanet_core.io.paths import is_bag
from acanet_core.io.tum import is_tum
from acanet_core.settings import DatasetOptions

Split = Literal["train", "test"]

# What a folder may hold, with the first pattern that matches taken. The authors' `valid` and
# FastDepth's `val` are NYU's test split, so they are never used for validation.
IN_FOLDER = {
    "train": (
        *("train_rgb_12k.txt", "train_rgb.txt", "*train*.txt"),
        *(hdf5.LABELLED, "nyu2_train.csv", "data/nyu2_train.csv", "train"),
    ),
    "test": (
        *("valid_rgb.txt", "*test*.txt"),
        *(hdf5.LABELLED, "nyu2_test.csv", "data/nyu2_test.csv", "val"),
    ),
}
PLAUSIBLE_MEDIAN_M = (0.2, 10.0)
FRAMES_SAMPLED = 5


def read_frames(
    path: Path, split: Split = "test", reading: DatasetOptions = DatasetOptions()
) -> list[StoredFrame]:
    """A path that is one list, folder of frames or recording gives it all, whatever `split` is."""
    if not (frames := _read(path, split, reading)):
        has_lists = split == "test" and any(path.glob("*.txt"))
        hint = f"; to score another list, name its file, as in {path}/NAME.txt" if has_lists else ""
        raise AcanetError(f"{path} holds no {split} frames in a layout of docs/training.md{hint}")
    _check_scale(path, frames)
    return frames


def _read(path: Path, split: Split, reading: DatasetOptions) -> list[StoredFrame]:
    if not path.exists():
        raise AcanetError(f"{path} does not exist")
    if is_bag(path):
        from acanet_core.datasets.recorded import read_recorded

        return read_recorded(path, reading)
    if is_tum(path):
        return list(read_tum(path, reading.depth_scale).values())
    if path.is_dir():
        for pattern in IN_FOLDER[split]:
            if parts := sorted(each for each in path.glob(pattern) if each.name[0] != "."):
                return [frame for part in parts for frame in _read(part, split, reading)]
        has_splits = (path / "train").is_dir() or (path / "val").is_dir()
        return [] if has_splits else hdf5.read_h5_folder(path)
    if path.suffix.lower() == ".mat":
        return hdf5.read_labelled(path, split)
    if path.suffix.lower() == ".csv":
        return read_csv(path, reading.depth_scale)
    paired = path.name.startswith(("train_rgb", "valid_rgb"))
    return (read_paired_lists if paired else read_list)(path, reading.depth_scale)


def _check_scale(path: Path, frames: Sequence[StoredFrame]) -> None:
    sampled = [each.load().depth_m for each in frames[:: 1 + len(frames) // FRAMES_SAMPLED]]
    readings_m = np.concatenate([depth_m[depth_m > 0] for depth_m in sampled])
    low_m, high_m = PLAUSIBLE_MEDIAN_M
    if readings_m.size and not low_m < (median_m := float(np.median(readings_m))) < high_m:
        raise AcanetError(
            f"the median depth in {path} would be {median_m:.3g} m, which is not a room's; "
            "give the depth scale, the units in a metre"
        )
