"""How a network does on the held-out frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.datasets.frames import StoredFrame
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.evaluate import Predict, evaluate
from acanet_core.evaluation.metrics import NAMES
from acanet_core.evaluation.protocols import usual_protocol
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.plan import Plan
from acanet_core.network.acanet import ACANet
from acanet_core.outputs.preview import colour_bgr
from acanet_core.runtime.pytorch import TorchRuntime

PICTURES = 4
TILE_PX = (320, 240)


def predictor(network: ACANet, soft: bool = True) -> Predict:
    runtime, convention = TorchRuntime(network, soft), network.spec.view

    def predict(rgb: NDArray[np.uint8], camera: Camera) -> NDArray[np.float32]:
        plan = Plan.build(camera, convention, convention.tokens.balanced)
        return runtime.prepare(plan)(rgb.copy()).depth_m

    return predict


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three decimals."""
    cells = [[f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *cells])


class Validation:
    def __init__(self, frames: Sequence[StoredFrame], protocol: str) -> None:
        self.frames = frames
        self.protocol = usual_protocol(frames[0].load().camera) if protocol == "auto" else protocol

    def scores(self, network: ACANet) -> dict[str, float]:
        return evaluate(predictor(network), self.frames, self.protocol)

    def picture(self, network: ACANet) -> NDArray[np.uint8]:
        """RGB, with a row for each of a few frames: the picture, its estimate and its truth."""
        rows = []
        for stored in self.frames[:: 1 + len(self.frames) // PICTURES]:
            frame = stored.load()
            depths_m = predictor(network)(frame.rgb, frame.camera), frame.depth_m
            coloured = [colour_bgr(each)[..., ::-1] * (each > 0)[..., None] for each in depths_m]
            rows.append(np.hstack([cv2.resize(tile, TILE_PX) for tile in (frame.rgb, *coloured)]))
        return np.asarray(np.vstack(rows), np.uint8)

    def before_and_after(self, before: str, after: Path) -> str:
        """Both files through the estimator, as the node would run them."""
        rows = [
            [name, *self._file_scores(model)]
            for name, model in (("before", before), ("after", after))
        ]
        return markdown_table([f"{len(self.frames)} held-out frames", *NAMES], rows)

    def _file_scores(self, model: str | Path) -> list[float]:
        estimator = DepthEstimator(model)
        scores = evaluate(lambda *frame: estimator(*frame).depth, self.frames, self.protocol)
        return [scores[name] for name in NAMES]
