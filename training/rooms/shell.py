"""A room's floor, ceiling and walls, and what is fixed to them. Lengths are in metres."""

import math

import numpy as np

from .builder import Builder
from .draws import one_of
from .materials import Material

FLOOR_PART = 0
SLAB_M = 0.1  # The thickness of the floor, the ceiling and the walls
RUG_M = 0.008


def build_shell(b: Builder) -> float:
    """Returns the floor's gloss, which is 0 for a carpet."""
    (x, y, z), u = b.room_m, b.rng.uniform
    wall, trim = b.new.wall(), b.pick([b.new.wall()], b.woods)
    flooring = one_of(b.rng, [b.new.planks, b.new.planks, b.new.tiles, b.new.cloth, b.new.paint])
    gloss = 0.0 if flooring == b.new.cloth else u(0, 0.5)
    b.add((x / 2, y / 2, -SLAB_M), (x, y, SLAB_M), flooring())
    b.add((x / 2, y / 2, z), (x, y, SLAB_M), b.new.wall())
    _walls(b, wall, trim)
    if b.chance(0.3):
        b.add((x / 2, y / 2, 0), (u(0.3, 0.6) * x, u(0.3, 0.6) * y, RUG_M), b.pick(b.cloths))
    for number in range(int(x + y)):
        here, kind, width = b.against_wall(), b.rng.integers(5), u(0.72, 0.95)
        if kind == 0:  # Each frame is a little thicker, so that two never share a surface.
            _door(here, width, trim, frame_m=0.04 + 0.001 * number)
        elif kind == 1:
            _window(here, width, wall, trim)
        elif kind == 2:  # A pillar
            here.add((0, 0, 0), (u(0.2, 1), u(0.1, 0.7), z), wall)
        else:
            _painting_and_socket(here, trim)
    return gloss


def _walls(b: Builder, wall: Material, trim: Material) -> None:
    (x, y, z), skirting, out = b.room_m, b.rng.uniform(0.05, 0.13), SLAB_M / 2
    for foot, (along_x, along_y) in (
        ((x / 2, -out, 0), (x, SLAB_M)),
        ((x / 2, y + out, 0), (x, SLAB_M)),
        ((-out, y / 2, 0), (SLAB_M, y)),
        ((x + out, y / 2, 0), (SLAB_M, y)),
    ):
        b.add(foot, (along_x, along_y, z), wall if b.chance(0.85) else b.pick(b.paints, b.cloths))
        b.add(foot, (along_x + 0.03, along_y + 0.03, skirting), trim)


def _door(b: Builder, width: float, trim: Material, frame_m: float) -> None:
    leaf, ajar_rad = b.pick([trim], b.woods), b.rng.uniform(0.3, 1.5) * b.chance(0.25)
    along, out = width * math.cos(ajar_rad), width * math.sin(ajar_rad)
    b.add((0, 0, 0), (width + 0.16, frame_m, 2.11), trim)
    foot = (along - width) / 2, 0.02 + out / 2, 0.008
    b.add(foot, (width, 0.04, 2.02), leaf, angles_rad=(0, 0, ajar_rad))
    b.add((0.9 * along - width / 2, 0.07 + 0.9 * out, 1), (0.11, 0.04, 0.025), b.pick(b.paints))


def _window(b: Builder, width: float, wall: Material, trim: Material) -> None:
    b.add((0, 0, 0.9), (width + 0.1, 0.05, 1.3), trim)
    for x in -width / 4, width / 4:
        pane = b.pick([wall], b.prints)
        b.add((x, 0, 0.96), (width / 2 - 0.04, 0.055, 1.18), pane, glow=b.rng.uniform(1, 3))


def _painting_and_socket(b: Builder, trim: Material) -> None:
    u = b.rng.uniform
    size, low = np.array([u(0.25, 0.9), 0.04, u(0.25, 0.7)]), u(1.1, 1.5)
    b.add((0, 0, low), size, b.pick(b.paints, b.woods))
    canvas = Material(b.pick(b.prints).texture, size.max())
    b.add((0, 0.002, low + 0.025), size - (0.05, 0, 0.05), canvas)
    b.add((0.3, 0, 0.3), (0.08, 0.02, 0.09), trim)
