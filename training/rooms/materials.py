"""Textures: drawn at random, or cut from photographs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from acanet_core.errors import AcanetError
from acanet_core.io.images import SUFFIXES, read_photo

from .draws import one_of
from .shapes import Floats

TILE_PX = 192
GAMMA = 2.2
PHOTO_BORDER_PX = 12  # Left out: data sets pad their images with white.
MIN_PHOTO_PX = 48
PLANK_PX, FLOOR_TILE_PX = 16, 48
SATURATIONS = (0.03, 0.15, 0.7)


@dataclass(frozen=True, eq=False)
class Material:
    texture: Floats  # (TILE_PX, TILE_PX, 3), linear reflectance
    span_m: float = 1.0  # That the texture covers, before it repeats as its mirror image


def photos_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in SUFFIXES)
    if not (photos := sorted(found)):
        raise AcanetError(f"{folder} is no folder of images; textures are cut from photographs")
    return photos


class Materials:
    """Each method draws a new material of its kind."""

    def __init__(self, rng: np.random.Generator, photos: Sequence[Path]) -> None:
        self._rng, self._photos = rng, photos

    def paint(self) -> Material:
        return self._painted(self._tint())

    def wall(self) -> Material:
        self._tint()  # Every kind starts with this draw.
        u = self._rng.uniform
        lightness, warmth = u(0.6, 0.92), u(-1, 1) * np.array([0.06, 0, -0.12])
        return self._painted(lightness * np.exp(warmth + u(-0.04, 0.04, 3)))

    def wood(self) -> Material:
        return _material(self._timber())

    def planks(self) -> Material:
        image, u = self._timber(), self._rng.uniform
        for plank in np.split(image, TILE_PX // PLANK_PX):
            joint = self._rng.integers(TILE_PX)
            plank *= u(0.88, 1.12)
            plank[:, :joint] *= u(0.9, 1.1)
            plank[0] *= 0.8
        return _material(image, 1.5)

    def tiles(self) -> Material:
        u = self._rng.uniform
        colour = 0.5 * self._tint() + u(0.1, 0.45)
        image = colour * (1 + 0.03 * self._grain(24, 24) + 0.02 * self._grain(96, 96))
        span_m, grout = u(0.5, 2), u(0.2, 0.8)
        image[::FLOOR_TILE_PX] = image[:, ::FLOOR_TILE_PX] = grout
        return _material(image, span_m)

    def cloth(self) -> Material:
        tint, u = self._tint(), self._rng.uniform
        if self._rng.random() < 0.5:
            image = self._patch(0.1, 0.3, tries=6)
        else:
            image = tint * (1 + 0.03 * self._grain(12, 12))
        image = image * u(0.4, 0.75) / (image.mean() + 0.25)
        weave = 1 + u(0.01, 0.12) * self._grain(TILE_PX, TILE_PX)
        return _material(image * weave, u(0.4, 1.2))

    def printed(self) -> Material:
        self._tint()
        return _material(self._patch(0.3, 1, tries=1), self._rng.uniform(0.25, 0.7))

    def leaf(self) -> Material:
        green = np.array([0.03, 0, 0.02], np.float32)
        shape = self.paint().texture.shape
        green[1] = self._rng.uniform(0.06, 0.2)
        return Material(np.full(shape, green))

    def _tint(self) -> Floats:
        lightness, hue = self._rng.uniform(0.08, 0.95), self._rng.uniform(-1, 1, 3)
        return lightness * np.exp(hue * one_of(self._rng, SATURATIONS))

    def _painted(self, colour: Floats) -> Material:
        return _material(colour * (1 + 0.006 * self._grain(8, 8) + 0.006 * self._grain(96, 96)))

    def _timber(self) -> Floats:
        self._tint()
        u = self._rng.uniform
        colour = u(0.25, 0.85) * np.array([1, u(0.62, 0.85), u(0.35, 0.62)])
        return colour * (1 + u(0.02, 0.1) * self._grain(96, 6))

    def _grain(self, rows: int, columns: int) -> Floats:
        return _as_tile(self._rng.standard_normal((rows, columns)))[..., None]

    def _patch(self, least: float, most: float, tries: int) -> Floats:
        """The most even of a few squares of a photograph, sized as shares of its shorter side."""
        path = one_of(self._rng, self._photos)
        rgb = read_photo(path).rgb
        if min(rgb.shape[:2]) < MIN_PHOTO_PX:
            raise AcanetError(f"{path} is too small for a texture: under {MIN_PHOTO_PX} pixels")
        rgb = rgb[PHOTO_BORDER_PX:-PHOTO_BORDER_PX, PHOTO_BORDER_PX:-PHOTO_BORDER_PX]
        squares = []
        for _ in range(tries):
            side = int(min(rgb.shape[:2]) * self._rng.uniform(least, most))
            top, left = (self._rng.integers(each - side + 1) for each in rgb.shape[:2])
            squares.append(_as_tile(rgb[top : top + side, left : left + side]) / 255)
        return min(squares, key=_unevenness)


def _as_tile(image: Floats) -> Floats:
    return cv2.resize(image, (TILE_PX, TILE_PX), interpolation=cv2.INTER_CUBIC)


def _unevenness(image: Floats) -> float:
    blocks = cv2.resize(image, (4, 4), interpolation=cv2.INTER_AREA)
    return float(blocks.std((0, 1)).sum() / (image.mean() + 0.02))


def _material(image: Floats, span_m: float = 1.0) -> Material:
    return Material(image.clip(0.01, 1).astype(np.float32) ** GAMMA, span_m)
