"""Which file of a folder of predictions belongs to each frame. A guess is never made."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from acanet_core.datasets.frames import Pair, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.io.output_folder import DEPTH

SUFFIXES = (".png", ".npy")
TAG = DEPTH.removesuffix(".png")
OWN_FOLDERS = "give each folder of images its own folder of predictions, of the same name"


def match_predictions(frames: Sequence[StoredFrame], folder: Path) -> dict[StoredFrame, Path]:
    if not folder.is_dir():
        raise AcanetError(f"{folder} is not a folder of predictions")
    by_stem = _files_by_stem(folder, {each.resolve() for frame in frames for each in _own(frame)})
    found = {frame: _candidates(frame, by_stem, folder) for frame in frames}
    if missing := [frame for frame in frames if not found[frame]]:
        image = _own(missing[0])[0]
        raise AcanetError(
            f"{folder} has no prediction for {len(missing)} of {len(frames)} frames; the first "
            f"is {image}, which needs {image.stem}{DEPTH} or {image.stem}.npy"
        )
    chosen = {each: max(files, key=lambda file: len(file.parts)) for each, files in found.items()}
    taken, stems = set(chosen.values()), {_own(frame)[0].stem for frame in frames}
    owners: dict[Path, Path] = {}
    for frame in frames:
        image, file = _own(frame)[0], chosen[frame]
        if (owner := owners.setdefault(file, image)) != image:
            raise AcanetError(f"{file} could belong to {owner} or to {image}; {OWN_FOLDERS}")
        if rivals := [each for each in found[frame] if each not in taken]:
            raise AcanetError(f"{file} and {rivals[0]} could both be the prediction for {image}")
        # `acanet predict` numbers the second of two images that have one stem.
        second = file.with_name(f"{image.stem}_2{DEPTH}")
        if f"{image.stem}_2" not in stems and second.exists():
            raise AcanetError(f"{file} and {second} could both belong to {image}; {OWN_FOLDERS}")
    return chosen


def _own(frame: StoredFrame) -> list[Path]:
    """The frame's image, then its true depth if that is a file."""
    image = frame.image or Path(frame.name)
    return [image, frame.read.depth] if isinstance(frame.read, Pair) else [image]


def _files_by_stem(folder: Path, excluded: set[Path]) -> dict[str, list[Path]]:
    """Without the data set's own files, among which the predictions may lie."""
    by_stem = defaultdict(list)
    for parent, _, names in os.walk(folder, followlinks=True):
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() in SUFFIXES and path.resolve() not in excluded:
                by_stem[path.stem].append(path)
    return by_stem


def _candidates(frame: StoredFrame, by_stem: dict[str, list[Path]], folder: Path) -> list[Path]:
    """Files named after the image, or failing that after the true depth, in folders that fit."""
    own = [each.absolute() for each in _own(frame)]
    image = own[0]
    in_bts = f"{image.parent.name}_{image.stem}"
    for stems in [f"{image.stem}{TAG}", image.stem, image.name, in_bts], [own[-1].stem]:
        if files := [
            file
            for stem in dict.fromkeys(stems)
            for file in by_stem.get(stem, ())
            if any(_in_order(file.parent.relative_to(folder).parts, each.parts) for each in own)
        ]:
            return files
    return []


def _in_order(some: Iterable[str], among: Iterable[str]) -> bool:
    rest = iter(among)
    return all(each in rest for each in some)
