"""Milliseconds a frame through every interface, for each size of picture, with and without a lens.

The pictures are the start of a walk under ACANET_DATA, resized. Raw files are PNG, and compressed
ones JPEG. A command's time is what a longer input adds to a short one, so it leaves out start-up.
`reconstruct` is given one pose for all its frames.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import tqdm

from acanet_core import DepthEstimator
from acanet_core.cli.main import main as acanet
from acanet_core.cli.options import size
from acanet_core.datasets.frames import Frame
from acanet_core.datasets.layouts import read_frames
from acanet_core.geometry.camera import Camera
from acanet_core.timing import median_ms
from benchmarks import node
from benchmarks.accuracy import frames_of
from benchmarks.cameras import SIZES, camera_of, label
from benchmarks.rig import picture_message
from samples.recordings import Bag, write_tum
from training.batches import Batches
from training.recipe import RECIPES, read_recipe
from training.trainer import Trainer
from training.validation import markdown_table

SHORT = 4  # Frames; a map needs three.
TRAINING_STEPS = 4
FORMATS = {"raw": ".png", "compressed": ".jpg"}


def resized(frame: Frame, camera: Camera) -> Frame:
    size_px = camera.width, camera.height
    depth_m = cv2.resize(frame.depth_m, size_px, interpolation=cv2.INTER_NEAREST)
    return Frame(np.asarray(cv2.resize(frame.rgb, size_px)), np.asarray(depth_m), camera)


def commands(frames: Sequence[Frame], folder: Path) -> dict[str, list[object]]:
    """Write the frames in each form, and return the arguments that read them."""
    camera, listed = frames[0].camera, dict[str, list[object]]()
    predict = [
        "predict",
        "--camera",
        folder / "raw/camera.yaml",
        "--out",
        folder / "out",
        "--overwrite",
    ]
    for kind, suffix in FORMATS.items():
        walk = write_tum(folder / kind, frames, suffix)
        with Bag(folder / f"{kind}_bag") as bag:
            for index, frame in enumerate(frames):
                bag.picture(1 + index / 10, frame.rgb, camera, compressed=kind == "compressed")
        listed[f"predict, folder, {kind}"] = [*predict, walk / "rgb"]
        listed[f"predict, bag, {kind}"] = [*predict, folder / f"{kind}_bag"]
        listed[f"eval, {kind}"] = ["eval", walk]
        listed[f"reconstruct, {kind}"] = [
            "reconstruct",
            walk,
            "--out",
            folder / "mesh.ply",
            "--overwrite",
        ]
    code, size_px = cv2.VideoWriter.fourcc(*"mp4v"), (camera.width, camera.height)
    video = cv2.VideoWriter(str(folder / "walk.mp4"), code, 30, size_px)
    for frame in frames:
        video.write(frame.rgb[..., ::-1].copy())
    video.release()
    return listed | {"predict, video": [*predict, folder / "walk.mp4"]}


def command_ms(arguments: Sequence[object]) -> float:
    started_s = time.perf_counter()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        acanet([*map(str, arguments)])
    return 1000 * (time.perf_counter() - started_s)


def process_ms(*arguments: object) -> float:
    command = [sys.executable, "-m", "acanet_core", *map(str, arguments)]
    return median_ms(lambda _: subprocess.check_output(command), range(1))


def training_ms(walk: Path) -> float:
    recipe = read_recipe(RECIPES / "finetune.yaml", ["augmentation.tokens=[400, 400]"])
    batches = Batches(read_frames(walk, "train"), recipe)
    trainer = Trainer(recipe, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    step_ms = median_ms(lambda step: trainer.train_step(batches[step]), range(TRAINING_STEPS))
    return step_ms / recipe.schedule.batch


def timings(frames: Sequence[Frame], folder: Path) -> Iterator[tuple[str, float]]:
    estimator, camera = DepthEstimator(), frames[0].camera
    call_ms = median_ms(lambda frame: estimator(frame.rgb, camera), frames)
    yield "Python call", call_ms
    for kind in FORMATS:
        pictures = [picture_message(frame.rgb, kind == "compressed") for frame in frames]
        to_and_fro, duration_s = [*pictures, *pictures[::-1]], len(frames) * call_ms / 500
        found = node.measure(to_and_fro, camera, duration_s, max(30, 1500 / call_ms))
        yield f"node, {kind}", 1000 * found.elapsed_s / len(found.delays_ms)
        yield f"node, {kind}, median latency", float(np.median(found.delays_ms))
    short, long = commands(frames[:SHORT], folder / "short"), commands(frames, folder / "long")
    for name in sorted(long):
        short_ms = min(command_ms(short[name]) for _ in range(2))  # The first pays for imports.
        yield name, (command_ms(long[name]) - short_ms) / (len(frames) - SHORT)
    yield "training, compressed", training_ms(folder / "long/compressed")
    yield "start-up: node to first cloud", 1000 * found.start_s
    first = [*short["predict, video"][:-1], folder / "short/compressed/rgb/0.jpg"]
    yield "start-up: predict on one picture", process_ms(*first)
    yield "start-up: --help", process_ms("--help")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=size, nargs="+", default=SIZES)
    parser.add_argument("--frames", type=int, default=40)
    arguments = parser.parse_args()
    walk = [stored.load() for stored in frames_of("hololens_lounge")[: arguments.frames]]
    rows: dict[str, list[str]] = {}
    cameras = [(each, distorted) for each in arguments.sizes for distorted in (False, True)]
    for kind in cameras:
        frames = [resized(frame, camera_of(*kind)) for frame in walk]
        with tempfile.TemporaryDirectory() as folder:
            for name, duration_ms in tqdm(timings(frames, Path(folder)), label(*kind)):
                rows.setdefault(name, [name]).append(f"{duration_ms:,.0f}")
    print(markdown_table(["ms", *(label(*kind) for kind in cameras)], rows.values()), end="")


if __name__ == "__main__":
    main()
