"""AbsRel of NYU's frames as other cameras would give them, beside the same pixels of the whole."""

import argparse
from collections import defaultdict

import cv2
import numpy as np
from tqdm import tqdm

from acanet_core import DepthEstimator
from acanet_core.cli.options import add_settings
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import EIGEN_CROP
from acanet_core.settings import Engine
from benchmarks.accuracy import frames_of

# The size of the central crop, and whether it keeps its colour
VIEWS = {
    "1.6 times": (400, 300, True),
    "16:9": (640, 360, True),
    "portrait": (360, 480, True),
    "grey": (640, 480, False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--val", action="store_true", help="On the frames to choose settings on")
    add_settings(parser, Engine, only=("model", "quality"))
    given = parser.parse_args()
    estimator, sums = DepthEstimator(given.model, given.quality), defaultdict(list)
    for stored in tqdm(frames_of("val" if given.val else "test")):
        frame = stored.load()
        whole_m, true_m = estimator(frame.rgb, frame.camera).depth, np.zeros_like(frame.depth_m)
        true_m[EIGEN_CROP] = frame.depth_m[EIGEN_CROP]
        grey = np.dstack([cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)] * 3).astype(np.uint8)
        for name, (width, height, coloured) in VIEWS.items():
            left, top = (640 - width) // 2, (480 - height) // 2
            crop = np.s_[top : top + height, left : left + width]
            view = frame.camera.cropped(left, top, width, height)
            depth_m = estimator((frame.rgb if coloured else grey)[crop], view).depth
            sums[name].append([error_sums(each, true_m[crop]) for each in (depth_m, whole_m[crop])])
    for name, pairs in sums.items():
        seen, whole = (summarise(each, False)["abs_rel"] for each in zip(*pairs, strict=True))
        print(f"{name:10} AbsRel {seen:.4f}, against {whole:.4f}: {seen / whole - 1:+.0%}")


if __name__ == "__main__":
    main()
