"""Furniture and loose things, at their true sizes. Lengths are in metres."""

import numpy as np

from .builder import Builder
from .draws import one_of
from .materials import Material
from .shapes import Shape

BOX, CYLINDER, BALL, CUSHION = Shape.BOX, Shape.CYLINDER, Shape.BALL, Shape.CUSHION
CORNERS = (1, 1), (1, -1), (-1, 1), (-1, -1)
DESK_M, COFFEE_TABLE_M = 0.74, 0.45
SHELF_PITCH_M, CABINET_DOOR_M, SOFA_SEAT_M = 0.33, 0.5, 0.62
LEAVES = 24


def table(b: Builder) -> None:
    u, top = b.rng.uniform, b.pick(b.woods, b.paints)
    width, depth = u(0.7, 1.7), u(0.5, 0.9)
    height = one_of(b.rng, [DESK_M, DESK_M, COFFEE_TABLE_M])
    b.add((0, depth / 2, height - 0.035), (width, depth, 0.035), top)
    frame = width - 0.06, depth - 0.06, height - 0.03
    _legs(b, depth / 2, frame, u(0.025, 0.07), b.pick([top], b.paints))
    _things(b, width, depth, height, most=7)
    if height == DESK_M and b.chance(0.4):  # A screen
        b.add((0, 0.15, height), (0.06, 0.04, 0.2), b.paints[0])
        b.add((0, 0.18, height + 0.12), (0.54, 0.025, 0.33), b.pick(b.paints, b.prints))
    for x in u(-0.3, 0.3, b.rng.integers(3) * (height == DESK_M)) * width:
        chair(b.at(x, depth + u(0.2, 0.55), u(2.7, 3.6)))


def chair(b: Builder) -> None:
    frame, thick = b.pick(b.woods, b.paints), b.rng.uniform(0.018, 0.042)
    seat = b.pick([frame], b.cloths)
    _legs(b, 0.22, (0.42, 0.42, 0.43), thick, frame)
    b.add((0, 0.22, 0.42), (0.45, 0.45, 0.05), seat, b.pick([BOX, CUSHION]))
    for x in np.linspace(-0.2, 0.2, one_of(b.rng, [2, 2, 5])):
        b.add((x, 0.02, 0.45), (thick, thick, 0.42), frame)
    back = b.rng.uniform(0.06, 0.3)
    b.add((0, 0.03, 0.89 - back), (0.44, 0.035, back), seat)


def shelves(b: Builder) -> None:
    u, wood = b.rng.uniform, b.pick(b.woods, b.paints)
    width, depth, rows = u(0.6, 1.2), u(0.28, 0.4), int(b.rng.integers(2, 7))
    for x in -width / 2, width / 2:
        b.add((x, depth / 2, 0), (0.02, depth, SHELF_PITCH_M * rows + 0.07), wood)
    for row in range(rows + 1):
        left, z = 0.02 - width / 2, 0.05 + SHELF_PITCH_M * row
        b.add((0, depth / 2, z), (width, depth, 0.02), wood)
        while row < rows and left < width / 2 - 0.06 and b.chance(0.93):
            book = u(0.015, 0.05), u(0.15, 0.22), u(0.18, 0.29)
            b.add((left + book[0] / 2, depth / 2, z + 0.02), book, b.pick(b.paints, b.prints))
            left += book[0] + 0.002


def cabinet(b: Builder) -> None:
    body, handle = b.pick(b.woods, b.paints), b.pick(b.paints)
    doors, depth = int(b.rng.integers(1, 5)), b.rng.uniform(0.4, 0.6)
    width, height = CABINET_DOOR_M * doors, one_of(b.rng, [0.55, 0.88, 0.88, 1.95])
    rows = one_of(b.rng, [1, 3]) if height < 1 else 1
    pitch = (height - 0.09) / rows
    b.add((0, depth / 2 - 0.03, 0), (width, depth - 0.06, 0.08), body)
    b.add((0, depth / 2, 0.08), (width, depth, height - 0.08), body)
    for x in _side_by_side(doors, CABINET_DOOR_M):
        for z in 0.09 + pitch * np.arange(rows):
            b.add((x, depth, z), (CABINET_DOOR_M - 0.015, 0.036, pitch - 0.015), body)
            b.add((x, depth + 0.03, min(1, z + 0.65 * pitch)), (0.12, 0.025, 0.014), handle)
    _things(b, width, depth, height, most=2 * doors)


