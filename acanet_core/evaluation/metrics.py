"""The standard depth metrics, from sums that can be pooled or averaged."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

NAMES = ("delta1", "delta2", "delta3", "abs_rel", "rmse", "rmse_log", "log10")
ROOTED = np.array([name.startswith("rmse") for name in NAMES])
NINETY_PERCENT = 1.645  # Standard deviations to each side


def error_sums(depth_m: NDArray[np.float32], true_m: NDArray[np.float32]) -> NDArray[np.float64]:
    """The pixel count, then a sum for each of NAMES, over the pixels that have ground truth."""
    valid = np.isfinite(true_m) & (true_m > 0)
    depth, true = depth_m[valid], true_m[valid]
    ratio, error = np.maximum(depth, true) / np.minimum(depth, true), np.abs(depth - true)
    log_error = np.log(ratio)
    sums = [
        *(np.count_nonzero(ratio < 1.25**power) for power in (1, 2, 3)),
        (error / true).sum(),
        np.square(error).sum(),
        np.square(log_error).sum(),
        log_error.sum() / np.log(10),
    ]
    return np.array([true.size, *sums], np.float64)


def summarise(frames: ArrayLike, pooled: bool) -> dict[str, float]:
    """Metrics over all pixels at once if `pooled`, or else the mean of each frame's."""
    each = np.asarray(frames, np.float64)
    sums = each.sum(0, keepdims=True) if pooled else each
    means = sums[:, 1:] / sums[:, :1]
    return dict(zip(NAMES, np.where(ROOTED, np.sqrt(means), means).mean(0).tolist(), strict=True))
