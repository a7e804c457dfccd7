"""From light to pixels: distortion, exposure, noise and rectification."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose
from acanet_core.geometry.sampling import sampling_map

from .lens import with_barrel
from .materials import GAMMA
from .renderer import Renderer
from .shapes import Floats

DISTORTED_SHARE, DIM_SHARE = 0.3, 0.2
TARGET_GREY, AUTO_EXPOSURE = 0.22, 0.7  # The second is 1 for exposure that reaches the target.
OPTICAL_BLUR_PX, NOISE_LEVELS = 0.5, 1.5
READ_NOISE_ELECTRONS, DEMOSAIC_BLUR_PX = 2.0, 0.6


@dataclass(frozen=True)
class Dimness:
    exposure: float  # Of what auto-exposure would give with enough light
    electrons: float  # Of a white pixel

    def applied(self, image: Floats, rng: np.random.Generator) -> Floats:
        signal = np.maximum(image, 0) * self.exposure * self.electrons
        noise = rng.standard_normal(image.shape, np.float32)
        noise *= np.sqrt(signal + READ_NOISE_ELECTRONS**2)
        return (signal + cv2.GaussianBlur(noise, (0, 0), DEMOSAIC_BLUR_PX)) / self.electrons


@dataclass(frozen=True)
class Sensor:
    """By default it has no distortion, and enough light."""

    barrel: float = 0.0
    dimness: Dimness | None = None

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "Sensor":
        barrel = rng.uniform(0.2, 0.9) * (rng.random() < DISTORTED_SHARE)
        dimness = Dimness(rng.uniform(0.15, 0.6), 10 ** rng.uniform(2.3, 3.3))
        return cls(barrel, dimness if rng.random() < DIM_SHARE else None)

    def image(
        self, renderer: Renderer, pinhole: Camera, world_from_camera: Pose, rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        """RGB, taken through the distorting lens and then rectified to `pinhole`."""
        camera = with_barrel(pinhole, self.barrel)
        image = renderer.radiance(camera, world_from_camera, rng)
        image *= (TARGET_GREY / np.minimum(image, 1).mean()) ** AUTO_EXPOSURE
        if self.dimness:
            apart = np.random.Generator(rng.bit_generator.jumped())  # type: ignore[attr-defined]
            image = self.dimness.applied(image, apart)
        toned = (1.35 * image / (1 + 0.45 * image)).clip(0, 1) ** (1 / GAMMA)
        levels = 255 * cv2.GaussianBlur(toned, (0, 0), OPTICAL_BLUR_PX)
        rgb = (levels + rng.normal(0, NOISE_LEVELS, image.shape)).clip(0, 255).astype(np.uint8)
        return sampling_map(camera, pinhole).apply(rgb) if self.barrel else rgb
