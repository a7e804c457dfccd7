"""What robots meet and depth data sets lack: thin legs, people and cables. Lengths are metres."""

import itertools
import math

import numpy as np

from .builder import Builder
from .draws import one_of
from .furniture import CORNERS
from .shapes import Floats, Shape

SWIVEL_ARMS = 5
CABLE_LINK_M, HANGING_LINKS = 0.06, 12
CABLE_BEND_RAD = 0.12  # By which the bend of a lying cable changes from link to link
HANGING_FROM_M = 0.3, 1.0


def wire_chair(b: Builder) -> None:
    """A chair or a bar stool on splayed steel legs, with or without rails between them."""
    u, steel, seat = b.rng.uniform, b.pick(b.paints), b.pick(b.woods, b.paints, b.cloths)
    thick, height, splay = u(0.008, 0.018), one_of(b.rng, [0.44, 0.44, 0.7]), u(1, 1.5)
    tops = np.array([(0.16 * x, 0.16 * y, height) for x, y in CORNERS])[[0, 1, 3, 2]]
    feet = tops * (splay, splay, 0)
    for foot, top in zip(feet, tops, strict=True):
        b.rod(foot, top, thick, steel)
    if b.chance(0.5):
        joints = feet + u(0.02, 0.5) * (tops - feet)
        for start, end in zip(joints, np.roll(joints, 1, axis=0), strict=True):
            b.rod(start, end, thick, steel)
    b.add((0, 0, height), (0.42, 0.42, 0.025), seat, b.pick([Shape.CUSHION, Shape.CYLINDER]))
    if height < 0.5:
        b.add((0, -0.2, height), (0.4, 0.025, 0.38), seat, Shape.CUSHION, (0.15, 0, 0))


def swivel_chair(b: Builder) -> None:
    base, cloth = b.pick(b.paints), b.pick(b.cloths)
    for arm in range(SWIVEL_ARMS):
        turned = b.at(0, 0, math.tau * arm / SWIVEL_ARMS)
        turned.rod((0, 0, 0.12), (0.3, 0, 0.07), 0.03, base)
        turned.add((0.29, 0, 0), (0.055, 0.045, 0.055), base, Shape.BALL)
    b.rod((0, 0, 0.08), (0, 0, 0.45), 0.05, base)
    b.add((0, 0, 0.43), (0.48, 0.48, 0.08), cloth, Shape.CUSHION)
    b.add((0, -0.24, 0.5), (0.44, 0.06, 0.5), cloth, Shape.CUSHION, (0.12, 0, 0))


def person(b: Builder) -> None:
    """Standing or in mid-stride, in trousers or shorts."""
    u, trousers, shirt = b.rng.uniform, b.pick(b.cloths, b.paints), b.pick(b.cloths, b.prints)
    shoes, skin = b.pick(b.paints, b.cloths), b.pick(b.woods)
    hip, stride, stance = u(0.75, 0.98), u(-0.28, 0.28) * b.chance(0.6), u(0.08, 0.16)
    shins, shin_thick = (skin, u(0.07, 0.1)) if b.chance(0.25) else (trousers, u(0.1, 0.14))
    for side in -1, 1:
        ankle = side * stance, side * stride, 0.06
        knee = side * (stance + 0.09) / 2, side * stride / 2 + 0.04, 0.54 * hip
        shoe = b.at(*ankle[:2], -side * u(0, 0.35))
        shoe.add((0, 0.06, 0), (0.1, 0.27, 0.085), shoes, Shape.CUSHION)
        b.rod(ankle, knee, shin_thick, shins)
        b.add(np.subtract(knee, (0, 0, 0.1)), (0.14, 0.14, 0.2), trousers, Shape.BALL)
        b.rod(knee, (side * 0.09, 0, hip), 0.15, trousers)
        b.rod((side * 0.22, 0, hip + 0.5), (side * 0.26, -side * stride / 2, hip), 0.085, shirt)
    b.add((0, 0, hip - 0.06), (0.39, 0.24, 0.62), shirt, Shape.CUSHION)
    b.add((0, 0, hip + 0.55), (0.16, 0.19, 0.24), skin, Shape.BALL)


def lying_cable(b: Builder) -> None:
    start = b.in_the_open()
    _cable(b, start.origin_m[None], start.heading_rad)


def hanging_cable(b: Builder) -> None:
    """From a socket, or an edge of the furniture, it sags to the floor and lies on from there."""
    lowest, highest = HANGING_FROM_M
    boxes = [part for part in b.parts if part.shape is Shape.BOX]
    if not (ledges := [box for box in boxes if lowest < box.vertices_m[:, 2].max() < highest]):
        return
    ledge = one_of(b.rng, ledges)
    top = ledge.centre_m + ledge.axes @ (ledge.size_m * (b.rng.uniform(-0.5, 0.5), 0.5, 0.5))
    heading_rad = math.atan2(ledge.axes[1, 1], ledge.axes[0, 1]) + b.rng.uniform(-1.2, 1.2)
    reach = b.rng.uniform(0.1, 1) * np.array([math.cos(heading_rad), math.sin(heading_rad), 0])
    along = np.linspace(0, 1, HANGING_LINKS + 1)[:, None]
    sag = (1 - (1 - along) ** b.rng.uniform(1.5, 4)) * (0, 0, top[2])
    _cable(b, top + along * reach - sag, heading_rad)


def _cable(b: Builder, first_points: Floats, heading_rad: float) -> None:
    """Through `first_points`, the last of which is on the floor, and then winding over it."""
    thick, sheath = b.rng.uniform(0.005, 0.012), b.pick(b.paints)
    bends = b.rng.normal(0, CABLE_BEND_RAD, b.rng.integers(10, 40)).cumsum().clip(-0.4, 0.4)
    headings = heading_rad + bends.cumsum()
    links = CABLE_LINK_M * np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
    points = np.vstack([first_points, first_points[-1] + links.cumsum(0)])
    points[:, 2] += thick / 2
    indoors = itertools.takewhile(lambda point: ((point > 0) & (point < b.room_m)).all(), points)
    for start, end in itertools.pairwise(indoors):
        b.rod(start, end, thick, sheath)
