"""Pseudo-labels: photographs, with the depth that several models estimate together.

The models' errors differ, so their mean is better than any one of them.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from acanet_core.errors import AcanetError
from acanet_core.estimator import DepthEstimator
from acanet_core.evaluation.evaluate import Predict
from acanet_core.files import atomic_path
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import sampling_map
from acanet_core.io.camera_image import LazyImage
from acanet_core.io.output_folder import DEPTH
from acanet_core.io.paths import is_bag
from acanet_core.io.sources import left_out_of, open_source
from acanet_core.outputs.writing import write_png
from acanet_core.weights.model_file import ModelFile

from . import ranks
from .augment import random_rotation
from .recipe import Augmentation, Distillation
from .validation import Validation, depth_of, scores_table

LIST = "train.txt"
WIDTH_PX = 448  # Of the images that are stored. Their depth has half of it.


def choose_photos(settings: Distillation) -> list[LazyImage]:
    """A fixed random choice. It also checks that the teachers' files open."""
    for teacher in settings.teachers:
        ModelFile.open(teacher)
    if not (folder := Path(settings.photos).expanduser()).is_dir() or is_bag(folder):
        raise AcanetError(f"{folder} is not a folder of photographs")
    found = list(open_source(folder).entries)
    for note in left_out_of(folder) if ranks.rank() == 0 else ():
        print(note, file=sys.stderr)
    return [found[i] for i in np.random.default_rng(0).permutation(len(found))[: settings.count]]


def pseudo_label(
    settings: Distillation,
    photos: Sequence[LazyImage],
    like: Camera,
    validation: Validation,
    out: Path,
) -> None:
    """Write a list of frames as the camera `like` sees them. What is already done is kept.

    One camera for all means that each teacher is compiled once.
    """
    scale = WIDTH_PX / like.width
    camera = Camera.centred(WIDTH_PX, round(like.height * scale), like.fx * scale)
    teachers = together([depth_of(DepthEstimator(each)) for each in settings.teachers])
    if ranks.rank() == 0:
        print(scores_table({"the teachers together": validation.scores(teachers)}), end="")
    out.mkdir(exist_ok=True)
    files = [(out / f"{index}.jpg", out / f"{index}{DEPTH}") for index in range(len(photos))]
    own = range(ranks.rank(), len(photos), ranks.count())
    for index in tqdm(own, "pseudo-labelling", unit="image", disable=ranks.rank() > 0):
        if files[index][1].exists():
            continue
        try:
            whole = photos[index].load().rgb
        except AcanetError as error:
            tqdm.write(f"skipped {photos[index].name}: {error}", sys.stderr)
            continue
        rgb = as_seen_by(camera, whole, settings.hfov_deg, np.random.default_rng(index))
        _write_frame(rgb, teachers(rgb, camera), *files[index])
    ranks.wait_for_all()
    lines = [f"{rgb.name} {depth.name} {camera.fx:.2f}\n" for rgb, depth in files if depth.exists()]
    if not lines:
        raise AcanetError(f"no photograph in {settings.photos} can be read")
    if ranks.rank() == 0:
        with atomic_path(out / LIST) as partial:
            partial.write_text("".join(lines))
    ranks.wait_for_all()


def together(models: Sequence[Predict]) -> Predict:
    """The mean of their ln(depth)."""
    return lambda rgb, camera: np.exp(np.mean([np.log(each(rgb, camera)) for each in models], 0))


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


def _write_frame(
    rgb: NDArray[np.uint8], depth_m: NDArray[np.float32], rgb_path: Path, depth_path: Path
) -> None:
    """The depth comes last, so it marks the frame as done."""
    Image.fromarray(rgb).save(rgb_path, quality=92)
    depth_mm = 1000 * cv2.resize(depth_m, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    write_png(depth_path, np.where(depth_mm < 2**16 - 1, depth_mm.round(), 0).astype(np.uint16))
