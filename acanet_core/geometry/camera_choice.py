"""Which camera an image was taken with: the user's word first, then the input's own."""

from dataclasses import replace

from acanet_core.errors import UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.calibration_files import read_calibration
from acanet_core.geometry.camera import Camera
from acanet_core.settings import IntrinsicsOptions
from acanet_core.topics import is_rectified

PREVIEW_HFOV_DEG = 62.0  # Stands in for unknown intrinsics, for a preview and nothing else.


class CameraChoice:
    def __init__(self, options: IntrinsicsOptions, landscape: bool = False) -> None:
        """`landscape` says that `hfov` is a landscape image's, so a portrait one is on its side."""
        self._options, self._landscape = options, landscape
        self.file = read_calibration(options.calibration) if options.calibration else None
        self.is_given = bool(self.file or options.hfov)
        if self.file and self.file.width:
            try:
                Camera.from_calibration(self.file)
            except UncalibratedError as error:
                raise UncalibratedError(f"{options.calibration}: {error}") from None

    def camera(
        self,
        width: int,
        height: int,
        own: Calibration | Camera | None,
        topic: str = "",
        turns: int = 0,
    ) -> Camera:
        """`turns` is the clockwise quarter turns that the image has had since it was stored."""
        if self._options.hfov:
            across_px = max(width, height) if self._landscape or turns % 2 else width
            focal_px = Camera.from_hfov(across_px, 1, self._options.hfov).fx
            return Camera.centred(width, height, focal_px).checked()
        given = self.file or own
        if given is None:
            raise UncalibratedError("the input has no calibration")
        if isinstance(given, Calibration):
            if not (given.width and given.height):
                given = _sized(given, width, height, turns)
            given = Camera.from_calibration(given, self._options.rectified or is_rectified(topic))
        if turns % 2 and not given.has_aspect(width, height) and given.has_aspect(height, width):
            given = given.checked().turned(turns)
        return given.for_image(width, height)


def _sized(given: Calibration, width: int, height: int, turns: int) -> Calibration:
    """A calibration that states no size is of the image, upright or as it was stored."""
    if turns % 2 and (given.k[2] > given.k[5]) != (width > height):
        width, height = height, width
    return replace(given, width=width * given.binning[0], height=height * given.binning[1])


def preview_camera(width: int, height: int) -> Camera:
    """A camera that any image can be shown through, whatever its shape."""
    focal_px = Camera.from_hfov(max(width, height), 1, PREVIEW_HFOV_DEG).fx
    return Camera.centred(width, height, focal_px)
