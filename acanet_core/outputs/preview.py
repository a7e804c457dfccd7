"""Depth as colour, on a scale that is the same for every frame."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from acanet_core.result import DepthResult
from acanet_core.runtime.base import upsample

NEAR_M, FAR_M = 0.4, 10.0  # Red and blue; between them, equal steps of colour are equal ratios.

_COLOURS_BGR = np.asarray(
    cv2.applyColorMap(np.arange(256, dtype=np.uint8)[::-1, None], cv2.COLORMAP_TURBO), np.uint8
)


def _levels(depth_m: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.log(np.clip(depth_m / NEAR_M, 1, FAR_M / NEAR_M)) * (255 / math.log(FAR_M / NEAR_M))


def _indexed(result: DepthResult) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """(H, W) indices, and their colours, which are black for an image that shows nothing."""
    if result.blank:
        return np.zeros(result.depth.shape, np.uint8), np.zeros_like(_COLOURS_BGR)
    levels = upsample(_levels(result.coarse[0]), result.camera)
    return np.asarray(cv2.convertScaleAbs(levels), np.uint8), _COLOURS_BGR


def colour_bgr(depth_m: NDArray[np.float32]) -> NDArray[np.uint8]:
    indices = cv2.convertScaleAbs(_levels(depth_m))
    return np.asarray(cv2.applyColorMap(indices, _COLOURS_BGR), np.uint8)


def preview_bgr(result: DepthResult) -> NDArray[np.uint8]:
    return np.asarray(cv2.applyColorMap(*_indexed(result)), np.uint8)


def preview_image(result: DepthResult) -> Image.Image:
    """With a palette, which makes a PNG five times as fast as three channels do."""
    indices, colours_bgr = _indexed(result)
    image = Image.fromarray(indices)
    image.putpalette(colours_bgr[..., ::-1].tobytes())
    return image
