"""The experiments' tables, in Markdown."""

from collections.abc import Mapping

import torch

from acanet_core.demo.scene import load_demo
from acanet_core.evaluation.metrics import NAMES, summarise
from acanet_core.geometry.camera_choice import preview_camera
from acanet_core.geometry.plan import Plan
from acanet_core.network.acanet import ACANet
from acanet_core.runtime.pytorch import TorchRuntime
from acanet_core.timing import median_ms
from training.experiments.scoring import INFERENCES, Scores, difference
from training.recipe import Recipe
from training.validation import markdown_table

# What the paper finds better and worse, each as a run and an inference
CLAIMS = {
    "The attention loss helps": (("full", "soft"), ("no_attention_loss", "soft")),
    "SOI beats HOI": (("full", "soft"), ("full", "hard")),
    "SCE beats HCE": (("cross_entropy", "soft"), ("cross_entropy", "hard")),
    "SOI beats SCE": (("full", "soft"), ("cross_entropy", "soft")),
    "HOI beats HCE": (("full", "hard"), ("cross_entropy", "hard")),
    "SSA beats ASPP": (("full", "soft"), ("aspp", "soft")),
}
PAPER_RMSE = "The paper's RMSE, on ResNet-50: HCE 0.536, SCE 0.532, HOI 0.524, SOI 0.508.\n"


def accuracy(scores: Mapping[str, Scores]) -> str:
    rows = [
        [run, inference, *summarise(scores[run][inference], pooled=True).values()]
        for run in scores
        for inference in INFERENCES
    ]
    return f"{markdown_table(['run', 'inference', *NAMES], rows)}\n{PAPER_RMSE}"


def claims(scores: Mapping[str, Scores]) -> str:
    rows = []
    for claim, sides in CLAIMS.items():
        better, worse = (scores[run][inference] for run, inference in sides)
        change, low, high = difference(better, worse, "rmse")
        verdict = "shown" if high < 0 else "not shown"
        rows.append([claim, f"{change:+.4f}", f"{low:+.4f} to {high:+.4f}", verdict])
    table = markdown_table(["claim", "change in RMSE", "95% interval", "here"], rows)
    return f"{table}\nThe intervals cover the choice of test frames, not the luck of one run.\n"


def capacity(
    recipes: Mapping[str, Recipe], scores: Mapping[str, Scores], device: torch.device
) -> str:
    rows = []
    for run in "full", "resnet50", "resnet101":
        spec = recipes[run].model
        network = ACANet(spec).to(device).eval()
        count = sum(each.numel() for each in network.parameters())
        plan = Plan.build(preview_camera(640, 480), spec.view, spec.view.tokens.balanced)
        picture = load_demo().rgb[:480, :640].copy()
        frame_ms = median_ms(TorchRuntime(network).prepare(plan), [picture] * 7)
        rmse = (
            summarise(scores[run]["soft"], pooled=True)["rmse"] if run in scores else "not trained"
        )
        sizes = f"{count / 1e6:.1f}", f"{4 * count / 2**20:.0f}", f"{1000 / frame_ms:.1f}"
        rows.append([spec.architecture.backbone, *sizes, rmse])
    header = [
        "backbone",
        "parameters, M",
        "weights, MB",
        f"frames/s, fp32 on {device.type}",
        "RMSE",
    ]
    return markdown_table(header, rows)
