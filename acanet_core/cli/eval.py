"""acanet eval"""

import argparse
import json

from acanet_core.datasets.layouts import read_frames
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.evaluate import evaluate
from acanet_core.evaluation.protocols import usual_protocol
from acanet_core.settings import DatasetOptions


def run(arguments: argparse.Namespace) -> None:
    frames = read_frames(arguments.data, "test", DatasetOptions.pick(vars(arguments)))
    protocol = arguments.protocol or usual_protocol(frames[0].load().camera)
    estimator = DepthEstimator.from_settings(vars(arguments))
    scores = evaluate(lambda *frame: estimator(*frame).depth, frames, protocol, arguments.flip)
    if arguments.json:
        print(json.dumps({**scores, "protocol": protocol, "backend": estimator.backend}))
        return
    print(f"{protocol} protocol, {estimator.backend}, {scores.pop('frames')} frames")
    for name, value in scores.items():
        print(f"{name:9}{value:.4f}")
