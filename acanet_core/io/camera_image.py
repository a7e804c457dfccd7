"""What every kind of input yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import CameraChoice


@dataclass(frozen=True, eq=False)
class CameraImage:
    rgb: NDArray[np.uint8]  # (H, W, 3)
    calibration: Calibration | Camera | None = None  # The input's own
    topic: str = ""
    frame_id: str = ""
    stamp_s: float = 0.0
    turns: int = 0  # Clockwise quarter turns that EXIF asked for, and that `rgb` has had
    why_uncalibrated: str = ""  # Where the input's own calibration was found wanting

    def camera(self, choice: CameraChoice) -> Camera:
        """The camera of `rgb`, or an `UncalibratedError` that says why it is unknown."""
        if self.why_uncalibrated and not (self.calibration or choice.is_given):
            raise UncalibratedError(self.why_uncalibrated)
        height, width = self.rgb.shape[:2]
        return choice.camera(width, height, self.calibration, self.topic, self.turns)


class LazyImage(NamedTuple):
    """An image that is decoded on request, so that one bad image does not end its input."""

    name: str
    load: Callable[[], CameraImage]


class Source(NamedTuple):
    entries: Iterator[LazyImage]
    length: int | None
    rate_hz: float | None = None
