"""acanet demo"""

import argparse

import numpy as np

from acanet_core.demo.scene import PHOTO, load_demo
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.io.output_folder import ENDINGS, OutputFolder
from acanet_core.outputs.writing import write_result
from acanet_core.settings import Output


def run(arguments: argparse.Namespace) -> None:
    demo, estimator = load_demo(), DepthEstimator.from_settings(vars(arguments))
    result = estimator(demo.rgb, demo.camera)
    folder = OutputFolder(arguments.out)
    write_result(folder, PHOTO.stem, result, Output(), with_cloud=True)
    known = demo.depth_m > 0
    error = summarise([error_sums(result.depth, demo.depth_m)], pooled=True)["abs_rel"]
    print(
        f"{estimator.backend}: median depth {np.median(result.depth[known]):.2f} m, "
        f"truly {np.median(demo.depth_m[known]):.2f} m; mean error {error:.0%}"
    )
    for ending in ENDINGS:
        print(f"wrote {folder.file(PHOTO.stem, ending)}")
