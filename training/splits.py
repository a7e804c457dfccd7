"""The frames that a run learns from, and those that it is validated on. Never the test split."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from acanet_core.datasets.frames import StoredFrame
from acanet_core.datasets.layouts import read_frames
from acanet_core.errors import AcanetError

from .recipe import Data

VALIDATION_LIST = "val.txt"
MOST_VALIDATED = 200


def read_splits(path: Path, data: Data) -> tuple[list[StoredFrame], list[StoredFrame]]:
    frames = read_frames(path, "train", data.reading)
    listed = (path.parent if path.suffix == ".txt" else path) / VALIDATION_LIST
    if listed.is_file():
        return frames, read_frames(listed, reading=data.reading)
    # One stretch, because neighbouring frames are near copies of each other.
    if not (kept := min(round(len(frames) * (1 - data.held_out)), len(frames) - 1)):
        raise AcanetError(f"{path} has too few frames to hold any out: {len(frames)}")
    held_out = frames[kept:]
    return frames[:kept], held_out[:: -(-len(held_out) // MOST_VALIDATED)]


def check_frames(frames: Sequence[StoredFrame]) -> None:
    """Find a bad frame now, and not hours into the run."""
    for stored in tqdm(frames, "checking", unit="frame", leave=False, disable=None):
        try:
            stored.load()
        except AcanetError as error:
            raise AcanetError(f"frame {stored.name}: {error}") from error
