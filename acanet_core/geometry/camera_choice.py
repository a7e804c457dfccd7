"""Which camera a picture was taken with: the user's word first, then the input's own."""

from dataclasses import replace

from acanet_core.errors import UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.calibration_files import read_calibration
from acanet_core.geometry.camera import Camera
from acanet_core.settings import IntrinsicsOptions
from acanet_core.topics import is_rectified

PREVIEW_HFOV_DEG = 62.0  # Stands in for an unknown lens, for a preview and nothing else.


class CameraChoice:
    def __init__(self, lens: IntrinsicsOptions) -> None:
        self.lens = lens
        self.file = read_calibration(lens.calibration) if lens.calibration else None
        if self.file:
            Camera.from_calibration(self.file)

    def camera(
        self, width: int, height: int, own: Calibration | Camera | None, topic: str = ""
    ) -> Camera:
        if self.lens.hfov:
            return Camera.from_hfov(width, height, self.lens.hfov)
        given = self.file or own
        if given is None:
            raise UncalibratedError("the input has no calibration")
        if isinstance(given, Calibration):
            if not (given.width and given.height):
                given = replace(given, width=width, height=height)
            given = Camera.from_calibration(given, self.lens.rectified or is_rectified(topic))
        return given.for_image(width, height)


def preview_camera(width: int, height: int) -> Camera:
    return Camera.from_hfov(width, height, PREVIEW_HFOV_DEG)
