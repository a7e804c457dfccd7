"""Single views of many rooms, from ankle height to eye height, listed for training."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from acanet_core.datasets.lists import read_list
from acanet_core.geometry.camera import Camera
from acanet_core.io.output_folder import make_writable

from .draws import Stream, one_of
from .renderer import Renderer
from .robot import CameraMount, Stance
from .room import make_room
from .saving import frame_files, write_frame
from .scene import HEADING_STEP_RAD, HEADINGS, Scene
from .sensor import Sensor

Sizes = tuple[tuple[int, int], tuple[int, int]]

LIST_NAME, UNITS_PER_M = "places.txt", 1000
VIEWS_PER_ROOM, MAX_TRIES = 8, 200
SIZES: Sizes = (448, 336), (512, 288)
SECOND_SIZE_SHARE = 0.3
HFOV_DEG = 52, 70, 122  # Least, likeliest and most
HEIGHT_BANDS_M = (0.08, 0.3), (0.15, 0.6), (0.6, 1.1), (1.1, 1.7)
WALL_MARGIN_M, MIN_CLEARANCE_M = 0.2, 0.15
CLOSE_UP_M, CLOSE_UPS_DROPPED = 1.5, 0.75
MIN_DEPTH_M, MIN_CONTRAST = 0.12, 10  # Of the nearest 5% of a view, and in grey levels


@dataclass(frozen=True, eq=False)
class View:
    rgb: NDArray[np.uint8]
    depth_m: NDArray[np.float32]
    camera: Camera


def views_of(
    seed: int, photos: Sequence[Path], plain: bool = False, sizes: Sizes = SIZES
) -> Iterator[View]:
    scene = Scene(make_room(seed, photos, plain))
    renderer, rng, sensor_rng = Renderer(scene), Stream.VIEWS.of(seed), Stream.SENSOR.of(seed)
    for _ in range(MAX_TRIES):
        height_m = rng.uniform(*one_of(rng, HEIGHT_BANDS_M))
        x_m, y_m = rng.uniform(WALL_MARGIN_M, scene.room.size_m[:2] - WALL_MARGIN_M)
        heading, free_m = int(rng.integers(HEADINGS)), scene.clearance_m((x_m, y_m), [height_m])
        if free_m.min() < MIN_CLEARANCE_M:
            continue
        if free_m[heading] < CLOSE_UP_M and rng.random() < CLOSE_UPS_DROPPED:
            continue
        width, height = sizes[rng.random() < SECOND_SIZE_SHARE]
        camera = Camera.from_hfov(width, height, rng.triangular(*HFOV_DEG))
        stance = Stance(x_m, y_m, heading * HEADING_STEP_RAD + rng.uniform(-0.1, 0.1))
        pitch_deg = -rng.normal(2 - 11 * height_m, 6 + 5 * height_m)  # Higher cameras look down.
        pose = CameraMount(height_m, pitch_deg, rng.normal(0, 2)).world_from_camera(stance)
        sensor = Sensor() if plain else Sensor.drawn(sensor_rng)
        rgb, depth_m = sensor.image(renderer, camera, pose, rng), scene.depth_m(camera, pose)
        if np.quantile(depth_m, 0.05) > MIN_DEPTH_M and rgb.std() > MIN_CONTRAST:
            yield View(rgb, depth_m, camera)


def write_views(
    folder: Path, seeds: range, photos: Sequence[Path], plain: bool = False, sizes: Sizes = SIZES
) -> int:
    """Add the rooms that the folder's list lacks, and return how many those were."""
    make_writable(folder)
    listing = folder / LIST_NAME
    started = listing.exists() and listing.stat().st_size
    listed = {frame.place for frame in read_list(listing)} if started else set()
    missing = [seed for seed in seeds if str(seed) not in listed]
    for seed in tqdm(missing, "rendering", unit="room", disable=None):
        lines, views = [], views_of(seed, photos, plain, sizes)
        for number, view in enumerate(itertools.islice(views, VIEWS_PER_ROOM)):
            stem, camera = f"{seed}_{number}", view.camera
            write_frame(folder, stem, view.rgb, view.depth_m, UNITS_PER_M)
            intrinsics = f"{camera.fx:.2f} {camera.fy:.2f} {camera.cx} {camera.cy}"
            lines.append(f"{' '.join(frame_files(stem))} {intrinsics} {seed}\n")
        _append(listing, "".join(lines))
    return len(missing)


def _append(listing: Path, text: str) -> None:
    """In one write, so that a room is listed whole or not at all, even by runs side by side."""
    with listing.open("a+b", buffering=0) as file:
        file.seek(max(0, file.tell() - 1))
        line_break = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(line_break + text.encode())
