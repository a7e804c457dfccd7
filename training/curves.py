"""A run's learning curves, as one image."""

import json
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from acanet_core.files import atomic_path

from .run_folder import RunFolder, history_key
from .validation import Scores

METRICS = {
    "abs_rel": "Held-out AbsRel (lower is better)",
    "delta1": "Held-out δ1 (higher is better)",
}
MOST_POINTS = 100  # Steps are averaged in groups, since each batch's loss is noisy.


def draw_curves(run: RunFolder, before: Scores, after: Scores) -> None:
    """`before` is the score at step 0, and is empty for a run that started from no model."""
    history = [json.loads(line) for line in run.history.read_text().splitlines()]
    figure = Figure((13, 4), layout="constrained")
    losses, *panels = figure.subplots(1, 1 + len(METRICS), sharex=True)
    _draw_losses(losses, history)
    validated = [each for each in history if each["validation"]]
    for panel, (metric, title) in zip(panels, METRICS.items(), strict=True):
        for name in after:
            points = [(0, before[name][metric])] if before else []
            points += [(e["step"], e["validation"][history_key(name, metric)]) for e in validated]
            panel.plot(*zip(*points, strict=True), "o-")
        panel.set_title(title)
        if len(after) > 1:
            panel.legend(panel.lines, [name.replace("$", r"\$") for name in after])
    for panel in losses, *panels:
        panel.set_xlabel("step")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        panel.grid(alpha=0.3)
    with atomic_path(run.curves) as partial:
        figure.savefig(partial, dpi=100)


def _draw_losses(panel: Any, history: list[dict[str, Any]]) -> None:
    for name in history[-1]["loss"]:
        points = np.array([(e["step"], e["loss"][name]) for e in history if name in e["loss"]])
        groups = np.array_split(points, min(len(points), MOST_POINTS))
        panel.plot(*np.transpose([each.mean(0) for each in groups]), ".-", markersize=3, label=name)
    panel.set(title="Training losses, unweighted", yscale="log")
    panel.legend()
