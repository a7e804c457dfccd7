"""Pictures that show nothing: a black, white or covered lens."""

import cv2
import numpy as np
from numpy.typing import NDArray

SAMPLES = (192, 144)
CELLS = (32, 24)
MIN_DETAIL = 1.0  # Grey levels


def is_blank(rgb: NDArray[np.uint8]) -> bool:
    """Whether the strongest edges are no stronger than the sensor's noise.

    Averaging into cells removes most noise, and subtracting a blur removes the smooth glow of a
    finger or a lens cap. A percentile overlooks hot pixels.
    """
    sampled = cv2.resize(rgb, SAMPLES, interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY).astype(np.float32)
    cells = cv2.resize(grey, CELLS, interpolation=cv2.INTER_AREA)
    detail = np.sort(np.abs(cells - cv2.blur(cells, (3, 3)))[1:-1, 1:-1], axis=None)
    # The median step between neighbouring samples is about the noise, and so is ten times the
    # median detail. Texture raises the first and large shapes the second, so the lesser is taken.
    steps = np.sort(np.abs(grey[::4, 1::2] - grey[::4, ::2]), axis=None)
    noise = min(float(steps[steps.size // 2]), 10 * float(detail[detail.size // 2]))
    return bool(detail[detail.size * 98 // 100] < MIN_DETAIL + noise / 2)
