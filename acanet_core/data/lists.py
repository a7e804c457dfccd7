"""Text files that list frames, one a line."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from acanet_core.data.frames import NYU_FOCAL_PX, Pair, StoredFrame
from acanet_core.errors import AcanetError

T = TypeVar("T")

# Where a list's paths start: beside it, above it (DenseDepth), or in one of BTS's two folders
ROOTS = (".", "..", "sync", "official_splits/test")


def read_rows(
    path: Path, columns: str, parse: Callable[..., T], separator: str | None = None
) -> list[T]:
    """`parse` the words of each line, which must be as many as `columns` names."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise AcanetError(f"cannot read {path}: {error}") from error
    rows = []
    for number, line in enumerate(lines, 1):
        if not (content := line.partition("#")[0].strip()):
            continue
        words = [word.strip(' "') for word in content.split(separator)]
        try:
            if len(words) != len(columns.split(separator)):
                raise ValueError(f"expected '{columns}', found {line!r}")
            rows.append(parse(*words))
        except ValueError as error:
            raise AcanetError(f"{path}:{number}: {error}") from None
    if not rows:
        raise AcanetError(f"{path} lists nothing")
    return rows


def locate(name: str, list_path: Path) -> Path:
    # BTS's lists start their relative paths with a slash.
    name, folder = name.replace("\\", "/"), list_path.parent
    for path in *(folder / root / name.lstrip("/") for root in ROOTS), folder / name:
        if path.is_file():
            return path
    raise AcanetError(f"{folder / name.lstrip('/')} does not exist")


def read_list(path: Path, units_per_m: float = 0) -> list[StoredFrame]:
    """BTS's convention, with depth in millimetres."""

    def frame(rgb: str, depth: str, focal_px: str) -> StoredFrame:
        pair = Pair(locate(rgb, path), locate(depth, path), units_per_m or 1000)
        return pair.frame(float(focal_px))

    return read_rows(path, "rgb_path depth_path focal_px", frame)


def read_paired_lists(rgb_list: Path, units_per_m: float = 0) -> list[StoredFrame]:
    """The ACAN authors' `train_rgb_12k.txt`, line for line with `train_depth_12k.txt`."""
    depth_list = rgb_list.with_name(rgb_list.name.replace("_rgb", "_depth"))
    colours, depths = (
        read_rows(path, "path", partial(locate, list_path=path)) for path in (rgb_list, depth_list)
    )
    if len(colours) != len(depths):
        raise AcanetError(
            f"{rgb_list} has {len(colours)} lines, but {depth_list} has {len(depths)}"
        )
    pairs = zip(colours, depths, strict=True)
    return [Pair(*pair, units_per_m or 256).frame(NYU_FOCAL_PX) for pair in pairs]


def read_csv(path: Path, units_per_m: float = 0) -> list[StoredFrame]:
    """DenseDepth's: its test half is 16-bit millimetres, and its training half 255 for 10 m."""
    scale, bits = (1000, 16) if "test" in path.name else (25.5, 8)

    def frame(rgb: str, depth: str) -> StoredFrame:
        pair = Pair(locate(rgb, path), locate(depth, path), units_per_m or scale, bits)
        return pair.frame(NYU_FOCAL_PX)

    return read_rows(path, "rgb_path,depth_path", frame, ",")
