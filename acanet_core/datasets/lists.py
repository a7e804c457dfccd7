"""Text files that list frames, one a line."""

from functools import partial
from pathlib import Path

from acanet_core.datasets.frames import NYU_FOCAL_PX, Intrinsics, Pair, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.io.rows import finite, locate, read_rows

LIST_COLUMNS = (
    "rgb_path depth_path focal_px",
    "rgb_path depth_path fx fy cx cy",
    "rgb_path depth_path fx fy cx cy place",
)


def read_list(path: Path, units_per_m: float = 0) -> list[StoredFrame]:
    """BTS's convention, or the same with full intrinsics and a place. Depth is in millimetres."""

    def frame(rgb: str, depth: str, *rest: str) -> StoredFrame:
        pair = Pair(locate(rgb, path), locate(depth, path), units_per_m or 1000)
        if len(rest) == 1:
            return pair.frame(finite(rest[0]))
        return pair.frame(Intrinsics(*map(finite, rest[:4])), *rest[4:])

    return read_rows(path, LIST_COLUMNS, frame)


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

    return read_rows(path, "rgb_path depth_path", frame)
