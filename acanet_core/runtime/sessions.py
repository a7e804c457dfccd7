"""A back end's sessions for the last few cameras, used by one thread at a time."""

import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.plan import Plan
from acanet_core.runtime.base import Inference, Runtime

CAMERAS_KEPT = 4


class Sessions:
    def __init__(self, runtime: Runtime, tokens: int) -> None:
        self._convention, self._tokens = runtime.spec.view, tokens
        self._plan = lru_cache(CAMERAS_KEPT)(Plan.build)
        self._session = lru_cache(CAMERAS_KEPT)(runtime.prepare)
        self._lock = threading.Lock()

    def plan(self, camera: Camera, rotation_deg: int) -> Plan:
        return self._plan(camera, self._convention, self._tokens, rotation_deg)

    def infer(self, rgb: NDArray[np.uint8], plan: Plan) -> Inference:
        with self._lock:
            return self._session(plan)(rgb)

    def infer_batch(self, images: Sequence[NDArray[np.uint8]], plan: Plan) -> list[Inference]:
        with self._lock:
            return self._session(plan).batch(images)
