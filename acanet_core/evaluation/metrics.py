"""The standard depth metrics, from sums that can be pooled or averaged."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

NAMES = ("delta1", "delta2", "delta3", "abs_rel", "rmse", "rmse_log", "log10")
ROOTED = np.array([name.startswith("rmse") for name in NAMES])


def error_sums(depth_m: NDArray[np.float32], true_m: NDArray[np.float32]) -> NDArray[np.float64]:
    """The pixel count, then a sum for each of NAMES, over the pixels that have ground truth."""
    valid = np.isfinite(true_m) & (true_m > 0)
    depth, true = depth_m[valid].astype(np.float64), true_m[valid].astype(np.float64)
    log_error = np.abs(np.log(depth / true))
    terms = [
        *(log_error < power * np.log(1.25) for power in (1, 2, 3)),
        np.abs(depth - true) / true,
        (depth - true) ** 2,
        log_error**2,
        log_error / np.log(10),
    ]
    return np.array([true.size, *(term.sum() for term in terms)], np.float64)


def summarise(frames: ArrayLike, pooled: bool) -> dict[str, float]:
    """Metrics over all pixels at once if `pooled`, or else the mean of each frame's."""
    each = np.asarray(frames, np.float64)
    sums = each.sum(0, keepdims=True) if pooled else each
    means = sums[:, 1:] / sums[:, :1]
    return dict(zip(NAMES, np.where(ROOTED, np.sqrt(means), means).mean(0).tolist(), strict=True))
