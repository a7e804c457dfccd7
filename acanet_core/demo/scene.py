"""The Middlebury motorcycle, with its calibration and true depth. CREDIT.md names its makers."""

from pathlib import Path

import numpy as np

from acanet_core.datasets.frames import Frame
from acanet_core.geometry.camera import Camera
from acanet_core.io.images import read_depth, read_photo

PHOTO = Path(__file__).with_name("motorcycle.jpg")
CALIBRATION = PHOTO.with_suffix(".yaml")
TRUE_DEPTH = PHOTO.with_name("motorcycle_true_depth.png")


def load_demo() -> Frame:
    depth_m = np.divide(read_depth(TRUE_DEPTH), 1000, dtype=np.float32)
    return Frame(read_photo(PHOTO).rgb, depth_m, Camera.from_yaml(CALIBRATION))
