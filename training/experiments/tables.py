"""The experiments' tables, in Markdown."""

from collections.abc import Mapping, Sequence

from acanet_core.evaluation.metrics import NAMES, summarise
from training.experiments.published import PAPER_RMSE, PUBLISHED, SOURCES
from training.experiments.scoring import INFERENCES, Scores, difference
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
        verdict = "held" if high < 0 else "inconclusive"
        rows.append([claim, f"{change:+.4f}", f"{low:+.4f} to {high:+.4f}", verdict])
    table = markdown_table(["claim", "change in RMSE", "95% interval", "here"], rows)
    return f"{table}\nThe intervals cover the choice of test frames, not the luck of one run.\n"


def other_methods(scores: Mapping[str, Scores], training_frames: int) -> str:
    rows: list[Sequence[object]] = [*PUBLISHED]
    for run in "full", "resnet50", "resnet101":
        if run in scores:
            found = summarise(scores[run]["soft"], pooled=True)
            figures = (found[name] for name in ("delta1", "abs_rel", "rmse"))
            rows.append([f"Here: {run}", f"{training_frames:,}", *figures])
    table = markdown_table(["method", "training frames", "delta1", "abs_rel", "rmse"], rows)
    return f"{table}\n{SOURCES}"
