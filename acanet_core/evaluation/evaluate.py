"""Score an estimator on frames with ground truth."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS, Depth
from acanet_core.geometry.camera import Camera

log = logging.getLogger(__name__)

Predict = Callable[[NDArray[np.uint8], Camera], NDArray[np.float32]]


def evaluate(
    predict: Predict, frames: Sequence[StoredFrame], protocol: str, flip: bool = False
) -> dict[str, float]:
    """`frames`, the number scored, and the metrics. `flip` averages in the mirrored image."""

    def estimate(_: StoredFrame, frame: Frame) -> Depth:
        depth_m = predict(frame.rgb, frame.camera)
        if not flip:
            return depth_m
        mirrored = frame.mirrored()
        return flips_averaged(depth_m, predict(mirrored.rgb, mirrored.camera))

    return score(estimate, frames, protocol)


def score(
    estimate: Callable[[StoredFrame, Frame], Depth], frames: Sequence[StoredFrame], protocol: str
) -> dict[str, float]:
    """As `evaluate`, for depth from anywhere. If any of it is NaN, `holes` is the share that is."""
    scored, holes = [], 0
    for stored in tqdm(frames, "evaluating", unit="frame", leave=False, disable=None):
        frame = stored.load()
        depth_m, true_m = PROTOCOLS[protocol].region(estimate(stored, frame), frame.depth_m)
        if (missing := np.isnan(depth_m) & (true_m > 0)).any():
            holes += int(missing.sum())
            depth_m = np.where(missing, _worst_guess(true_m), depth_m)
        if true_m.any():
            scored.append(error_sums(depth_m, true_m))
        else:
            log.warning("%s has no valid depth, and is not scored", stored.name)
    if not scored:
        raise AcanetError("no frame has any valid depth")
    scores = {"frames": len(scored), **summarise(scored, PROTOCOLS[protocol].pooled)}
    return scores | ({"holes": holes / float(sum(each[0] for each in scored))} if holes else {})


def _worst_guess(true_m: Depth) -> Depth:
    """The indoor range's end that is farther from the truth, so that a hole never gains."""
    near_m, far_m = np.float32(0.001), np.float32(10)
    return np.where(true_m > far_m / 2, near_m, far_m)


def flips_averaged(depth_m: Depth, mirrored_m: Depth) -> Depth:
    return (depth_m + mirrored_m[:, ::-1]) / np.float32(2)
