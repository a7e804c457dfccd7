"""A small robot drives by the scan alone through rendered rooms that nothing was trained on.

Each run starts 1 to 2 m short of a collision. Runs are added to the results file as they end, and
those that it holds are skipped, so use a new file for each model. Tune on seeds under 9000 only.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from acanet_core import AcanetError, DepthEstimator
from acanet_core.cli.options import add_settings
from acanet_core.settings import Engine
from benchmarks.driving.course import Course
from benchmarks.driving.figure import draw
from benchmarks.driving.scanners import product_scanner, true_scanner
from benchmarks.driving.trial import COLLIDED, STALLED, Trial, drive
from training.rooms.materials import photos_in

FIRST_TEST_SEED = 9000
VARIANTS = ALONE, AIDED, TRUE = "images", "images+pose+floor", "true_depth"


def read_trials(results: Path) -> dict[tuple[int, str], Trial]:
    lines = results.read_text("utf-8").splitlines() if results.exists() else []
    trials = (Trial(**json.loads(line)) for line in lines)
    return {(trial.seed, trial.variant): trial for trial in trials}


def run_missing(given: argparse.Namespace, seeds: range, photos: Sequence[Path]) -> None:
    done = read_trials(given.results)
    estimator = cache(lambda: DepthEstimator.from_settings(vars(given)))
    with given.results.open("ab", buffering=0) as results:
        for seed in tqdm(seeds, "driving", unit="room", disable=None):
            if not (variants := [each for each in given.variants if (seed, each) not in done]):
                continue
            course = Course.of(seed, photos)
            for variant in variants:
                if variant == TRUE:
                    scanner = true_scanner(course)
                else:
                    scanner = product_scanner(course, estimator(), aided=variant == AIDED)
                results.write(f"{json.dumps(asdict(drive(course, variant, scanner)))}\n".encode())


def print_table(trials: Sequence[Trial]) -> None:
    print("| Scan from | Runs | Collisions | Stalls | Driven, m | Median least gap, m |")
    print("|---|---|---|---|---|---|")
    for variant in VARIANTS:
        if runs := [trial for trial in trials if trial.variant == variant]:
            outcomes = [run.outcome for run in runs]
            counts = f"{len(runs)} | {outcomes.count(COLLIDED)} | {outcomes.count(STALLED)}"
            driven_m = sum(run.driven_m for run in runs)
            gap_m = np.median([run.least_gap_m for run in runs])
            print(f"| {variant} | {counts} | {driven_m:.1f} | {gap_m:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--photos", type=Path, required=True, metavar="DIR", help="To cut textures from")
    add("--results", type=Path, required=True, metavar="FILE", help="One line of JSON a run")
    add("--first", type=int, default=FIRST_TEST_SEED, help="Room's seed (default: %(default)s)")
    add("--runs", type=int, default=50, help="Of each variant (default: %(default)s)")
    add("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    add("--image", type=Path, metavar="FILE", help="Draw the first room's runs from above")
    add_settings(parser, Engine)
    parser.set_defaults(quality="fast")
    given = parser.parse_args()
    if given.first < 0 or given.runs < 1:
        parser.error("--first is at least 0, and --runs at least 1")
    if given.image and given.image.exists():
        parser.error(f"{given.image} exists")
    cv2.setNumThreads(1)
    seeds = range(given.first, given.first + given.runs)
    try:
        photos = photos_in(given.photos)
        run_missing(given, seeds, photos)
        trials = read_trials(given.results)
        print_table([trial for trial in trials.values() if trial.seed in seeds])
        if given.image:
            drawn = [trials[given.first, variant] for variant in given.variants]
            draw(Course.of(given.first, photos), drawn, given.image)
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
