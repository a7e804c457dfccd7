"""Score an estimator on frames with ground truth."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.datasets.frames import StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS, Depth
from acanet_core.geometry.camera import Camera

log = logging.getLogger(__name__)

Predict = Callable[[NDArray[np.uint8], Camera], NDArray[np.float32]]


def evaluate(
    predict: Predict, frames: Sequence[StoredFrame], protocol: str, flip: bool = False
) -> dict[str, float]:
    """`frames`, the number scored, and the metrics. `flip` averages in the mirrored picture."""
    scored = []
    for stored in tqdm(frames, "evaluating", unit="frame", leave=False, disable=None):
        frame = stored.load()
        depth_m = predict(frame.rgb, frame.camera)
        if flip:
            mirrored = frame.mirrored()
            depth_m = flips_averaged(depth_m, predict(mirrored.rgb, mirrored.camera))
        depth_m, true_m = PROTOCOLS[protocol].region(depth_m, frame.depth_m)
        if true_m.any():
            scored.append(error_sums(depth_m, true_m))
        else:
            log.warning("%s has no valid depth, and is not scored", stored.name)
    if not scored:
        raise AcanetError("no frame has any valid depth")
    return {"frames": len(scored), **summarise(scored, PROTOCOLS[protocol].pooled)}


def flips_averaged(depth_m: Depth, mirrored_m: Depth) -> Depth:
    return (depth_m + mirrored_m[:, ::-1]) / np.float32(2)
