"""Render furnished rooms with exact depth. Nothing is overwritten, and a stopped run resumes."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from acanet_core.cli.options import size
from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera

from .drive import write_drive
from .materials import photos_in
from .renderer import DRAFT, FINE
from .robot import CameraMount
from .views import LIST_NAME, VIEWS_PER_ROOM, write_views

MAX_COUNT, MAX_SEED = 100_000, 2**32 - 1
HEIGHT_RANGE_M = 0.02, 2.0
DEFAULT = " (default: %(default)s)"


def _within(kind: type, least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return value

    return number


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    views = commands.add_parser("views", help=f"{VIEWS_PER_ROOM} views a room, in {LIST_NAME}")
    drive = commands.add_parser("drive", help="A robot's drive through one room, as a TUM folder")
    for command, seed, count in (
        (views, "Of the first room", "Of rooms"),
        (drive, "Of the room", "Of frames before the final approach to an obstacle"),
    ):
        add = command.add_argument
        add("--photos", type=Path, required=True, metavar="DIR", help="To cut textures from")
        add("--out", type=Path, required=True, metavar="DIR", help="The folder to write to")
        add("--seed", type=_within(int, 0, MAX_SEED), default=0, help=seed + DEFAULT)
        add("--count", type=_within(int, 1, MAX_COUNT), default=100, help=count + DEFAULT)
        add(
            "--plain",
            action="store_true",
            help="Leave out thin legs, people, cables, polished floors, dim light and distortion",
        )
    add = drive.add_argument
    add("--height", type=_within(float, *HEIGHT_RANGE_M), default=0.15, help="Metres" + DEFAULT)
    add("--pitch", type=_within(float, -90, 90), default=0.0, help="Degrees down" + DEFAULT)
    add("--hfov", type=float, default=70.0, help="Degrees" + DEFAULT)
    add("--size", type=size, default="640x480", help="Of the images" + DEFAULT)
    add("--draft", action="store_true", help="Render faster, with coarser edges and shadows")
    return parser


def run(given: argparse.Namespace) -> None:
    photos = photos_in(given.photos)
    if given.command == "views":
        seeds = range(given.seed, given.seed + given.count)
        new = write_views(given.out, seeds, photos, given.plain)
        print(f"{given.out / LIST_NAME}: {new} rooms added, {len(seeds) - new} already there")
    else:
        width, height = given.size
        camera = Camera.from_hfov(width, height, given.hfov).checked()
        mount, effort = CameraMount(given.height, given.pitch), DRAFT if given.draft else FINE
        frames = write_drive(
            given.out, given.seed, photos, given.count, camera, mount, given.plain, effort
        )
        print(f"{given.out}: {frames} frames")


def main(argv: Sequence[str] | None = None) -> None:
    try:
        run(build_parser().parse_args(argv))
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("stopped; the same command resumes")


if __name__ == "__main__":
    main()
