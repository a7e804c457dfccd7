"""Puts parts into a room, in the frame of the piece that is being built."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .draws import one_of
from .materials import Material, Materials
from .shapes import Floats, Shape, rotation, unit_mesh

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Part:
    """One convex solid."""

    shape: Shape
    centre_m: Floats
    size_m: Floats
    axes: Floats  # (3, 3): world from part
    material: Material
    glow: float = 0.0  # The light that it gives

    @property
    def vertices_m(self) -> Floats:
        return (unit_mesh(self.shape)[0] * self.size_m) @ self.axes.T + self.centre_m

    @property
    def triangles(self) -> Floats:
        return unit_mesh(self.shape)[1]


@dataclass(frozen=True, eq=False)
class Builder:
    """A piece's frame has its origin on the floor, at the middle of its back, and y forward."""

    rng: np.random.Generator
    room_m: Floats  # The room's length, width and height
    new: Materials
    woods: list[Material]
    paints: list[Material]
    prints: list[Material]
    cloths: list[Material]
    parts: list[Part]
    origin_m: Floats
    heading_rad: float = 0.0

    @classmethod
    def empty(cls, rng: np.random.Generator, room_m: Floats, photos: Sequence[Path]) -> "Builder":
        new = Materials(rng, photos)
        stock = (new.wood, 3), (new.paint, 10), (new.printed, 8), (new.cloth, 5)
        woods, paints, prints, cloths = ([make() for _ in range(n)] for make, n in stock)
        return cls(rng, room_m, new, woods, paints, prints, cloths, [], np.zeros(3))

    def pick(self, *groups: Sequence[T]) -> T:
        """One of one of the groups, which are equally likely whatever their sizes."""
        return one_of(self.rng, one_of(self.rng, groups))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def at(self, x_m: float, y_m: float, heading_rad: float) -> "Builder":
        """A builder of the same parts, in a frame that is given in this one's."""
        origin_m = self._in_world((x_m, y_m, 0))
        return replace(self, origin_m=origin_m, heading_rad=self.heading_rad + heading_rad)

    def against_wall(self) -> "Builder":
        (x, y, _), along = self.room_m, self.rng.uniform(0.05, 0.95)
        wall = int(self.rng.choice(4, p=np.array([x, y, x, y]) / (2 * x + 2 * y)))
        foot = [(along * x, 0), (x, along * y), (along * x, y), (0, along * y)][wall]
        return self.at(*foot, wall * math.pi / 2)

    def in_the_open(self) -> "Builder":
        x_m, y_m = self.rng.uniform(0.6, self.room_m[:2] - 0.6)
        return self.at(x_m, y_m, self.rng.uniform(0, 6.3))

    def add(
        self,
        foot_m: ArrayLike,
        size_m: ArrayLike,
        material: Material,
        shape: Shape = Shape.BOX,
        angles_rad: Sequence[float] = (0, 0, 0),
        glow: float = 0.0,
    ) -> None:
        """`foot_m` is the middle of the underside, before the part turns about its centre."""
        size_m = np.asarray(size_m, float)
        centre_m = self._in_world(np.add(foot_m, (0, 0, size_m[2] / 2)))
        axes = rotation(angles_rad[0], angles_rad[1], angles_rad[2] + self.heading_rad)
        self.parts.append(Part(shape, centre_m, size_m, axes, material, glow))

    def rod(self, start_m: ArrayLike, end_m: ArrayLike, thick_m: float, material: Material) -> None:
        x, y, z = along_m = np.subtract(end_m, start_m)
        length_m = float(np.linalg.norm(along_m))
        foot_m = np.add(start_m, along_m / 2) - (0, 0, length_m / 2)
        angles_rad = 0, math.atan2(math.hypot(x, y), z), math.atan2(y, x)
        self.add(foot_m, (thick_m, thick_m, length_m), material, Shape.CYLINDER, angles_rad)

    def _in_world(self, point_m: ArrayLike) -> Floats:
        return self.origin_m + rotation(z_rad=self.heading_rad) @ np.asarray(point_m, float)
