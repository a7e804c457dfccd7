"""Score an estimator on frames with ground truth."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.data.frames import FrameFiles
from acanet_core.errors import AcanetError
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS
from acanet_core.geometry.camera import Camera

log = logging.getLogger(__name__)

Predict = Callable[[NDArray[np.uint8], Camera], NDArray[np.float32]]


def evaluate(
    predict: Predict, frames: Sequence[FrameFiles], protocol: str, flip: bool = False
) -> dict[str, float]:
    """`frames`, the number scored, and the metrics. `flip` averages in the mirrored picture."""
    region, pooled = PROTOCOLS[protocol]
    scored = []
    for files in tqdm(frames, "evaluating", unit="frame", leave=False, disable=None):
        frame = files.load()
        depth_m = predict(frame.rgb, frame.camera)
        if flip:
            mirrored = frame.mirrored()
            depth_m = (depth_m + predict(mirrored.rgb, mirrored.camera)[:, ::-1]) / np.float32(2)
        sums = error_sums(*region(depth_m, frame.depth_m))
        if sums[0]:
            scored.append(sums)
        else:
            log.warning("%s has no valid depth, and is not scored", files.depth)
    if not scored:
        raise AcanetError("no frame has any valid depth")
    return {"frames": len(scored), **summarise(scored, pooled)}
