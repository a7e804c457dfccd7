"""Training samples: exact views of a frame through another camera at the same place."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.data.frames import Frame
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import NO_MAP, sampling_map, source_pixels
from training.recipe import Augmentation


def reproject(frame: Frame, view: Camera, view_from_frame: NDArray[np.float64]) -> Frame:
    """What `view` sees after a rotation, which changes each point's z but hides nothing."""
    rgb = sampling_map(frame.camera, view, view_from_frame).apply(frame.rgb)
    xy = source_pixels(frame.camera, view, view_from_frame)
    frame_z_m = cv2.remap(frame.depth_m, xy, NO_MAP, cv2.INTER_NEAREST)
    x, y = view.slopes()
    axis = view_from_frame[:, 2]
    return Frame(rgb, (frame_z_m / (axis[0] * x + axis[1] * y + axis[2])).astype(np.float32), view)


def widen(frame: Frame, factor: float) -> Frame:
    """The same picture is taken by a shorter lens of a room that is shallower by `factor`."""
    camera = replace(frame.camera, fx=frame.camera.fx / factor, fy=frame.camera.fy / factor)
    return Frame(frame.rgb, frame.depth_m / np.float32(factor), camera)


def augment(
    frame: Frame,
    size_px: tuple[int, int],
    max_focal_px: float,
    settings: Augmentation,
    rng: np.random.Generator,
) -> Frame:
    source = frame.camera
    width, height = size_px
    widest_px = max(source.fx * width / source.width, source.fy * height / source.height)
    draw = rng.random()
    zoom = settings.max_zoom ** rng.random() if draw < settings.zoom_share else rng.uniform(1, 1.06)
    view = Camera.centred(width, height, max(widest_px, min(widest_px * zoom, max_focal_px)))
    frame = reproject(frame, view, _random_rotation(source, view, settings.roll_deg, rng))
    if draw > 1 - settings.widen_share:
        frame = widen(frame, settings.max_widen ** rng.random())
    if rng.random() < 0.5:
        frame = frame.mirrored()
    return replace(frame, rgb=_recolour(frame.rgb, settings, rng))


def _random_rotation(
    source: Camera, view: Camera, roll_deg: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    spare_yaw = math.atan(source.width / source.fx / 2) - math.atan(view.width / view.fx / 2)
    spare_pitch = math.atan(source.height / source.fy / 2) - math.atan(view.height / view.fy / 2)
    angles = np.array([spare_pitch, spare_yaw, math.radians(roll_deg)]) * rng.uniform(-1, 1, 3)
    return np.asarray(cv2.Rodrigues(angles)[0], np.float64)


def _recolour(
    rgb: NDArray[np.uint8], settings: Augmentation, rng: np.random.Generator
) -> NDArray[np.uint8]:
    gain, gamma, saturation = np.exp(settings.colour * rng.uniform(-1, 1, 3))
    if rng.random() < settings.grey_share:
        saturation, balance = 0.0, np.ones(3)
    else:
        balance = np.exp(settings.colour / 3 * rng.uniform(-1, 1, 3))
    light = (rgb / 255) ** gamma
    grey = (light @ np.array([0.299, 0.587, 0.114]))[..., None]
    light = (grey + saturation * (light - grey)) * gain * balance
    return np.asarray(light.clip(0, 1) * 255 + 0.5, np.uint8)
