"""Train ACANet from a recipe. Run the same command again to resume; torchrun runs it too."""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from acanet_core.errors import AcanetError
from acanet_core.network.int8 import measure_ranges
from acanet_core.weights.networks import save_network

from . import ranks
from .batches import Batches
from .recipe import Recipe, read_recipe
from .run_folder import RunFolder
from .splits import check_frames, read_splits
from .trainer import Trainer
from .validation import Validation

CALIBRATION_BATCHES = 16


def train(recipe: Recipe, data: Path, out: Path, device: torch.device) -> Path:
    """Train to the end of the schedule, and return the path of the model file."""
    frames, held_out = read_splits(data, recipe.data)
    recipe, validation = recipe.resolved(len(frames)), Validation(held_out, recipe.data.protocol)
    run = RunFolder(out, recipe, frames)
    if run.model.exists():
        return run.model
    if not run.checkpoint.exists():
        check_frames([*frames, *held_out][ranks.rank() :: ranks.count()])
    trainer, batches = Trainer(recipe, device), Batches(frames, recipe)
    run.resume(trainer)
    ranks.wait_for_all()
    with closing(run):
        _take_steps(trainer, batches, validation, run)
    if ranks.rank() == 0:
        final = tqdm(range(recipe.schedule.steps)[-CALIBRATION_BATCHES:], "measuring int8 ranges")
        inputs = (tuple(each.to(device) for each in batches[step][:2]) for step in final)
        save_network(run.model, trainer.average, measure_ranges(trainer.average, inputs))
        if recipe.start_from:
            table = validation.before_and_after(recipe.start_from, run.model)
            (out / "before_and_after.md").write_text(table)
            print(table, end="")
    return run.model


def _take_steps(trainer: Trainer, batches: Batches, validation: Validation, run: RunFolder) -> None:
    schedule, leads = trainer.recipe.schedule, ranks.rank() == 0
    remaining = range(trainer.step, schedule.steps)
    loader = DataLoader(batches, None, sampler=remaining, num_workers=trainer.recipe.data.workers)
    progress = tqdm(loader, "training", schedule.steps, initial=trainer.step, disable=not leads)
    ready_s = time.perf_counter()
    for batch in progress:
        loaded_s = time.perf_counter()
        losses = trainer.train_step(batch)
        times = {"waiting_s": loaded_s - ready_s, "learning_s": time.perf_counter() - loaded_s}
        if leads:
            progress.set_postfix(losses, refresh=False)
            last, scores = trainer.step == schedule.steps, {}
            if last or trainer.step % schedule.validate_every == 0:
                scores = validation.scores(trainer.average)
                run.show(trainer.step, validation.picture(trainer.average))
                line = "  ".join(f"{name} {value:.4g}" for name, value in scores.items())
                progress.write(f"validation at step {trainer.step}: {line}")
            run.record(trainer.step, {"loss": losses, "time": times, "validation": scores})
            if last or trainer.step % schedule.checkpoint_every == 0:
                run.save(trainer)
        ready_s = time.perf_counter()


def run_command(
    parser: argparse.ArgumentParser, work: Callable[[argparse.Namespace, torch.device], Path]
) -> None:
    parser.add_argument("overrides", nargs="*", metavar="NAME=VALUE", help="As schedule.steps=100")
    parser.add_argument("--data", type=Path, required=True, help="A data set, or a bag")
    parser.add_argument("--out", type=Path, required=True, help="The folder to write to")
    arguments = parser.parse_intermixed_args()
    try:
        with ranks.joined() as device:
            written = work(arguments, device)
            if ranks.rank() == 0:
                print(f"done: {written}")
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("stopped; the same command resumes from the last checkpoint")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.train", description=__doc__)
    parser.add_argument("recipe", type=Path, help="A YAML file, as in training/recipes")
    run_command(
        parser,
        lambda given, device: train(
            read_recipe(given.recipe, given.overrides), given.data, given.out, device
        ),
    )


if __name__ == "__main__":
    main()
