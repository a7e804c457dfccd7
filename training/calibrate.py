"""Scale a model's sigma so that its 90% interval holds 90% of the truth on held-out frames.

Each frame counts as it is, and as a virtual camera of training would have seen it.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from acanet_core.data.frames import Frame, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.metrics import NINETY_PERCENT
from acanet_core.weights.model_file import ModelFile, write_model
from training.augment import augment
from training.recipe import Augmentation, Data
from training.splits import read_splits

SAMPLED_EVERY = 7


def views(frames: Sequence[StoredFrame]) -> Iterator[Frame]:
    for index, stored in enumerate(tqdm(frames, "calibrating", disable=None)):
        frame = stored.load()
        size_px = frame.camera.width, frame.camera.height
        yield frame
        yield augment(frame, size_px, np.inf, Augmentation(), np.random.default_rng(index))


def calibrate(model: ModelFile, frames: Sequence[StoredFrame], out: Path) -> float:
    """Write the model with its new `sigma_gain`, and return that."""
    if out.exists():
        raise AcanetError(f"{out} exists; choose a new file")
    estimator, sigmas_off = DepthEstimator(model.path), []
    for frame in views(frames):
        result = estimator(frame.rgb, frame.camera)
        known = np.flatnonzero(frame.depth_m)[::SAMPLED_EVERY]
        error = np.log(result.depth.take(known) / frame.depth_m.take(known))
        sigmas_off.append(np.abs(error) / result.sigma.take(known))
    if not (pooled := np.concatenate(sigmas_off)).size:
        raise AcanetError("no held-out frame has any valid depth")
    gain = round(model.spec.sigma_gain * float(np.quantile(pooled, 0.9)) / NINETY_PERCENT, 3)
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
