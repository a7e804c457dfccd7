"""Sparse depth, temporal smoothing and fusion, on the data under ACANET_DATA."""

import argparse
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import open3d as o3d
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core import DepthEstimator, DepthStream
from acanet_core.datasets.frames import StoredFrame
from acanet_core.datasets.tum import read_tum
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS, usual_protocol
from acanet_core.io.tum import read_trajectory
from acanet_core.mapping.volume import Volume
from acanet_core.outputs.depth_images import metres
from acanet_core.refine.fusion import fuse
from benchmarks.accuracy import SETS, frames_of
from samples.simulated_anchors import all_wrong, planar_scan, scattered

F_SCORE_M = 0.1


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


def smoothing(estimator: DepthEstimator, folder: Path) -> None:
    """Flicker is the RMS change, between frames, in the median of ln(estimate / truth)."""
    stream, scales, sums = DepthStream(estimator), defaultdict(list), defaultdict(list)
    for stamp_s, files in tqdm(read_tum(folder).items(), "smoothing", leave=False, disable=None):
        frame = files.load()
        known = frame.depth_m > 0
        for kind, result in (
            ("single", estimator(frame.rgb, frame.camera)),
            ("stream", stream(frame.rgb, frame.camera, stamp_s)),
        ):
            scales[kind].append(np.median(np.log(result.depth[known] / frame.depth_m[known])))
            sums[kind].append(error_sums(result.depth, frame.depth_m))
    for kind in scales:
        flicker = np.sqrt(np.mean(np.diff(scales[kind]) ** 2))
        error = summarise(sums[kind], pooled=False)["abs_rel"]
        print(f"{folder.name:16} {kind:12} AbsRel {error:.4f}  flicker {flicker:.2%}")


def fusion(estimator: DepthEstimator, folder: Path) -> None:
    rng, trajectory = np.random.default_rng(0), read_trajectory(folder)
    plain, anchored = DepthStream(estimator), DepthStream(estimator)
    volumes: dict[str, Volume] = defaultdict(Volume)
    for stamp_s, files in tqdm(read_tum(folder).items(), "fusion", leave=False, disable=None):
        frame, pose = files.load(), trajectory.at(stamp_s)
        assert pose is not None
        anchors = scattered(frame, rng).xyz
        depths_m = {
            "true": frame.depth_m,
            "plain": metres(plain(frame.rgb, frame.camera, stamp_s)),
            "anchored": metres(anchored(frame.rgb, frame.camera, stamp_s, anchors)),
        }
        for kind, depth_m in depths_m.items():
            volumes[kind].add(depth_m, frame.rgb, frame.camera, pose)
    truth = volumes.pop("true").mesh().vertices
    for kind, volume in volumes.items():
        ours = volume.mesh().vertices
        precision, recall = _share_near(ours, truth), _share_near(truth, ours)
        print(
            f"{folder.name:16} {kind:12} F-score {2 / (1 / precision + 1 / recall):.3f}  "
            f"precision {precision:.3f}  recall {recall:.3f}"
        )


def _share_near(points: NDArray[np.float32], others: NDArray[np.float32]) -> float:
    first, second = (
        o3d.geometry.PointCloud(o3d.utility.Vector3dVector(each)) for each in (points, others)
    )
    return float(np.mean(np.asarray(first.compute_point_cloud_distance(second)) < F_SCORE_M))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("anchoring", "smoothing", "fusion"))
    only = parser.parse_args().only
    data, estimator = Path(os.environ["ACANET_DATA"]), DepthEstimator()
    if only in (None, "anchoring"):
        for name in SETS:
            anchoring(estimator, name, frames_of(name))
    if only in (None, "smoothing"):
        for name in "hololens_lounge", "tum_fr1_rpy":
            smoothing(estimator, data / SETS[name])
    if only in (None, "fusion"):
        fusion(estimator, data / SETS["hololens_lounge"])


if __name__ == "__main__":
    main()
