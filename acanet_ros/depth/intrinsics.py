"""The intrinsics of each image, or a diagnostic that says why there are none."""

import logging
import time
from functools import lru_cache

from acanet_core.errors import UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.settings import IntrinsicsOptions
from acanet_ros.common.health import Health
from acanet_ros.depth.camera_input import CameraInput

GRACE_S = 1.5  # CameraInfo may come a little after the first image.


class Intrinsics:
    def __init__(self, health: Health) -> None:
        self._health = health
        self._choice = lru_cache(1)(CameraChoice)
        self._first_uncalibrated_s: float | None = None

    def camera(
        self, width: int, height: int, source: CameraInput, options: IntrinsicsOptions
    ) -> Camera | None:
        info = source.info
        try:
            own = Calibration.from_message(info) if info else None
            camera = self._choice(options).camera(width, height, own, source.image_topic)
        except UncalibratedError as error:
            awaited = not (info or options.calibration or options.hfov)
            self._report("no CameraInfo has arrived" if awaited else str(error), awaited, source)
            return None
        given = f"hfov {options.hfov:g}" if options.hfov else options.calibration
        self._health.facts["calibration"] = given or source.info_topic
        self._health.clear("calibration")
        return camera

    def _report(self, cause: str, awaited: bool, source: CameraInput) -> None:
        self._health.facts["calibration"] = f"none: {cause}"
        self._first_uncalibrated_s = self._first_uncalibrated_s or time.monotonic()
        if not awaited or time.monotonic() - self._first_uncalibrated_s > GRACE_S:
            text = (
                f"only the preview is published, because {cause}. For metres, publish the "
                f"calibration on {source.info_topic}, set calibration to a file, or set hfov "
                "to the field of view in degrees"
            )
            self._health.raise_problem("calibration", logging.ERROR, text)
