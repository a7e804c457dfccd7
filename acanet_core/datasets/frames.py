"""Colour frames with true depth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import NO_MAP, pinhole_of, sampling_map, source_pixels
from acanet_core.io.images import read_depth, read_photo

NYU_FOCAL_PX = 518.86


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: NDArray[np.uint8]  # (H, W, 3)
    depth_m: NDArray[np.float32]  # (H, W), 0 where there is no reading
    camera: Camera

    def mirrored(self) -> "Frame":
        camera = replace(self.camera, cx=self.camera.width - 1 - self.camera.cx)
        return Frame(self.rgb[:, ::-1].copy(), self.depth_m[:, ::-1].copy(), camera)

    def cropped(self, left: int, top: int, width: int, height: int) -> "Frame":
        kept = np.s_[top : top + height, left : left + width]
        camera = self.camera.cropped(left, top, width, height)
        return Frame(self.rgb[kept], self.depth_m[kept], camera)

    def rectified(self) -> "Frame":
        if not self.camera.distortion:
            return self
        pinhole = pinhole_of(self.camera)
        xy = source_pixels(self.camera, pinhole)
        depth_m = np.asarray(cv2.remap(self.depth_m, xy, NO_MAP, cv2.INTER_NEAREST), np.float32)
        return Frame(sampling_map(self.camera, pinhole).apply(self.rgb), depth_m, pinhole)


class Intrinsics(NamedTuple):
    """Intrinsics in the pixels of a colour image whose size is not known until it is read."""

    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True)
class StoredFrame:
    """A frame on disk, in any layout. It pickles, so that worker processes can load it."""

    name: str
    read: Callable[[], tuple[NDArray[np.uint8], NDArray[Any]]]  # Colour, and depth in metres
    camera: Camera | Intrinsics | float  # The last is the focal length of a centred pinhole.
    place: str = ""  # Frames of one place are near copies; empty where the layout does not say
    image: Path | None = None  # Its stem is the name that `acanet predict` gives this frame.

    def load(self) -> Frame:
        rgb, raw_m = self.read()
        height, width = rgb.shape[:2]
        depth_m = np.where(np.isfinite(raw_m) & (raw_m > 0), raw_m, 0).astype(np.float32)
        full_m = cv2.resize(depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        if isinstance(self.camera, Camera):
            camera = self.camera.for_image(width, height)
        elif isinstance(self.camera, Intrinsics):
            camera = Camera(width, height, *self.camera).checked()
        else:
            camera = Camera.centred(width, height, self.camera).checked()
        return Frame(np.ascontiguousarray(rgb), np.asarray(full_m), camera).rectified()


@dataclass(frozen=True)
class Pair:
    """A colour file and a depth PNG."""

    rgb: Path
    depth: Path
    units_per_m: float
    bits: int = 16

    def __call__(self) -> tuple[NDArray[np.uint8], NDArray[Any]]:
        depth_m = read_depth(self.depth, self.bits) / np.float32(self.units_per_m)
        return read_photo(self.rgb).rgb, depth_m

    def frame(self, camera: Camera | Intrinsics | float, place: str = "") -> StoredFrame:
        return StoredFrame(str(self.depth), self, camera, place, self.rgb)
