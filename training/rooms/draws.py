"""Random draws, in independent streams."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Stream(IntEnum):
    ROOM = 0
    VIEWS = 1
    HAZARDS = 2
    SENSOR = 3
    ODOMETRY = 4
    FRAMES = 5
    START = 6

    def of(self, seed: int, *more: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.value, *more])


def one_of(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]
