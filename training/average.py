"""Average the weights of model files that grew from one run."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from acanet_core.errors import AcanetError
from acanet_core.weights.model_file import ModelFile, Tensors, write_model


def average(models: Sequence[ModelFile], out: Path) -> None:
    if out.exists():
        raise AcanetError(f"{out} exists; choose a new file")
    if len({(replace(each.spec, sigma_gain=1), each.has_ranges) for each in models}) > 1:
        raise AcanetError("the models differ in their architecture, bins or camera convention")
    gain = round(float(np.mean([each.spec.sigma_gain for each in models])), 3)
    weights, ranges = zip(*(each.read() for each in models), strict=True)
    write_model(out, replace(models[0].spec, sigma_gain=gain), _mean(weights), _mean(ranges))


def _mean(all_tensors: Sequence[Tensors]) -> Tensors:
    return {
        name: np.mean([each[name] for each in all_tensors], 0).astype(first.dtype)
        for name, first in all_tensors[0].items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.average", description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    try:
        average([ModelFile.open(each) for each in arguments.models], arguments.out)
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"wrote {arguments.out}; calibrate it with python -m {__package__}.calibrate")


if __name__ == "__main__":
    main()
