"""Live video, from a webcam."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.limits import check_image_size


def open_webcam(number: int) -> Source:
    capture = cv2.VideoCapture(number)
    if not capture.isOpened():
        raise AcanetError(f"webcam {number} cannot be opened: it is missing, in use or forbidden")
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # Or a slow reader gets frames that have waited.
    sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
    check_image_size(*(int(capture.get(side)) for side in sides))
    rate_hz = capture.get(cv2.CAP_PROP_FPS)
    return Source(_entries(capture, f"webcam{number}"), None, rate_hz if rate_hz > 0 else None)


def _entries(capture: cv2.VideoCapture, name: str) -> Iterator[LazyImage]:
    for index in itertools.count():
        read, bgr = capture.read()
        if not read:
            if index == 0:
                raise AcanetError(f"{name} has no frame that can be decoded")
            return
        stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield LazyImage(f"{name}_{index:06d}", partial(_image, bgr, stamp_s))


def _image(bgr: NDArray[Any], stamp_s: float) -> CameraImage:
    return CameraImage(np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)), stamp_s=stamp_s)
