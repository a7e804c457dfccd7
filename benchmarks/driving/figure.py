"""The runs of one room, from above."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from acanet_core.optional import require
from benchmarks.driving.course import RADIUS_M, Course
from benchmarks.driving.footprints import Footprints
from benchmarks.driving.trial import COLLIDED, Trial

PANEL_INCHES, DPI, MARGIN_M = 4.5, 110, 0.1
OVERHEAD_M = 1.0  # Seats and table tops, which the robot passes under, are drawn up to here.
OVERHEAD, OBSTACLE, SCAN, PATH, CRASH = "#e6e6e6", "#777777", "#f28e2b", "#1f5fbf", "#d62728"


def draw(course: Course, trials: Sequence[Trial], path: Path) -> None:
    figures = require("matplotlib.figure", "drawing a run", "install the [train] extra")
    length_m, width_m, _ = course.scene.room.size_m
    inches = PANEL_INCHES * len(trials), PANEL_INCHES * width_m / length_m + 0.8
    figure = figures.Figure(inches, DPI, layout="constrained")
    for axes, trial in zip(figure.subplots(1, len(trials), squeeze=False)[0], trials, strict=True):
        _draw_room(axes, course)
        _draw_trial(axes, trial)
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    figure.savefig(path)


def _draw_room(axes: Any, course: Course) -> None:
    room = course.scene.room
    for footprints, colour, label in (
        (Footprints.between(room, course.top_m, OVERHEAD_M), OVERHEAD, "Above the robot"),
        (course.obstacles, OBSTACLE, "Obstacle"),
    ):
        shapes = [axes.fill(*each.T, color=colour, lw=0.5)[0] for each in footprints.outlines_m]
        shapes[0].set_label(label)
    x_limits_m, y_limits_m = ((-MARGIN_M, side_m + MARGIN_M) for side_m in room.size_m[:2])
    axes.set(xlim=x_limits_m, ylim=y_limits_m, aspect="equal")
    axes.set_axis_off()


def _draw_trial(axes: Any, trial: Trial) -> None:
    path_m, around = np.array(trial.path_m), np.linspace(0, 2 * np.pi)
    rim_m = path_m[-1] + RADIUS_M * np.column_stack([np.cos(around), np.sin(around)])
    points_m = np.reshape(trial.scan_points_m, (-1, 2))
    axes.plot(*points_m.T, ".", color=SCAN, markersize=2, label="Scan")
    axes.plot(*path_m.T, color=PATH, marker="o", markevery=[0], markersize=4, label="Path")
    axes.fill(*rim_m.T, color=CRASH if trial.outcome == COLLIDED else PATH, alpha=0.6, zorder=3)
    axes.set_title(f"{trial.variant}: {trial.outcome} after {trial.driven_m:.1f} m", fontsize=10)
