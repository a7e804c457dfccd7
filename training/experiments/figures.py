"""The experiments' figures. Images are of the demo photograph, which may be redistributed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from acanet_core.datasets.frames import NYU_FOCAL_PX
from acanet_core.demo.scene import load_demo
from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera import Camera
from acanet_core.network.acanet import ACANet

from .scoring import Scores

QUERIES = {"motorcycle": (0.5, 0.55), "floor": (0.75, 0.92), "shelves": (0.85, 0.15)}  # x, y shares
DEPTH_FIGURES = {
    "hard_and_soft": {
        "HOI": ("full", "hard"),
        "SOI": ("full", "soft"),
        "HCE": ("cross_entropy", "hard"),
        "SCE": ("cross_entropy", "soft"),
    },
    "ssa_and_aspp": {"SSA": ("full", "soft"), "ASPP": ("aspp", "soft")},
}


def draw_all(networks: Mapping[str, ACANet], scores: Mapping[str, Scores], out: Path) -> list[Path]:
    drawn = {"attention": _attention(networks), "confusion": _confusion(scores)}
    drawn |= {name: _depths(networks, panels) for name, panels in DEPTH_FIGURES.items()}
    for name, figure in drawn.items():
        figure.savefig(out / f"{name}.png", dpi=80)
    return [out / f"{name}.png" for name in drawn]


def _photograph() -> tuple[NDArray[np.uint8], Camera]:
    """As if NYU's camera had taken it, so that it fills the view that the networks know."""
    rgb = load_demo().rgb
    height, width = rgb.shape[:2]
    return rgb, Camera.centred(width, height, NYU_FOCAL_PX * width / 640)


def _panels(rows: int, columns: int) -> tuple[Figure, Any]:
    figure = Figure((4 * columns, 3.1 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, subplot_kw={"xticks": [], "yticks": []})


def _attention_weights(network: ACANet) -> NDArray[np.float32]:
    """(rows, columns, rows, columns): what each position attends to."""
    affinities = []
    with network.register_forward_hook(lambda _, __, output: affinities.append(output.affinity)):
        plan = DepthEstimator(network)(*_photograph()).plan
    weights = affinities[0][0].softmax(1).cpu().numpy()
    return np.asarray(weights).reshape(plan.rays.shape[1:] * 2)


def _attention(networks: Mapping[str, ACANet]) -> Figure:
    figure, axes = _panels(2, 1 + len(QUERIES))
    for row, run in zip(axes, ("full", "no_attention_loss"), strict=True):
        weights = _attention_weights(networks[run])
        row[0].imshow(load_demo().rgb)
        row[0].set_title("with the attention loss" if run == "full" else "without it")
        for panel, (name, (x, y)) in zip(row[1:], QUERIES.items(), strict=True):
            position = int(y * weights.shape[0]), int(x * weights.shape[1])
            panel.imshow(weights[position], cmap="magma")
            panel.plot(*position[::-1], "c+", markersize=14)
            panel.set_title(f"from the {name}")
    return figure


def _confusion(scores: Mapping[str, Scores]) -> Figure:
    figure, axes = _panels(1, 2)
    for panel, (title, run) in zip(axes, [("HOI", "full"), ("HCE", "cross_entropy")], strict=True):
        counts = scores[run]["confusion"]
        shown = panel.imshow(counts / counts.sum(1, keepdims=True).clip(1), vmin=0, vmax=0.2)
        panel.set(title=title, xlabel="estimated bin", ylabel="true bin")
    figure.colorbar(shown, ax=axes, label="share of the true bin", extend="max")
    return figure


def _depths(networks: Mapping[str, ACANet], panels: Mapping[str, tuple[str, str]]) -> Figure:
    (rgb, camera), (figure, axes) = _photograph(), _panels(1, 1 + len(panels))
    depths_m = [
        DepthEstimator(networks[run], decode=decode)(rgb, camera).depth
        for run, decode in panels.values()
    ]
    axes[0].imshow(rgb)
    scale = LogNorm(float(np.min(depths_m)), float(np.max(depths_m)))
    for panel, title, depth_m in zip(axes[1:], panels, depths_m, strict=True):
        shown = panel.imshow(depth_m, cmap="turbo_r", norm=scale)
        panel.set_title(title)
    bar = figure.colorbar(shown, ax=axes, label="metres, were this NYU's camera", format="%.1f")
    bar.ax.yaxis.set_minor_formatter("{x:.1f}")
    return figure
