"""Depth from a run of frames, smoothed over time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera import Camera
from acanet_core.refine.anchoring import anchor
from acanet_core.refine.smoothing import History
from acanet_core.refine.tracking import Thumbnail
from acanet_core.result import DepthResult

DEFAULT_PERIOD_S = 1 / 30


class DepthStream:
    """One camera's frames, in order. Something new in view is at its own depth from the first."""

    def __init__(self, estimator: DepthEstimator) -> None:
        self.estimator = estimator
        self.reset()

    def reset(self) -> None:
        self._history: History | None = None
        self._stamp_s: float | None = None

    def __call__(
        self,
        rgb: NDArray[np.uint8],
        camera: Camera,
        stamp_s: float | None = None,
        anchors: ArrayLike | None = None,
        *,
        rotation: int = 0,
    ) -> DepthResult:
        """Without `stamp_s`, the frames are taken to be consecutive, at 30 Hz."""
        plain = self.estimator(rgb, camera, rotation=rotation)
        result = plain if anchors is None else anchor(plain, anchors)
        history = self._follow(plain, stamp_s)
        if result.anchors_used:
            self._history = history.anchored(plain, result)
            return result
        return history.applied(result)

    def _follow(self, plain: DepthResult, stamp_s: float | None) -> History:
        frame, elapsed_s = Thumbnail.of(plain), DEFAULT_PERIOD_S
        if stamp_s is not None and self._stamp_s is not None and stamp_s != self._stamp_s:
            elapsed_s = stamp_s - self._stamp_s
        if self._history is None or plain.blank:
            history = History.starting(frame)
        else:
            history = self._history.advanced(frame, elapsed_s)
        self._history, self._stamp_s = None if plain.blank else history, stamp_s
        return history
