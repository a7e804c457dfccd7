"""The cameras that the timings are taken for."""

from dataclasses import replace

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import preview_camera

SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080)


def camera_of(size: tuple[int, int], distorted: bool = False) -> Camera:
    return replace(preview_camera(*size), distortion=(-0.2, 0.05, 0.0, 0.0, 0.0) * distorted)


def label(size: tuple[int, int], distorted: bool) -> str:
    return f"{size[0]}x{size[1]}{' distorted' * distorted}"
