"""Depth as colour, on a scale that is the same for every frame."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.result import DepthResult

NEAR_M, FAR_M = 0.4, 10.0  # Red and blue; between them, equal steps of colour are equal ratios.

_COLOURS_BGR = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[::-1, None], cv2.COLORMAP_TURBO)


def colour_bgr(depth_m: NDArray[np.float32]) -> NDArray[np.uint8]:
    level = np.log(np.clip(depth_m, NEAR_M, FAR_M))
    gain = 255 / math.log(FAR_M / NEAR_M)
    index = cv2.convertScaleAbs(level, alpha=gain, beta=-gain * math.log(NEAR_M))
    return np.asarray(cv2.LUT(cv2.merge([index] * 3), _COLOURS_BGR), np.uint8)


def preview_bgr(result: DepthResult) -> NDArray[np.uint8]:
    """(H, W, 3); black for a picture that shows nothing."""
    if result.blank:
        return np.zeros((*result.depth.shape, 3), np.uint8)
    return colour_bgr(result.depth)
