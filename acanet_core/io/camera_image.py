"""What every kind of input yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class CameraImage:
    rgb: NDArray[np.uint8]  # (H, W, 3)
    calibration: Calibration | Camera | None = None  # The input's own
    topic: str = ""
    frame_id: str = ""
    stamp_s: float = 0.0


class LazyImage(NamedTuple):
    """A picture that is decoded on request, so that one bad picture does not end its input."""

    name: str
    load: Callable[[], CameraImage]


class Source(NamedTuple):
    entries: Iterator[LazyImage]
    length: int | None
    rate_hz: float | None = None
