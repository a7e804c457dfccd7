"""What a back end is."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.plan import Plan
from acanet_core.network.spec import ModelSpec


class Inference(NamedTuple):
    """Arrays that belong to the caller, each the same way up as the camera's image."""

    depth_m: NDArray[np.float32]  # (H, W), in the plan's pinhole
    coarse: NDArray[np.float32]  # (2, h, w): depth and sigma at the network's resolution
    view: NDArray[np.uint8]  # The image as the network saw it


class Session(Protocol):
    """The work for each frame of one camera."""

    def __call__(self, rgb: NDArray[np.uint8]) -> Inference: ...

    def batch(self, rgbs: Sequence[NDArray[np.uint8]]) -> list[Inference]:
        return [self(rgb) for rgb in rgbs]


class Runtime(Protocol):
    name: str
    spec: ModelSpec

    def prepare(self, plan: Plan) -> Session:
        """Do the work that depends on the camera alone, and return the work for each frame."""


def upsample(plane: NDArray[np.float32], camera: Camera) -> NDArray[np.float32]:
    """A plane of `Inference.coarse`, at the camera's size."""
    return np.asarray(cv2.resize(plane, (camera.width, camera.height)), np.float32)
