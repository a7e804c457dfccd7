"""Give photographs of rooms the depth that a teacher and a student estimate together.

Their errors differ, so their mean is better than either. The list that this writes is a recipe's
`data.taught`. The same command again retrains the teacher, and keeps the pictures that are done.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from acanet_core.datasets.frames import StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.files import atomic_path
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import sampling_map
from acanet_core.io.camera_image import LazyImage
from acanet_core.io.output_folder import DEPTH
from acanet_core.io.sources import open_source
from acanet_core.outputs.writing import write_png
from acanet_core.weights.model_file import ModelFile

from .augment import random_rotation
from .recipe import Augmentation, Data
from .splits import read_splits
from .teacher import BACKBONES, Teacher, trimmed

LIST = "train.txt"
ENLARGED = 2  # The pictures that are written, against the teacher's own


def as_seen_by(
    camera: Camera, rgb: NDArray[np.uint8], hfov_deg: float, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """Turn `camera` within a photograph that is `hfov_deg` wide, or wide enough to fill it."""
    height, width = rgb.shape[:2]
    covering_px = camera.fx * min(width / camera.width, height / camera.height)
    focal_px = min(Camera.from_hfov(width, height, hfov_deg).fx, covering_px)
    source = Camera.centred(width, height, focal_px)
    rotation = random_rotation(source, camera, Augmentation.roll_deg, rng)
    return sampling_map(source, camera, rotation).apply(rgb)


def blend(estimates_m: Sequence[NDArray[np.float32]], camera: Camera) -> NDArray[np.float32]:
    logs = [cv2.resize(np.log(each), (camera.width, camera.height)) for each in estimates_m]
    return np.asarray(np.exp(np.mean(logs, 0)), np.float32)


def compare(teacher: Teacher, student: DepthEstimator, frames: Sequence[StoredFrame]) -> str:
    sums = []
    for stored in tqdm(frames, "validating"):
        frame = trimmed(stored.load())
        both_m = teacher(frame.rgb), student(frame.rgb, frame.camera).depth
        estimates_m = (blend(each, frame.camera) for each in (both_m[:1], both_m[1:], both_m))
        sums.append([error_sums(each, frame.depth_m) for each in estimates_m])
    columns = zip(("teacher", "student", "together"), zip(*sums, strict=True), strict=True)
    scores = (f"{name} {summarise(each, False)['abs_rel']:.3f}" for name, each in columns)
    return f"AbsRel on {len(frames)} held-out frames: {', '.join(scores)}"


def teach(
    teacher: Teacher,
    student: DepthEstimator,
    photos: Sequence[LazyImage],
    hfov_deg: float,
    out: Path,
) -> None:
    camera = teacher.camera
    large = camera.resized(ENLARGED * camera.width, ENLARGED * camera.height)
    lines = []
    for index, photo in enumerate(tqdm(photos, "teaching")):
        picture, depth = f"{index}.jpg", f"{index}{DEPTH}"
        if not (out / depth).exists():
            try:
                rgb = as_seen_by(large, photo.load().rgb, hfov_deg, np.random.default_rng(index))
            except AcanetError as error:
                tqdm.write(f"skipped {photo.name}: {error}", sys.stderr)
                continue
            depth_m = blend([teacher(rgb), student(rgb, large).coarse[0]], camera)
            Image.fromarray(rgb).save(out / picture, quality=92)
            write_png(out / depth, (1000 * depth_m).round().astype(np.uint16))
        lines.append(f"{picture} {depth} {large.fx:.2f}\n")
    with atomic_path(out / LIST) as partial:
        partial.write_text("".join(lines))


def run(given: argparse.Namespace) -> None:
    if not 0 < given.hfov < 180 or min(given.count, given.epochs) < 1:
        raise AcanetError("--hfov is between 0 and 180, and --count and --epochs are at least 1")
    if not given.photos.is_dir():
        raise AcanetError(f"{given.photos} is not a folder of photographs")
    found = list(open_source(given.photos).entries)
    photos = [found[i] for i in np.random.default_rng(0).permutation(len(found))[: given.count]]
    frames, held_out = read_splits(given.data, Data())
    student = DepthEstimator(given.student)
    inputs = [each.name for each in found], len(frames), ModelFile.open(given.student).digest()
    _claim(given.out, json.dumps([given.teacher, given.epochs, given.hfov, *inputs]))
    teacher = Teacher(given.teacher, frames, given.epochs)
    print(compare(teacher, student, held_out))
    teach(teacher, student, photos, given.hfov, given.out)
    print(f"done: {given.out / LIST}")


def _claim(out: Path, settings: str) -> None:
    """Take an empty folder, or one that the same command began."""
    mark = out / "settings"
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()) and not (mark.exists() and mark.read_text() == settings):
        raise AcanetError(f"{out} holds other files; choose a new folder")
    mark.write_text(settings)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.teach", description=__doc__)
    parser.add_argument("photos", type=Path, help="A folder of photographs")
    parser.add_argument("--data", type=Path, required=True, help="Frames of one camera, with depth")
    parser.add_argument("--out", type=Path, required=True, help="The folder to write to")
    parser.add_argument("--student", default="default", help="A model file")
    parser.add_argument("--teacher", choices=BACKBONES, default="large", help="DINOv2's size")
    parser.add_argument("--epochs", type=int, default=10, help="The teacher's")
    parser.add_argument("--count", type=int, default=3000, help="The most photographs to take")
    parser.add_argument("--hfov", type=float, default=85, help="A guess at theirs, in degrees")
    try:
        run(parser.parse_args())
    except (AcanetError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
