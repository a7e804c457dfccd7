"""acanet eval"""

import argparse
import json
import logging

from acanet_core.datasets.layouts import read_frames
from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.evaluate import evaluate
from acanet_core.evaluation.predictions import evaluate_predictions
from acanet_core.evaluation.protocols import protocol_for
from acanet_core.settings import DatasetOptions, Engine

log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    values = vars(arguments)
    if arguments.predictions and (arguments.flip or Engine.pick(values) != Engine()):
        raise AcanetError("--predictions runs no model, so it takes no --flip or engine option")
    frames = read_frames(arguments.data, "test", DatasetOptions.pick(values))
    protocol = arguments.protocol or protocol_for(frames)
    if arguments.predictions:
        scores = evaluate_predictions(arguments.predictions, frames, protocol)
        backend = f"predictions in {arguments.predictions}"
    else:
        estimator = DepthEstimator.from_settings(values)
        scores = evaluate(lambda *frame: estimator(*frame).depth, frames, protocol, arguments.flip)
        backend = estimator.backend
    if scores.get("holes"):
        log.warning(
            "%.3g%% of the scored pixels have no prediction, and count as wrong; "
            "acanet predict keeps every pixel with --dense",
            100 * scores["holes"],
        )
    if arguments.json:
        print(json.dumps({**scores, "protocol": protocol, "backend": backend}))
        return
    print(f"{protocol} protocol, {backend}, {scores.pop('frames')} frames")
    for name, value in scores.items():
        print(f"{name:9}{value:.4f}")
