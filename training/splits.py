"""The frames that a run learns from, and those that it is validated on. Never the test split."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.datasets.frames import StoredFrame
from acanet_core.datasets.layouts import read_frames
from acanet_core.errors import AcanetError

from .recipe import Data, Source

VALIDATION_LIST = "val.txt"
MOST_VALIDATED = 200
PLACE_POWER = 0.25  # A place's frames are near copies, so it counts as this power of their number.
ONLY_SOURCE = ""  # The name of the data set of a recipe that lists no sources

Frames = list[StoredFrame]


@dataclass
class HeldOut:
    """`share` is that of the training samples whose sources these frames stand for."""

    name: str
    frames: Frames
    share: float = 1.0


@dataclass
class Splits:
    frames: Frames = field(default_factory=list)
    weights: list[float] = field(default_factory=list)  # Each frame's share of the samples
    held_out: list[HeldOut] = field(default_factory=list)
    fingerprint: str = ""  # It holds no path, so that a run can move to another machine.


def read_splits(root: Path, data: Data) -> Splits:
    sources = data.sources or {ONLY_SOURCE: Source(".", 1, data.border_px, data.reading)}
    total = sum(each.share for each in sources.values())
    splits, by_origin = Splits(), dict[Path, HeldOut]()
    for name, source in sorted(sources.items()):
        if not (share := source.share / total):
            continue
        path = root / source.path
        frames = read_frames(path, "train", source.reading)
        listed = (path.parent if path.suffix == ".txt" else path) / VALIDATION_LIST
        if listed.is_file():
            origin, held_out = listed, read_frames(listed, reading=source.reading)
        else:
            origin, (frames, held_out) = path, _hold_out(path, frames, data.held_out)
        held_out = _without_border(held_out, source.border_px)
        by_origin.setdefault(origin.resolve(), HeldOut(name, held_out, 0)).share += share
        checksum = zlib.crc32(frames[0].load().depth_m.data)
        splits.fingerprint += f"{len(frames)} frames, the first with CRC {checksum}\n"
        splits.frames += _without_border(frames, source.border_px)
        splits.weights += (share * _weights_by_place(frames)).tolist()
    splits.held_out = list(by_origin.values())
    return splits


def _hold_out(path: Path, frames: Frames, share: float) -> tuple[Frames, Frames]:
    """Whole places, or else one stretch, because neighbouring frames are near copies."""
    sizes = Counter(each.place for each in frames if each.place)
    small = [place for place, size in sizes.items() if 2 * size <= len(frames)]
    # By name and not by seed, so that runs which are later averaged hold out the same places.
    small.sort(key=lambda place: sha256(place.encode()).digest())
    if places := set(small[: min(max(1, round(share * len(sizes))), len(sizes) - 1)]):
        kept = [each for each in frames if each.place not in places]
        held_out = [each for each in frames if each.place in places]
    else:
        count = min(round(len(frames) * (1 - share)), len(frames) - 1)
        kept, held_out = frames[:count], frames[count:]
    if not kept:
        raise AcanetError(f"{path} has too few frames to hold any out: {len(frames)}")
    return kept, held_out[:: -(-len(held_out) // MOST_VALIDATED)]


def _weights_by_place(frames: Frames) -> NDArray[np.float64]:
    sizes = Counter(each.place for each in frames if each.place)
    weights = np.array([sizes.get(each.place, 1) ** (PLACE_POWER - 1) for each in frames])
    return np.asarray(weights / weights.sum())


def _without_border(frames: Frames, border_px: int) -> Frames:
    if not border_px:
        return frames
    return [replace(each, read=partial(_read_inside, each.read, border_px)) for each in frames]


def _read_inside(
    read: Callable[[], tuple[NDArray[np.uint8], NDArray[Any]]], border_px: int
) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The border is in the colour image's pixels, so the depth is brought to that size."""
    rgb, raw_m = read()
    depth_m = cv2.resize(
        raw_m.astype(np.float32), rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    depth_m[:border_px] = depth_m[-border_px:] = 0
    depth_m[:, :border_px] = depth_m[:, -border_px:] = 0
    return rgb, depth_m


def check_frames(frames: Sequence[StoredFrame]) -> None:
    """Find a bad frame now, and not hours into the run."""
    for stored in tqdm(frames, "checking", unit="frame", leave=False, disable=None):
        try:
            stored.load()
        except AcanetError as error:
            raise AcanetError(f"frame {stored.name}: {error}") from error
