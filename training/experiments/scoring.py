"""A run's errors on each test frame, and how sure a difference between two runs is."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acanet_core.data.frames import StoredFrame
from acanet_core.evaluation.evaluate import compare
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.files import atomic_path
from acanet_core.network.acanet import ACANet
from training.validation import predictor

# For each inference, (frames, sums) of `error_sums`; and "confusion", (true bin, estimated bin)
Scores = dict[str, NDArray[Any]]

INFERENCES = {"soft": (True, False), "soft, flips averaged": (True, True), "hard": (False, False)}
RESAMPLES = 2000


def score(network: ACANet, frames: Sequence[StoredFrame], kept_at: Path) -> Scores:
    if not kept_at.exists():
        bins = network.spec.bins
        edges_m = np.geomspace(bins.near_m, bins.far_m, bins.count + 1)
        scores: dict[str, Any] = {"confusion": 0, **{name: [] for name in INFERENCES}}
        for name, (soft, flip) in INFERENCES.items():
            for depth_m, true_m in compare(predictor(network, soft), frames, "paper", flip):
                scores[name].append(error_sums(depth_m, true_m))
                if not soft:
                    scores["confusion"] += np.histogram2d(true_m.ravel(), depth_m.ravel(), edges_m)[
                        0
                    ]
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
