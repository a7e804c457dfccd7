"""Video files and webcams."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.limits import check_image_size


def open_video(path: Path) -> Source:
    # An absolute path, so that FFmpeg never takes a name such as `tcp:x.mp4` for an address.
    capture = cv2.VideoCapture(str(path.absolute()))
    if not capture.isOpened():
        raise AcanetError(f"{path} is not a picture, a video or a bag that can be read")
    return _source(capture, path.stem)


def open_webcam(number: int) -> Source:
    capture = cv2.VideoCapture(number)
    if not capture.isOpened():
        raise AcanetError(f"webcam {number} cannot be opened: it is missing, in use or forbidden")
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # Or a slow reader gets frames that have waited.
    return _source(capture, f"webcam{number}")


def _source(capture: cv2.VideoCapture, name: str) -> Source:
    sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
    check_image_size(*(int(capture.get(side)) for side in sides))
    count, rate_hz = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS)
    entries = _entries(capture, name)
    return Source(entries, count if count > 0 else None, rate_hz if rate_hz > 0 else None)


def _entries(capture: cv2.VideoCapture, name: str) -> Iterator[LazyImage]:
    for index in itertools.count():
        read, bgr = capture.read()
        if not read:
            if index == 0:
                raise AcanetError(f"{name} has no frame that can be decoded")
            return
        stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield LazyImage(f"{name}_{index:06d}", partial(_picture, bgr, stamp_s))


def _picture(bgr: NDArray[Any], stamp_s: float) -> CameraImage:
    return CameraImage(np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)), stamp_s=stamp_s)
