"""acanet train"""

import argparse
import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from acanet_core.errors import AcanetError

from . import ranks
from .recipe import read_recipe
from .run import train
from .run_folder import RunFolder
from .sigma import SigmaFit
from .validation import scores_table

STOPPED = "stopped; the same command resumes from the last checkpoint"


def run(arguments: argparse.Namespace) -> None:
    with exit_on_error():
        recipe = read_recipe(arguments.recipe, arguments.overrides)
        with ranks.joined() as device:
            if ranks.rank() == 0 and not find_spec("matplotlib"):
                _warn(
                    "the curves need matplotlib, from acanet_ros's [train] extra. Training goes "
                    "on without it; once it is installed, the same command draws them"
                )
            train(recipe, arguments.data, arguments.out, device)
            if ranks.rank() == 0:
                report(RunFolder(arguments.out))


def report(run: RunFolder) -> None:
    if run.scores.exists():
        _report_scores(run)
    else:
        _warn(f"{run.model} has no record of a calibration: run python -m {__package__}.calibrate")
    model = shlex.quote(str(run.model.resolve()))
    print(
        f"done: {run.model}\n"
        "To use it, add your camera to this command, as image:=TOPIC or source:=0 for a webcam:\n"
        f"ros2 launch acanet_ros depth.launch.py model:={model}"
    )


def _report_scores(run: RunFolder) -> None:
    scores = json.loads(run.scores.read_bytes())
    fit = SigmaFit(**scores.pop("sigma"))
    before, after = scores.get("before", {}), scores["after"]
    print(f"{scores_table(scores)}{fit}")
    for name in before:
        if round(after[name]["abs_rel"], 3) > round(before[name]["abs_rel"], 3):
            _warn(f"training made AbsRel worse on {name or 'the held-out frames'}")
    if find_spec("matplotlib") and run.history.exists():
        from .curves import draw_curves

        draw_curves(run, before, after)
        print(f"curves: {run.curves}")


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="NAME=VALUE", help="As schedule.steps=100")
    parser.add_argument("--data", type=Path, required=True, help="A data set, or a bag")
    parser.add_argument("--out", type=Path, required=True, help="The folder to write to")


@contextmanager
def exit_on_error(interrupted: str = STOPPED) -> Iterator[None]:
    try:
        yield
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(interrupted)
