"""Scale a model's sigma so that its 90% interval holds 90% of the truth on held-out frames.

Each frame counts as it is, and as a virtual camera of training would have seen it. A frame's
pixels err together, so a few frames say little: the gain is enough with 95% confidence.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.metrics import NINETY_PERCENT
from acanet_core.weights.model_file import ModelFile, write_model

from .augment import augment
from .recipe import Augmentation, Data
from .splits import read_splits

FACTORS = np.geomspace(0.1, 20, 1000)


def views(frame: Frame, seed: int) -> tuple[Frame, Frame]:
    size_px = frame.camera.width, frame.camera.height
    return frame, augment(frame, size_px, np.inf, Augmentation(), np.random.default_rng(seed))


def sigmas_off(estimator: DepthEstimator, frame: Frame) -> NDArray[np.float32]:
    result, known = estimator(frame.rgb, frame.camera), frame.depth_m > 0
    error = np.log(result.depth[known] / frame.depth_m[known])
    return np.asarray(np.abs(error) / result.sigma[known])


def calibrate(model: ModelFile, frames: Sequence[StoredFrame], out: Path) -> float:
    """Write the model with its new `sigma_gain`, and return that."""
    if out.exists():
        raise AcanetError(f"{out} exists; choose a new file")
    estimator, shares = DepthEstimator(model.path), []
    for index, stored in enumerate(tqdm(frames, "calibrating", disable=None)):
        off = np.hstack([sigmas_off(estimator, each) for each in views(stored.load(), index)])
        if off.size:
            shares.append(np.searchsorted(np.sort(off), NINETY_PERCENT * FACTORS) / off.size)
    if not shares:
        raise AcanetError("no held-out frame has any valid depth")
    least_share = np.mean(shares, 0) - NINETY_PERCENT * np.std(shares, 0) / np.sqrt(len(shares))
    if least_share[-1] < 0.9:
        raise AcanetError(f"the errors are over {FACTORS[-1]:.0f} times what sigma says")
    gain = round(model.spec.sigma_gain * float(FACTORS[np.argmax(least_share >= 0.9)]), 3)
    write_model(out, replace(model.spec, sigma_gain=gain), *model.read())
    return gain


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.calibrate", description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True, help="What the model was trained on")
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    try:
        gain = calibrate(ModelFile.open(given.model), read_splits(given.data, Data())[1], given.out)
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"wrote {given.out}, with a sigma gain of {gain}")


if __name__ == "__main__":
    main()
