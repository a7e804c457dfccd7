"""Colour frames with true depth, from a list file."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.images.files import read_depth_mm, read_photo

PLAUSIBLE_MEDIAN_M = (0.15, 30.0)


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: NDArray[np.uint8]  # (H, W, 3)
    depth_m: NDArray[np.float32]  # (H, W), 0 where there is no reading
    camera: Camera

    def mirrored(self) -> "Frame":
        camera = replace(self.camera, cx=self.camera.width - 1 - self.camera.cx)
        return Frame(self.rgb[:, ::-1].copy(), self.depth_m[:, ::-1].copy(), camera)


@dataclass(frozen=True)
class FrameFiles:
    rgb: Path
    depth: Path
    focal_px: float

    def load(self) -> Frame:
        rgb = read_photo(self.rgb).rgb
        height, width = rgb.shape[:2]
        depth_m = read_depth_mm(self.depth).astype(np.float32) / np.float32(1000)
        readings = depth_m[::4, ::4][depth_m[::4, ::4] > 0]
        low_m, high_m = PLAUSIBLE_MEDIAN_M
        if readings.size and not low_m < (median_m := float(np.median(readings))) < high_m:
            raise AcanetError(f"{self.depth} is not in millimetres: its median is {median_m:g} m")
        full_m = cv2.resize(depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return Frame(rgb, np.asarray(full_m), Camera.centred(width, height, self.focal_px))


def read_list(path: Path) -> list[FrameFiles]:
    """Read `rgb_path depth_path focal_px` lines, with paths relative to the list."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise AcanetError(f"cannot read the frame list {path}: {error}") from error
    frames = []
    for number, line in enumerate(lines, 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            rgb, depth, focal = words
            frame = FrameFiles(_locate(rgb, path), _locate(depth, path), float(focal))
        except ValueError:
            raise AcanetError(
                f"{path}:{number}: expected 'rgb_path depth_path focal_px', found {line!r}"
            ) from None
        for file in frame.rgb, frame.depth:
            if not file.is_file():
                raise AcanetError(f"{path}:{number}: {file} does not exist")
        frames.append(frame)
    if not frames:
        raise AcanetError(f"{path} lists no frames")
    return frames


def _locate(name: str, list_path: Path) -> Path:
    # BTS's lists start their relative paths with a slash.
    name = name.replace("\\", "/")
    relative = list_path.parent / name.lstrip("/")
    return Path(name) if name.startswith("/") and not relative.exists() else relative
