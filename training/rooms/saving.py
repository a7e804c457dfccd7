"""Files that are written once, and never replaced."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.files import atomic_path

JPEG_QUALITY, PNG_COMPRESSION = 85, 7
STEPS_PER_M = 500  # Depth is rounded to 2 mm, which keeps the files small.
MAX_DEPTH_M = 13  # What 16 bits hold in TUM's units. Farther pixels are written as unknown.


def write_once(path: Path, content: bytes) -> None:
    """A file that already holds `content` is what a stopped run left, and no conflict."""
    if not path.exists():
        with atomic_path(path) as partial:
            partial.write_bytes(content)
    elif path.read_bytes() != content:
        raise AcanetError(f"{path} exists, and this run would change it; choose another --out")


def frame_files(stem: str) -> tuple[str, str]:
    return f"{stem}.jpg", f"{stem}.png"


def write_frame(
    folder: Path, stem: str, rgb: NDArray[np.uint8], depth_m: NDArray[np.float32], units_per_m: int
) -> None:
    steps = (np.where(depth_m < MAX_DEPTH_M, depth_m, 0) * STEPS_PER_M).round()
    depth = (steps * (units_per_m // STEPS_PER_M)).astype(np.uint16)
    jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    png = cv2.imencode(".png", depth, [cv2.IMWRITE_PNG_COMPRESSION, PNG_COMPRESSION])[1]
    for name, encoded in zip(frame_files(stem), (jpeg, png), strict=True):
        write_once(folder / name, encoded.tobytes())
