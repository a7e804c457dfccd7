"""Colour and depth that were recorded apart, matched by their stamps."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from acanet_core.errors import AcanetError

T = TypeVar("T")

MAX_PAIRING_S = 0.02


def pair_in_time(
    colours: Sequence[tuple[float, T]], depths: Sequence[tuple[float, T]]
) -> list[tuple[float, T, T]]:
    """Each colour frame that has a depth frame close by, with its stamp, in order of time."""
    depth_stamps_s, pairs = np.array([stamp_s for stamp_s, _ in depths]), []
    for stamp_s, colour in sorted(colours):
        depth_stamp_s, depth = depths[np.abs(depth_stamps_s - stamp_s).argmin()]
        if abs(depth_stamp_s - stamp_s) <= MAX_PAIRING_S:
            pairs.append((stamp_s, colour, depth))
    if not pairs:
        raise AcanetError(f"no colour frame has a depth frame within {MAX_PAIRING_S} s")
    return pairs
