"""Which pixels are scored, and how frames are combined."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.datasets.frames import NYU_FOCAL_PX, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera

Depth = NDArray[np.float32]

EIGEN_CROP = np.s_[45:471, 41:601]


class Protocol(NamedTuple):
    region: Callable[[Depth, Depth], tuple[Depth, Depth]]  # Of the estimate and the truth
    pooled: bool


def _require_nyu_size(true_m: Depth) -> None:
    height, width = true_m.shape
    if (width, height) != (640, 480):
        raise AcanetError(
            f"the eigen and paper protocols are for 640x480 frames, not {width}x{height}; "
            "use the full protocol"
        )


def _eigen(depth_m: Depth, true_m: Depth) -> tuple[Depth, Depth]:
    _require_nyu_size(true_m)
    true_m = true_m[EIGEN_CROP]
    return depth_m[EIGEN_CROP], np.where((true_m > 0.001) & (true_m <= 10), true_m, np.float32(0))


def _paper(depth_m: Depth, true_m: Depth) -> tuple[Depth, Depth]:
    _require_nyu_size(true_m)
    crop = np.s_[8:232, 8:312]
    half_m = np.asarray(cv2.resize(depth_m, (320, 240), interpolation=cv2.INTER_AREA), np.float32)
    return half_m[crop], true_m[::2, ::2][crop]


PROTOCOLS = {
    "eigen": Protocol(_eigen, pooled=False),
    "paper": Protocol(_paper, pooled=True),
    "full": Protocol(lambda depth_m, true_m: (depth_m, true_m), pooled=False),
}


def usual_protocol(camera: Camera) -> str:
    nyu = (camera.width, camera.height) == (640, 480) and abs(camera.fx - NYU_FOCAL_PX) < 0.5
    return "eigen" if nyu else "full"


def protocol_for(frames: Sequence[StoredFrame]) -> str:
    """The usual protocol of the frames' camera, or `full` for a set of several cameras."""
    cameras = {each.camera: each for each in frames}
    usual = (usual_protocol(each.load().camera) for each in cameras.values())
    return "eigen" if all(each == "eigen" for each in usual) else "full"
