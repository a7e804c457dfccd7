"""Calibrate a model's sigma on the frames that its recipe holds out of training."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from acanet_core.cli.options import add_settings
from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.settings import DatasetOptions
from acanet_core.weights.model_file import ModelFile, write_model

from .command import exit_on_error
from .recipe import Data, read_recipe
from .run_folder import RECIPE
from .sigma import SigmaFit, fit_sigma
from .splits import HeldOut, read_splits


def calibrate(
    model: ModelFile, sets: Sequence[HeldOut], out: Path, most: float | None = None
) -> SigmaFit:
    """Write the model with its new `sigma_gain`."""
    if out.exists():
        raise AcanetError(f"{out} exists; choose a new file")
    out.parent.mkdir(parents=True, exist_ok=True)
    fit = fit_sigma(DepthEstimator(model.path), sets, most)
    write_model(out, replace(model.spec, sigma_gain=fit.gain), *model.read())
    return fit


def data_settings(given: argparse.Namespace) -> Data:
    """The recipe's, so that the frames it held out are the ones that are used."""
    beside = Path(given.model).parent / RECIPE
    if recipe := given.recipe or (beside.is_file() and beside):
        # The model that the run started from may be gone by now.
        data = read_recipe(recipe, [*given.overrides, "start_from="]).data
    elif given.overrides:
        raise AcanetError("NAME=VALUE changes a recipe, so it needs --recipe")
    else:
        data = Data()
    chosen = {k: v for k, v in asdict(DatasetOptions.pick(vars(given))).items() if v}
    return replace(data, reading=replace(data.reading, **chosen))


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.calibrate", description=__doc__)
    parser.add_argument("model")
    parser.add_argument("overrides", nargs="*", metavar="NAME=VALUE", help="Changes to the recipe")
    parser.add_argument("--data", type=Path, required=True, help="What the model was trained on")
    parser.add_argument("--out", type=Path, required=True, help="The new model file")
    parser.add_argument(
        "--recipe", help=f"The one that trained it (default: the {RECIPE} beside it, if any)"
    )
    parser.add_argument(
        "--max-coverage",
        type=float,
        metavar="SHARE",
        help="Widen sigma no further than this share of the largest source, as 0.93",
    )
    add_settings(parser, DatasetOptions)
    given = parser.parse_intermixed_args()
    with exit_on_error("stopped"):
        model, splits = ModelFile.open(given.model), read_splits(given.data, data_settings(given))
        print(
            f"{calibrate(model, splits.held_out, given.out, given.max_coverage)}\nwrote {given.out}"
        )


if __name__ == "__main__":
    main()