def sofa(b: Builder) -> None:
    cloth, seats = b.pick(b.cloths), int(b.rng.integers(1, 4))
    width = SOFA_SEAT_M * seats
    _legs(b, 0.45, (width + 0.2, 0.75, 0.1), 0.05, b.woods[0])
    b.add((0, 0.45, 0.07), (width + 0.3, 0.86, 0.24), cloth, b.pick([BOX, CUSHION]))
    for x in _side_by_side(seats, SOFA_SEAT_M):
        b.add((x, 0.55, 0.29), (0.64, 0.7, 0.17), cloth, CUSHION)
        b.add((x, 0.17, 0.35), (0.66, 0.26, 0.52), cloth, CUSHION, (0.15, 0, 0))
    for x in _side_by_side(2, width + 0.18):
        b.add((x, 0.45, 0.1), (0.2, 0.88, 0.52), cloth, CUSHION)


def bed(b: Builder) -> None:
    width, wood = one_of(b.rng, [0.95, 1.45, 1.6]), b.pick(b.woods)
    _legs(b, 1.02, (width, 2, 0.2), 0.06, wood)
    b.add((0, 1.02, 0.18), (width, 2, 0.14), wood)
    b.add((0, 0.03, 0), (width, 0.05, 1), wood)
    b.add((0, 1.05, 0.26), (width + 0.06, 2.02, 0.32), b.pick(b.cloths), CUSHION)
    b.add((0, 0.32, 0.55), (0.65, 0.42, 0.15), b.pick(b.cloths), CUSHION)


def carton(b: Builder) -> None:
    size, shape = b.rng.uniform(0.2, 0.55, 3), b.pick([BOX, BOX, BOX, CYLINDER, CUSHION])
    b.add((0, 0.35, 0), size, b.pick(b.woods, b.paints, b.prints), shape, _any_heading(b))


def lamp(b: Builder) -> None:
    u = b.rng.uniform
    metal, height = b.pick(b.paints), u(1.2, 1.6)
    b.add((0, 0.2, 0), (0.28, 0.28, 0.025), metal, CYLINDER)
    b.add((0, 0.2, 0), (0.025, 0.025, height), metal, CYLINDER)
    b.add((0, 0.2, height), (0.34, 0.34, 0.25), b.pick(b.cloths), CYLINDER, glow=u(0, 1.5))


def plant(b: Builder) -> None:
    u, leaf = b.rng.uniform, b.new.leaf()
    b.add((0, 0.35, 0), (0.28, 0.28, 0.27), b.pick(b.paints), CYLINDER)
    b.add((0, 0.35, 0), (0.02, 0.02, 0.9), b.woods[0], CYLINDER)
    for _ in range(LEAVES):
        foot = u([-0.2, 0.15, 0.4], [0.2, 0.55, 1.1])
        b.add(foot, (0.22, 0.09, 0.005), leaf, CYLINDER, u(-1.5, 1.5, 3).tolist())


def litter(b: Builder) -> None:
    _thing(b, 0, 0.3, 0)
    _things(b, 0.6, 0.6, 0, most=2)


def _legs(
    b: Builder, middle_y: float, frame: tuple[float, float, float], thick: float, made_of: Material
) -> None:
    (width, depth, height), shape = frame, b.pick([BOX, CYLINDER])
    for x, y in CORNERS:
        foot = x * (width - thick) / 2, middle_y + y * (depth - thick) / 2, 0
        b.add(foot, (thick, thick, height), made_of, shape)


def _things(b: Builder, width: float, depth: float, z: float, most: int) -> None:
    for _ in range(b.rng.integers(most + 1)):
        _thing(b, b.rng.uniform(-0.42, 0.42) * width, b.rng.uniform(0.2, 0.8) * depth, z)


def _thing(b: Builder, x: float, y: float, z: float) -> None:
    u, kind, material = b.rng.uniform, b.rng.integers(5), b.pick(b.paints, b.prints)
    if kind == 0:  # A bottle
        b.add((x, y, z), (0.075, 0.075, 0.19), material, CYLINDER)
        b.add((x, y, z + 0.15), (0.075, 0.075, 0.08), material, BALL)
        b.add((x, y, z + 0.2), (0.028, 0.028, 0.08), b.pick(b.paints), CYLINDER)
    elif kind == 1:  # A mug
        b.add((x, y, z), np.array([0.08, 0.08, u(0.09, 0.13)]) * u(0.9, 1.3), material, CYLINDER)
    elif kind == 2:  # Something soft
        size = u([0.12, 0.08, 0.05], [0.3, 0.2, 0.12])
        b.add((x, y, z), size, b.pick(b.cloths), b.pick([BALL, CUSHION]), _any_heading(b))
    else:  # A book or a packet, on any side
        size = b.rng.permutation(u([0.15, 0.12, 0.02], [0.3, 0.2, 0.08]))
        b.add((x, y, z), size, material, BOX, _any_heading(b))


def _side_by_side(count: int, pitch: float) -> list[float]:
    return [pitch * (index - (count - 1) / 2) for index in range(count)]


def _any_heading(b: Builder) -> tuple[float, float, float]:
    return 0, 0, b.rng.uniform(0, 3)
