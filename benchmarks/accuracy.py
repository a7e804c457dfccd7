"""The model card's figures, on the data under ACANET_DATA."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from acanet_core import DepthEstimator
from acanet_core.data.frames import StoredFrame
from acanet_core.data.layouts import read_frames
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS, usual_protocol

SETS = {
    "nyu": "nyu/test.txt",
    "hololens_lounge": "sequences/hololens_lounge",
    "tum_fr1_rpy": "sequences/tum_fr1_rpy",
    "wide_camera": "wide_camera/test.txt",
}
NINETY_PERCENT = 1.645  # Standard deviations
OBSTACLE_M, MISSED_RATIO = 2.0, 1.25


def frames_of(name: str) -> list[StoredFrame]:
    return read_frames(Path(os.environ["ACANET_DATA"], SETS[name]))


def measure(estimator: DepthEstimator, frames: Sequence[StoredFrame]) -> dict[str, float]:
    sums, totals = [], np.zeros(5)
    for stored in tqdm(frames, leave=False, disable=None):
        frame = stored.load()
        result, region = (
            estimator(frame.rgb, frame.camera),
            PROTOCOLS[usual_protocol(frame.camera)].region,
        )
        planes: list[Any] = [result.depth, result.sigma, result.occupied, frame.depth_m]
        known = region(frame.depth_m, frame.depth_m)[1] > 0
        depth_m, sigma, kept, true_m = (region(each, frame.depth_m)[0][known] for each in planes)
        sums.append(error_sums(depth_m, true_m))
        covered = np.abs(np.log(depth_m / true_m)) < NINETY_PERCENT * sigma
        near, missed = true_m < OBSTACLE_M, (kept == 0) | (depth_m > MISSED_RATIO * true_m)
        totals += [np.count_nonzero(each) for each in (true_m, covered, kept, near, near & missed)]
    scores = summarise(sums, pooled=False)
    return {name: scores[name] for name in ("delta1", "abs_rel", "rmse")} | {
        "in_interval": totals[1] / totals[0],
        "kept": totals[2] / totals[0],
        "missed": totals[4] / totals[3],
    }


def main() -> None:
    runs = [("balanced", name) for name in SETS] + [("fast", "nyu"), ("best", "nyu")]
    for quality, name in runs:
        scores = measure(DepthEstimator(quality=quality), frames_of(name))
        print(f"{name:16}{quality:9}", *(f" {key} {value:.4f}" for key, value in scores.items()))


if __name__ == "__main__":
    main()
