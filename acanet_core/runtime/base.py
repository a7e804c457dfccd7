"""What a back end is."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.plan import Plan


class Inference(NamedTuple):
    """Arrays that belong to the caller: a back end never writes to them again."""

    depth_m: NDArray[np.float32]  # (H, W), in the plan's pinhole
    coarse: NDArray[np.float32]  # (2, h, w): depth and sigma at the network's resolution


Session = Callable[[NDArray[np.uint8]], Inference]


class Runtime(Protocol):
    name: str

    def prepare(self, plan: Plan) -> Session:
        """Do the work that depends on the camera alone, and return the work for each frame."""
