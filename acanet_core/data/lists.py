"""Text files that list frames, one a line."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from acanet_core.data.frames import FrameFiles
from acanet_core.errors import AcanetError

T = TypeVar("T")


def read_rows(path: Path, columns: str, parse: Callable[..., T]) -> list[T]:
    """`parse` the words of each line, which must be as many as `columns` names."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise AcanetError(f"cannot read {path}: {error}") from error
    rows = []
    for number, line in enumerate(lines, 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            if len(words) != len(columns.split()):
                raise ValueError(f"expected '{columns}', found {line!r}")
            rows.append(parse(*words))
        except ValueError as error:
            raise AcanetError(f"{path}:{number}: {error}") from None
    if not rows:
        raise AcanetError(f"{path} lists nothing")
    return rows


def locate(name: str, list_path: Path) -> Path:
    # BTS's lists start their relative paths with a slash.
    name = name.replace("\\", "/")
    relative = list_path.parent / name.lstrip("/")
    for path in relative, list_path.parent / name:
        if path.is_file():
            return path
    raise AcanetError(f"{relative} does not exist")


def read_list(path: Path) -> list[FrameFiles]:
    """BTS's convention, with paths relative to the list and depth in millimetres."""

    def frame(rgb: str, depth: str, focal_px: str) -> FrameFiles:
        return FrameFiles(locate(rgb, path), locate(depth, path), float(focal_px))

    return read_rows(path, "rgb_path depth_path focal_px", frame)
