"""Train ACANet from a recipe. Run the same command again to resume."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader
from tqdm import tqdm

from acanet_core.data.frames import FrameFiles
from acanet_core.data.layouts import read_frames
from acanet_core.errors import AcanetError
from acanet_core.evaluation.evaluate import evaluate
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.plan import Plan
from acanet_core.network.acanet import ACANet
from acanet_core.network.int8 import measure_ranges
from acanet_core.runtime.pytorch import TorchRuntime
from acanet_core.weights.networks import save_network
from training.batches import Batches
from training.recipe import Recipe, read_recipe
from training.run_folder import RunFolder
from training.trainer import Trainer

CALIBRATION_BATCHES = 16


def train(recipe: Recipe, data: Path, out: Path, device: torch.device) -> Path:
    """Train to the end of the schedule, and return the path of the model file."""
    frames = [frame for name in recipe.data.train for frame in read_frames(data / name)]
    validation = read_frames(data / recipe.data.validation)
    run = RunFolder(out, recipe)
    trainer = Trainer(recipe, device)
    run.resume(trainer)
    schedule, batches = recipe.schedule, Batches(frames, recipe)
    remaining = range(trainer.step, schedule.steps)
    loader = DataLoader(batches, None, sampler=remaining, num_workers=recipe.data.workers)
    progress = tqdm(loader, "training", schedule.steps, initial=trainer.step, unit="step")
    for batch in progress:
        figures = trainer.train_step(batch)
        progress.set_postfix(figures, refresh=False)
        last = trainer.step == schedule.steps
        if last or trainer.step % schedule.validate_every == 0:
            scores = validate(trainer.average, validation, recipe.data.protocol)
            line = "  ".join(f"{name} {value:.4g}" for name, value in scores.items())
            progress.write(f"validation at step {trainer.step}: {line}")
            figures |= scores
        run.record(trainer.step, figures)
        if last or trainer.step % schedule.checkpoint_every == 0:
            run.save(trainer)
    final_steps = tqdm(range(schedule.steps)[-CALIBRATION_BATCHES:], "measuring int8 ranges")
    inputs = ((b.image.to(device), b.rays.to(device)) for b in (batches[s] for s in final_steps))
    save_network(run.model, trainer.average, measure_ranges(trainer.average, inputs))
    return run.model


def validate(network: ACANet, frames: Sequence[FrameFiles], protocol: str) -> dict[str, float]:
    runtime, convention = TorchRuntime(network), network.spec.view

    def predict(rgb: NDArray[np.uint8], camera: Camera) -> NDArray[np.float32]:
        plan = Plan.build(camera, convention, convention.tokens.balanced)
        return runtime.prepare(plan)(rgb.copy()).depth_m

    return evaluate(predict, frames, protocol)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.train", description=__doc__)
    parser.add_argument("recipe", type=Path, help="a YAML file, as in training/recipes")
    parser.add_argument("--data", type=Path, required=True, help="the folder of the list files")
    parser.add_argument("--out", type=Path, required=True, help="the run's folder")
    arguments = parser.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        model = train(read_recipe(arguments.recipe), arguments.data, arguments.out, device)
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("stopped; the same command resumes from the last checkpoint")
    print(f"wrote {model}")


if __name__ == "__main__":
    main()
