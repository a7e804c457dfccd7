"""Simulated lidar and SLAM points, on the data under ACANET_DATA."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from acanet_core import DepthEstimator
from acanet_core.datasets.frames import StoredFrame
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS, usual_protocol
from acanet_core.refine.fusion import fuse
from benchmarks.accuracy import frames_of
from samples.simulated_anchors import all_wrong, planar_scan, scattered


def anchoring(estimator: DepthEstimator, name: str, frames: Sequence[StoredFrame]) -> None:
    rng, sums = np.random.default_rng(0), defaultdict(list)
    for files in tqdm(frames, name, leave=False, disable=None):
        frame = files.load()
        region = PROTOCOLS[usual_protocol(frame.camera)].region
        plain = estimator(frame.rgb, frame.camera)
        sums["plain"].append(error_sums(*region(plain.depth, frame.depth_m)))
        for simulate in scattered, planar_scan, all_wrong:
            anchors, scored_m = simulate(frame, rng), frame.depth_m.copy()
            scored_m[anchors.pixels] = 0
            depth_m = fuse(plain, anchors.xyz).depth
            sums[simulate.__name__].append(error_sums(*region(depth_m, scored_m)))
    for kind, rows in sums.items():
        scores = summarise(rows, pooled=False)
        print(f"{name:16} {kind:12} AbsRel {scores['abs_rel']:.4f}  δ1 {scores['delta1']:.4f}")


def main() -> None:
    estimator = DepthEstimator()
    for name in "nyu", "hololens_lounge", "tum_fr1_rpy", "wide_camera":
        anchoring(estimator, name, frames_of(name))


if __name__ == "__main__":
    main()
