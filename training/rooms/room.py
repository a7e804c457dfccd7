"""The room that a seed names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from . import hazards
from .builder import Builder, Part
from .draws import Stream, one_of
from .furniture import bed, cabinet, carton, chair, lamp, litter, plant, shelves, sofa, table
from .shapes import Floats
from .shell import build_shell

Piece = Callable[[Builder], None]

LIGHTS = 3
CORRIDOR_SHARE, POLISHED_SHARE = 0.25, 0.3
CORRIDOR_M, ROOM_M = ([6, 1.2, 2.4], [12, 2.6, 3]), ([3, 3, 2.35], [8, 6, 3])
CORRIDOR_TRIES_PER_M2, ROOM_TRIES_PER_M2, HAZARD_TRIES_PER_M2 = (0.3, 1.2), (1, 3), (0.1, 0.7)
WALL_OVERLAP_M = 0.05
MAX_CABLES = 3  # Of each kind
# A piece that is named twice is twice as likely.
FURNITURE = (table, table, chair, chair, shelves, cabinet, cabinet, sofa, bed, carton, carton)
PIECES = (*FURNITURE, lamp, plant, litter, litter)
WALL_PIECES = shelves, cabinet, bed
HAZARDS = hazards.wire_chair, hazards.wire_chair, hazards.swivel_chair, hazards.person


@dataclass(frozen=True)
class FloorFinish:
    gloss: float = 0.0  # The reflectance at a grazing angle
    head_on: float = 0.06  # The share of that which is left from straight above
    roughness_rad: float = 0.03


@dataclass(frozen=True, eq=False)
class Room:
    size_m: Floats  # It spans from the origin to this corner.
    parts: list[Part]
    lights_m: Floats  # (LIGHTS, 3)
    ambient: float
    light_colour: Floats
    floor: FloorFinish


def make_room(seed: int, photos: Sequence[Path], plain: bool = False) -> Room:
    """A `plain` room lacks the hazards and the polished floor, and is otherwise the same."""
    rng = Stream.ROOM.of(seed)
    corridor = rng.random() < CORRIDOR_SHARE
    least_m, most_m = CORRIDOR_M if corridor else ROOM_M
    size_m = rng.uniform(least_m, most_m, 3)
    builder = Builder.empty(rng, size_m, photos)
    floor = FloorFinish(build_shell(builder))
    layout = _Layout()
    for _ in _tries(builder, CORRIDOR_TRIES_PER_M2 if corridor else ROOM_TRIES_PER_M2):
        piece = one_of(rng, PIECES)
        backed = corridor or piece in WALL_PIECES or builder.chance(0.35)
        layout.add_if_it_fits(piece, builder.against_wall() if backed else builder.in_the_open())
    lights_m = rng.uniform([0.3, 0.3, 1.5], size_m - 0.25, (LIGHTS, 3)).astype(np.float32)
    ambient, warmth = rng.uniform(0.35, 0.9), rng.uniform(-0.5, 1)
    if not plain:
        builder = replace(builder, rng=Stream.HAZARDS.of(seed))
        _add_hazards(builder, layout)
        if floor.gloss and builder.chance(POLISHED_SHARE):
            floor = FloorFinish(*builder.rng.uniform([0.6, 0.1, 0.002], [0.9, 0.25, 0.015]))
    colour = np.exp(warmth * np.array([0.15, 0, -0.25]))
    return Room(size_m, builder.parts, lights_m, ambient, colour, floor)


class _Layout:
    """Keeps the pieces' bounding rectangles apart, and within the walls."""

    def __init__(self) -> None:
        self._taken: list[tuple[Floats, Floats]] = []

    def add_if_it_fits(self, piece: Piece, builder: Builder) -> None:
        parts: list[Part] = []
        piece(replace(builder, parts=parts))
        xy = np.vstack([part.vertices_m for part in parts])[:, :2]
        low, high = xy.min(0), xy.max(0)
        outside = max(*-low, *(high - builder.room_m[:2])) > WALL_OVERLAP_M
        if not (outside or any(((low < b) & (high > a)).all() for a, b in self._taken)):
            self._taken.append((low, high))
            builder.parts.extend(parts)


def _tries(builder: Builder, per_m2: tuple[float, float]) -> range:
    return range(int(builder.room_m[0] * builder.room_m[1] * builder.rng.uniform(*per_m2)))


def _add_hazards(builder: Builder, layout: _Layout) -> None:
    for _ in _tries(builder, HAZARD_TRIES_PER_M2):
        layout.add_if_it_fits(one_of(builder.rng, HAZARDS), builder.in_the_open())
    for cable in hazards.hanging_cable, hazards.lying_cable:
        for _ in range(builder.rng.integers(MAX_CABLES + 1)):
            cable(builder)
