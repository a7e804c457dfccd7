"""A folder of results, in which no two inputs share a name and nothing is replaced unasked."""

import re
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from acanet_core.errors import AcanetError
from acanet_core.files import numbered
from acanet_core.io.paths import frame_name

DEPTH, PREVIEW, CLOUD = ENDINGS = "_depth.png", "_preview.png", ".ply"
RECTIFIED, INTRINSICS = "_rectified.png", "_camera.yaml"  # Only of a distorted image
ALL_ENDINGS = (*ENDINGS, RECTIFIED, INTRINSICS)


class OutputFolder:
    def __init__(self, path: Path) -> None:
        if path.is_file():
            raise AcanetError(f"{path} is a file, not a folder to write to")
        make_writable(path)
        self.path = path
        self._taken: set[str] = set()

    def keep(self, files: Iterable[Path]) -> None:
        """Give no result a name that one of these files has."""
        self._taken |= {file.name.casefold() for file in files}

    def reserve(self, stem: str) -> str:
        """`stem`, or `stem_2` and so on if that is taken, even on a disk that ignores case."""
        for name in numbered(stem):
            files = {f"{name}{ending}".casefold() for ending in ALL_ENDINGS}
            if files.isdisjoint(self._taken):
                break
        self._taken |= files
        return name

    def file(self, name: str, ending: str) -> Path:
        return self.path / f"{name}{ending}"


def results_in(folder: Path, images: Iterable[Path], recordings: Iterable[Path]) -> list[Path]:
    """The files that have the names of results for these images, and these recordings' frames."""
    names: set[str] = set()
    for image in images:
        names.add(next(name for name in numbered(image.stem.casefold()) if name not in names))
    series = {frame_name(path, 0).casefold().rpartition("_")[0] for path in recordings}

    def is_result(name: str) -> bool:
        frame = re.fullmatch(r"(.*)_\d{6,}(_\d+)?", name)
        return name in names or bool(frame and frame[1] in series)

    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [file for file in files if is_result(result_name(file).casefold())]


def result_name(file: Path) -> str:
    """NAME, of NAME_depth.png and the like; empty for any other file."""
    ending = next((each for each in ALL_ENDINGS if file.name.endswith(each)), file.name)
    return file.name.removesuffix(ending)


def has_preview(file: Path) -> bool:
    """Every result has one, which tells it from a sensor's or a user's file of the same name."""
    return bool(name := result_name(file)) and file.with_name(name + PREVIEW).exists()


def refuse_to_replace(files: Collection[Path]) -> None:
    if files:
        first, *others = files
        subject = f"{first} and {len(others)} more exist" if others else f"{first} exists"
        raise AcanetError(f"{subject}; choose another --out, or replace with --overwrite")


def make_writable(folder: Path) -> None:
    """Make the folder, and find out before any work is spent whether it takes files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise AcanetError(f"cannot write to {folder}: {error.strerror}") from error
