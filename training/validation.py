"""How a model does on the held-out frames."""

from collections.abc import Iterable, Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.evaluate import Predict, evaluate
from acanet_core.evaluation.metrics import NAMES
from acanet_core.evaluation.protocols import PROTOCOLS, protocol_for
from acanet_core.outputs.preview import colour_bgr

from .splits import HeldOut

SAMPLES = 4
TILE_PX = (320, 240)

Scores = dict[str, dict[str, float]]  # By held-out set, then by metric


def depth_of(estimator: DepthEstimator) -> Predict:
    return lambda rgb, camera: estimator(rgb, camera).depth


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three decimals."""

    def cell(value: object) -> str:
        text = f"{value:.3f}" if isinstance(value, float) else " ".join(str(value).split())
        return text.replace("|", r"\|")

    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)


def scores_table(by_stage: Mapping[str, Scores]) -> str:
    """A row for each held-out set at each stage, such as before and after."""
    sets = next(iter(by_stage.values()))
    rows = [
        [f"{name} {stage}", *(scores[name][metric] for metric in NAMES)]
        for name in sets
        for stage, scores in by_stage.items()
    ]
    count = sum(each["frames"] for each in sets.values())
    return markdown_table([f"{count} held-out frames", *NAMES], rows)


class Validation:
    def __init__(self, sets: Sequence[HeldOut], protocol: str) -> None:
        self.sets = sets
        self.protocols = {
            each.name: protocol_for(each.frames) if protocol == "auto" else protocol
            for each in sets
        }

    def check(self) -> None:
        """Refuse now the frames that could not be scored hours from now."""
        for each in self.sets:
            region = PROTOCOLS[self.protocols[each.name]].region
            depths_m = (stored.load().depth_m for stored in each.frames)
            if not any(region(depth_m, depth_m)[1].any() for depth_m in depths_m):
                raise AcanetError(
                    f"no held-out frame has any valid depth; the first is {each.frames[0].name}"
                )

    def scores(self, predict: Predict) -> Scores:
        return {
            each.name: evaluate(predict, each.frames, self.protocols[each.name])
            for each in self.sets
        }

    def samples(self, predict: Predict) -> NDArray[np.uint8]:
        """RGB, with a row for each of a few frames: the image, its estimate and its truth."""
        frames, rows = [stored for each in self.sets for stored in each.frames], []
        for stored in frames[:: 1 + len(frames) // SAMPLES]:
            frame = stored.load()
            depths_m = predict(frame.rgb, frame.camera), frame.depth_m
            coloured = [colour_bgr(each)[..., ::-1] * (each > 0)[..., None] for each in depths_m]
            rows.append(np.hstack([cv2.resize(tile, TILE_PX) for tile in (frame.rgb, *coloured)]))
        return np.asarray(np.vstack(rows), np.uint8)
