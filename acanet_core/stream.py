"""Depth from a run of frames, with a scale that holds still."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera import Camera
from acanet_core.refine.anchoring import anchor
from acanet_core.refine.tracking import Thumbnail, log_scale_change
from acanet_core.result import DepthResult

MAX_GAP_S = 1.0
MEMORY_FRAMES = 16  # Over this many frames, the scale settles on the network's own average.
ANCHOR_MEMORY_S = 10.0
DEFAULT_PERIOD_S = 1 / 30


class DepthStream:
    """Each frame's own depth times one factor, so nothing lags and nothing leaves a ghost.

    The factor cancels the network's change of scale since the last frame. It drifts back to the
    scale of the last anchors, and once those are old, to 1.
    """

    def __init__(self, estimator: DepthEstimator) -> None:
        self.estimator = estimator
        self.reset()

    def reset(self) -> None:
        self._previous: Thumbnail | None = None
        self._stamp_s: float | None = None
        self._frames = 1
        self._log_scale = 0.0
        self._anchored_log_scale = 0.0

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
        self._advance(None if plain.blank else Thumbnail.of(plain), stamp_s)
        if anchors is not None and (anchored := anchor(plain, anchors)).anchors_used:
            log_scale = float(np.log(anchored.coarse[0] / plain.coarse[0]).mean())
            self._log_scale = self._anchored_log_scale = log_scale
            return anchored
        if not self._log_scale:
            return plain
        factors = np.array([math.exp(self._log_scale), 1], np.float32)
        return plain.corrected(plain.coarse * factors[:, None, None], 0)

    def _advance(self, glimpse: Thumbnail | None, stamp_s: float | None) -> None:
        previous, elapsed_s = self._previous, DEFAULT_PERIOD_S
        if stamp_s is not None and self._stamp_s is not None and stamp_s != self._stamp_s:
            elapsed_s = stamp_s - self._stamp_s
        change = None
        if (
            previous
            and glimpse
            and previous.camera == glimpse.camera
            and 0 < elapsed_s <= MAX_GAP_S
        ):
            change = log_scale_change(previous, glimpse)
        if change is None:
            self.reset()
        else:
            self._anchored_log_scale *= math.exp(-elapsed_s / ANCHOR_MEMORY_S)
            # A plain mean at first, so that the first frame weighs no more than any other.
            self._frames = min(self._frames + 1, MEMORY_FRAMES)
            held = self._log_scale - change
            self._log_scale = held + (self._anchored_log_scale - held) / self._frames
        self._previous, self._stamp_s = glimpse, stamp_s
