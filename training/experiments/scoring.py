"""A run's errors on each test frame, and how sure a difference between two runs is."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch.nn.functional as F
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.evaluate import flips_averaged
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS, Depth
from acanet_core.files import atomic_path
from acanet_core.network.acanet import ACANet
from acanet_core.network.readout import Readout

# For each inference, (frames, sums) of `error_sums`; and "confusion", (true bin, estimated bin)
Scores = dict[str, NDArray[Any]]

INFERENCES = ("soft", "soft, flips averaged", "hard", "hard, flips averaged")
RESAMPLES = 2000


def _soft_and_hard(network: ACANet, estimator: DepthEstimator, frame: Frame) -> tuple[Depth, Depth]:
    """Both are read from one pass of the estimator's network."""
    logits = []
    with network.register_forward_hook(lambda _, __, output: logits.append(output.logits)):
        soft_m = estimator(frame.rgb, frame.camera).depth
    hard_m = Readout(network.spec, soft=False)(logits[0])[:, :1]
    return soft_m, F.interpolate(hard_m, soft_m.shape, mode="bilinear")[0, 0].cpu().numpy()


def _estimates(network: ACANet, estimator: DepthEstimator, frame: Frame) -> Iterator[Depth]:
    """Depth under each of INFERENCES."""
    sides = (_soft_and_hard(network, estimator, each) for each in (frame, frame.mirrored()))
    for depth_m, mirrored_m in zip(*sides, strict=True):
        yield from (depth_m, flips_averaged(depth_m, mirrored_m))


def score(network: ACANet, frames: Sequence[StoredFrame], kept_at: Path) -> Scores:
    if not kept_at.exists():
        estimator, bins = DepthEstimator(network), network.spec.bins
        edges_m = np.geomspace(bins.near_m, bins.far_m, bins.count + 1)
        scores: dict[str, Any] = {"confusion": 0, **{name: [] for name in INFERENCES}}
        for stored in tqdm(frames, f"scoring {kept_at.parent.name}", unit="frame"):
            frame = stored.load()
            estimates = _estimates(network, estimator, frame)
            for name, whole_m in zip(INFERENCES, estimates, strict=True):
                depth_m, true_m = PROTOCOLS["paper"].region(whole_m, frame.depth_m)
                scores[name].append(error_sums(depth_m, true_m))
                if name == "hard":
                    counts, _, _ = np.histogram2d(true_m.ravel(), depth_m.ravel(), edges_m)
                    scores["confusion"] += counts
        with atomic_path(kept_at) as partial:
            np.savez(partial, **scores)
    with np.load(kept_at) as file:
        return dict(file)


def difference(
    first: NDArray[Any], second: NDArray[Any], metric: str
) -> tuple[float, float, float]:
    """First less second, and its 95% interval from drawing the same frames for both."""

    def on(frames: NDArray[np.int64]) -> float:
        return summarise(first[frames], True)[metric] - summarise(second[frames], True)[metric]

    draws = np.random.default_rng(0).integers(len(first), size=(RESAMPLES, len(first)))
    low, high = np.quantile([on(draw) for draw in draws], [0.025, 0.975])
    return on(np.arange(len(first))), float(low), float(high)
