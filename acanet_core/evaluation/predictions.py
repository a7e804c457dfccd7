"""Score the depth files that any model wrote."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.evaluation.evaluate import score
from acanet_core.evaluation.prediction_files import match_predictions
from acanet_core.evaluation.protocols import Depth
from acanet_core.io.images import read_depth
from acanet_core.limits import check_image_size

MOST_SCALE_ERROR = 100  # Past this, the file is in other units.


def evaluate_predictions(
    folder: Path, frames: Sequence[StoredFrame], protocol: str
) -> dict[str, float]:
    """As `evaluate`, with `holes`: the share of the scored pixels that had no prediction."""
    files = match_predictions(frames, folder)
    scores = score(lambda stored, frame: _fitted(files[stored], frame), frames, protocol)
    return scores | {"holes": scores.get("holes", 0.0)}


def read_prediction(path: Path) -> Depth:
    """(h, w) metres, NaN in the holes, from a PNG of millimetres or a .npy of metres."""
    depth_m = _read_npy(path) if path.suffix.lower() == ".npy" else read_depth(path) / 1000
    return np.where(np.isfinite(depth_m) & (depth_m > 0), depth_m, np.nan).astype(np.float32)


def _read_npy(path: Path) -> Depth:
    try:
        values = np.lib.format.open_memmap(path, "r").squeeze()
    except (OSError, ValueError, EOFError) as error:
        raise AcanetError(f"cannot read {path}: {error}") from error
    if values.ndim != 2 or values.dtype.kind != "f":
        raise AcanetError(f"{path} is {values.shape} {values.dtype}, not one image of float metres")
    check_image_size(values.shape[1], values.shape[0])
    return np.array(values, np.float32)


def _fitted(path: Path, frame: Frame) -> Depth:
    """At the frame's size. A prediction of any size covers the whole image."""
    depth_m, true_m = read_prediction(path), frame.depth_m
    (rows, columns), (height, width) = depth_m.shape, true_m.shape
    if (columns - rows) * (width - height) < 0:
        raise AcanetError(
            f"{path} is {columns}x{rows} and its image {width}x{height}, so it is on its side"
        )
    if depth_m.shape != true_m.shape:
        depth_m = _resized(depth_m, (width, height))
    if (both := np.isfinite(depth_m) & (true_m > 0)).any():
        scale = float(np.median(depth_m[both] / true_m[both]))
        if not 1 / MOST_SCALE_ERROR < scale < MOST_SCALE_ERROR:
            raise AcanetError(
                f"{path} reads {scale:.3g} times the true depth; "
                "a PNG holds millimetres, and a .npy holds metres"
            )
    return depth_m


def _resized(depth_m: Depth, size_px: tuple[int, int]) -> Depth:
    """Bilinear, as the estimator's own. A hole neither grows nor bleeds into its neighbours."""
    known = np.isfinite(depth_m).astype(np.float32)
    total, weight = (cv2.resize(each, size_px) for each in (np.nan_to_num(depth_m), known))
    kept = cv2.resize(known, size_px, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    return np.asarray(total / np.where(kept & (weight > 0), weight, np.nan), np.float32)
