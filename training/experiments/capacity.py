"""What each backbone costs, for one frame."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate

import torch
from torch.autograd.profiler import profile

from acanet_core.demo.scene import load_demo
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.metrics import summarise
from acanet_core.geometry.camera_choice import preview_camera
from acanet_core.network.acanet import ACANet
from acanet_core.timing import median_ms

from ..recipe import Recipe
from ..validation import markdown_table
from .scoring import Scores


def peak_mb(work: Callable[[], object]) -> float:
    """The most memory that the tensors made by `work` hold at once."""
    with profile(profile_memory=True) as watched:
        work()
    assert watched.kineto_results is not None
    events = sorted(watched.kineto_results.events(), key=lambda event: event.start_ns())
    return float(max(accumulate(event.nbytes() for event in events)) / 2**20)


def capacity(
    recipes: Mapping[str, Recipe], scores: Mapping[str, Scores], device: torch.device
) -> str:
    rows, image = [], load_demo().rgb[:480, :640].copy()
    for run in "full", "resnet50", "resnet101":
        spec = recipes[run].model
        network = ACANet(spec).to(device).eval()
        count = sum(each.numel() for each in network.parameters())
        estimate = partial(DepthEstimator(network), camera=preview_camera(640, 480))
        estimate(image)  # The first call works out the camera's geometry.
        rmse = summarise(scores[run]["soft"], True)["rmse"] if run in scores else "not trained"
        rows.append(
            [
                spec.architecture.backbone,
                f"{count / 1e6:.1f}",
                f"{4 * count / 2**20:.0f} + {peak_mb(partial(estimate, image)):.0f}",
                f"{1000 / median_ms(estimate, [image] * 7):.1f}",
                rmse,
            ]
        )
    speed = f"frames/s, fp32 on {device.type}"
    header = ["backbone", "parameters, M", "weights + activations, MB", speed, "rmse"]
    return markdown_table(header, rows)
