"""Train the paper's variants on equal budgets, and write their tables and figures.

Finished runs are skipped, and a stopped one resumes. Overrides apply to every run.
"""

import argparse
from pathlib import Path

import torch

from acanet_core.datasets.layouts import read_frames
from acanet_core.network.acanet import ACANet
from acanet_core.weights.model_file import ModelFile
from acanet_core.weights.networks import load_network

from .. import ranks
from ..command import add_run_arguments, exit_on_error
from ..run import train
from ..splits import read_splits
from . import figures, tables
from .capacity import capacity
from .runs import BACKBONES, LARGER, RUNS, recipe_of
from .scoring import score


def _load(model: Path, device: torch.device) -> ACANet:
    network, _ = load_network(ModelFile.open(model))
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def run(given: argparse.Namespace, device: torch.device) -> Path:
    recipes = {n: recipe_of(n, given.backbone, given.weights, given.overrides) for n in RUNS}
    trained = [name for name in RUNS if name not in given.skip]
    frames = read_frames(given.data, "test", recipes["full"].data.reading)
    models = {name: train(recipes[name], given.data, given.out / name, device) for name in trained}
    report: Path = given.out / "report.md"
    if ranks.rank() == 0:
        networks = {n: _load(model, device) for n, model in models.items()}
        scores = {
            n: score(each, frames, given.out / n / "test.npz") for n, each in networks.items()
        }
        training_frames = read_splits(given.data, recipes["full"].data).frames
        images = figures.draw_all(networks, scores, given.out)
        sections = [
            ("Test frames, paper protocol", tables.accuracy(scores)),
            ("The paper's claims", tables.claims(scores)),
            ("Capacity", capacity(recipes, scores, device)),
            ("Other methods", tables.other_methods(scores, len(training_frames))),
            ("Figures", "\n".join(f"![{path.stem}]({path.name})\n" for path in images)),
        ]
        report.write_text("\n".join(f"## {title}\n\n{text}" for title, text in sections), "utf-8")
    return report


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument(
        "--backbone",
        default=BACKBONES[0],
        choices=BACKBONES,
        help="That of the ablations (%(default)s). dinov2_small is frozen, and suits a CPU",
    )
    parser.add_argument(
        "--weights", default="tv_in1k", help="timm's name for the ImageNet weights (%(default)s)"
    )
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        choices=LARGER,
        help="Time this backbone, but do not train it",
    )
    add_run_arguments(parser)
    given = parser.parse_intermixed_args()
    with exit_on_error(), ranks.joined() as device:
        report = run(given, device)
        if ranks.rank() == 0:
            print(f"done: {report}")


if __name__ == "__main__":
    main()
