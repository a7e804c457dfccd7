"""Colour frames with true depth."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import NO_MAP, pinhole_of, sampling_map, source_pixels
from acanet_core.images.files import read_depth, read_photo

PLAUSIBLE_MEDIAN_M = (0.15, 30.0)


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: NDArray[np.uint8]  # (H, W, 3)
    depth_m: NDArray[np.float32]  # (H, W), 0 where there is no reading
    camera: Camera

    def mirrored(self) -> "Frame":
        camera = replace(self.camera, cx=self.camera.width - 1 - self.camera.cx)
        return Frame(self.rgb[:, ::-1].copy(), self.depth_m[:, ::-1].copy(), camera)

    def rectified(self) -> "Frame":
        if not self.camera.distortion:
            return self
        pinhole = pinhole_of(self.camera)
        xy = source_pixels(self.camera, pinhole)
        depth_m = np.asarray(cv2.remap(self.depth_m, xy, NO_MAP, cv2.INTER_NEAREST), np.float32)
        return Frame(sampling_map(self.camera, pinhole).apply(self.rgb), depth_m, pinhole)


@dataclass(frozen=True)
class FrameFiles:
    rgb: Path
    depth: Path
    camera: Camera | float  # Or only the focal length, of a centred pinhole
    units_per_m: float = 1000

    def load(self) -> Frame:
        rgb = read_photo(self.rgb).rgb
        height, width = rgb.shape[:2]
        depth_m = read_depth(self.depth) / np.float32(self.units_per_m)
        readings = depth_m[::4, ::4][depth_m[::4, ::4] > 0]
        low_m, high_m = PLAUSIBLE_MEDIAN_M
        if readings.size and not low_m < (median_m := float(np.median(readings))) < high_m:
            raise AcanetError(
                f"{self.depth} is not in units of 1/{self.units_per_m:g} m: "
                f"its median would be {median_m:g} m"
            )
        full_m = cv2.resize(depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        if isinstance(self.camera, Camera):
            camera = self.camera.for_image(width, height)
        else:
            camera = Camera.centred(width, height, self.camera)
        return Frame(rgb, np.asarray(full_m), camera).rectified()
