"""The experiments' tables, in Markdown."""

from collections.abc import Mapping, Sequence

from acanet_core.evaluation.metrics import NAMES, summarise

from ..validation import markdown_table
from .published import PAPER_RMSE, PUBLISHED, SOURCES
from .scoring import INFERENCES, Scores, difference

SOI, HOI = ("full", "soft"), ("full", "hard")
SCE, HCE = ("cross_entropy", "soft"), ("cross_entropy", "hard")

# What the paper finds better and worse, each as a run and an inference, and by which metrics
CLAIMS = {
    "The attention loss helps": (SOI, ("no_attention_loss", "soft"), ["rmse", "abs_rel", "delta1"]),
    "SOI beats HOI": (SOI, HOI, ["rmse"]),
    "SCE beats HCE": (SCE, HCE, ["rmse"]),
    "SOI beats SCE": (SOI, SCE, ["rmse"]),
    "HOI beats HCE": (HOI, HCE, ["rmse"]),
    "Ordinal confusion is nearer the diagonal": (HOI, HCE, ["log10"]),
    "SSA beats ASPP": (SOI, ("aspp", "soft"), ["rmse"]),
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
    for claim, (*sides, metrics) in CLAIMS.items():
        better, worse = (scores[run][inference] for run, inference in sides)
        for metric in metrics:
            change, low, high = difference(better, worse, metric)
            held = low > 0 if metric.startswith("delta") else high < 0
            figures = f"{change:+.4f}", f"{low:+.4f} to {high:+.4f}"
            rows.append([claim, metric, *figures, "held" if held else "inconclusive"])
    table = markdown_table(["claim", "metric", "change", "95% interval", "here"], rows)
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
