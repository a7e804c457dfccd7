"""A robot's drive through one room, as a TUM RGB-D folder with drifting odometry."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from acanet_core.datasets.tum import UNITS_PER_M
from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose
from acanet_core.io.output_folder import make_writable
from acanet_core.io.tum import CALIBRATION
from acanet_core.outputs.intrinsics import calibration_text

from .draws import Stream
from .renderer import FINE, Effort, Renderer
from .robot import CameraMount, Stance
from .room import make_room
from .saving import frame_files, write_frame, write_once
from .scene import HEADING_STEP_RAD, Scene
from .sensor import Sensor

FIRST_STAMP_S, PERIOD_S = 100.0, 0.1
BODY_HEIGHTS_M = 0.03, 0.1, 0.2, 0.35, 0.5, 0.72
START_TRIES, START_MARGIN_M = 300, 0.4
CRUISE_M_S, APPROACH_M_S, STEER_RAD_S, SPIN_RAD_S = 0.3, 0.25, 0.25, 0.7
BLOCKED_M, FINAL_GAP_M, MAX_APPROACH_FRAMES = 0.6, 0.25, 150


def wander(scene: Scene, frames: int, seed: int) -> Iterator[tuple[Stance, Stance]]:
    """Truth and odometry for `frames` of wandering, and then for a drive up to what is ahead."""
    truth = odometry = _roomiest(scene, np.random.default_rng(0))
    rng = Stream.ODOMETRY.of(seed)
    for frame in range(frames + MAX_APPROACH_FRAMES):
        ahead = round(truth.heading_rad / HEADING_STEP_RAD)
        free_m = np.roll(scene.clearance_m(truth.xy_m, BODY_HEIGHTS_M), -ahead)
        if frame >= frames:
            if free_m[[-1, 0, 1]].min() <= FINAL_GAP_M:
                return
            speed_m_s, turn_rad_s = APPROACH_M_S, 0.0
        elif free_m[np.arange(-3, 4)].min() > BLOCKED_M:
            more_on_left_m = free_m[1:6].min() - free_m[-5:].min()
            speed_m_s, turn_rad_s = CRUISE_M_S, STEER_RAD_S * math.tanh(more_on_left_m)
        else:
            speed_m_s, turn_rad_s = 0.0, SPIN_RAD_S
        yield truth, odometry
        motion = speed_m_s * PERIOD_S, turn_rad_s * PERIOD_S
        truth, odometry = truth.advanced(*motion), odometry.reckoned(*motion, rng)


def write_drive(
    folder: Path,
    seed: int,
    photos: Sequence[Path],
    frames: int,
    camera: Camera,
    mount: CameraMount,
    plain: bool = False,
    effort: Effort = FINE,
) -> int:
    """Write the frames that the folder lacks, and return the drive's length in frames."""
    make_writable(folder)
    poses_file = folder / "groundtruth.txt"
    if not poses_file.exists() and any(folder.glob("[!.]*")):
        raise AcanetError(f"{folder} holds other files; choose another --out")
    scene = Scene(make_room(seed, photos, plain))
    truth, odometry = (
        [mount.world_from_camera(stance) for stance in stances]
        for stances in zip(*wander(scene, frames, seed), strict=True)
    )
    # Written first, and with the settings, so that only the same drive can resume here.
    settings = f"# room {seed}, {len(photos)} photographs, plain={plain}, {effort}\n"
    write_once(poses_file, settings.encode() + _stamped([_pose_row(pose) for pose in truth]))
    write_once(folder / "odometry.txt", _stamped([_pose_row(pose) for pose in odometry]))
    write_once(folder / CALIBRATION, calibration_text(camera).encode())
    renderer, stems = Renderer(scene, effort), [f"{frame:04}" for frame in range(len(truth))]
    sensor = Sensor() if plain else Sensor.drawn(Stream.SENSOR.of(seed))
    for frame, stem in enumerate(tqdm(stems, "rendering", unit="frame", disable=None)):
        if not all((folder / name).exists() for name in frame_files(stem)):
            rgb = sensor.image(renderer, camera, truth[frame], Stream.FRAMES.of(seed, frame))
            write_frame(folder, stem, rgb, scene.depth_m(camera, truth[frame]), UNITS_PER_M)
    rgb_files, depth_files = zip(*map(frame_files, stems), strict=True)
    write_once(folder / "depth.txt", _stamped(depth_files))
    write_once(folder / "rgb.txt", _stamped(rgb_files))
    return len(stems)


def _roomiest(scene: Scene, rng: np.random.Generator) -> Stance:
    """A place that is clear all round, facing its longest way."""
    far_corner_m = scene.room.size_m[:2] - START_MARGIN_M
    places_m = rng.uniform(START_MARGIN_M, far_corner_m, (START_TRIES, 2))
    free_m = np.array([scene.clearance_m(place, BODY_HEIGHTS_M) for place in places_m])
    best = (np.minimum(free_m.min(1), 0.5) + 0.05 * free_m.max(1)).argmax()
    return Stance(places_m[best, 0], places_m[best, 1], free_m[best].argmax() * HEADING_STEP_RAD)


def _pose_row(pose: Pose) -> str:
    """tx ty tz qx qy qz qw"""
    axis_angle = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    half_rad = np.linalg.norm(axis_angle) / 2
    values = *pose[:3, 3], *(axis_angle / 2 * np.sinc(half_rad / np.pi)), np.cos(half_rad)
    return " ".join(f"{value:.5f}" for value in values)


def _stamped(rows: Sequence[str]) -> bytes:
    lines = (f"{FIRST_STAMP_S + frame * PERIOD_S:.1f} {row}\n" for frame, row in enumerate(rows))
    return "".join(lines).encode()
