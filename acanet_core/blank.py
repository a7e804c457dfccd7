"""Images that show nothing: a black, white or covered lens."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SAMPLES = (192, 144)
CELLS = (32, 24)
MIN_DETAIL = 1.0  # Grey levels, as are the next two
DARK = 40.0
MIN_TEXT_CONTRAST = 40.0
MAX_UNBANDED_SHARE = 0.5  # Of the detail
MIN_TEXT_EDGES = 10  # In a row of samples: five strokes
MAX_TEXT_SHARE = 0.25  # Of the rows


def is_blank(rgb: NDArray[np.uint8]) -> bool:
    """Whether the strongest edges are no stronger than the sensor's noise.

    Averaging into cells removes most noise, and subtracting a blur removes the smooth glow of a
    finger or a lens cap. A percentile overlooks hot pixels. What the camera itself draws does not
    count: burnt-in text, and the bands that a sensor shows in the dark.
    """
    sampled = cv2.resize(rgb, SAMPLES, interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY).astype(np.float32)
    cells = cv2.resize(grey, CELLS, interpolation=cv2.INTER_AREA)
    steps = np.abs(np.diff(grey))
    typical_step = _quantile(steps[::4, ::2], 0.5)
    dark = _quantile(cells, 0.75) < DARK
    scene = ~_text_cells(steps > MIN_TEXT_CONTRAST + 4 * typical_step, anywhere=dark)
    detail = cells - cv2.blur(cells, (3, 3))
    if dark and _quantile(cells[scene], 0.98) < DARK:
        detail = _without_bands(detail, scene)
    strength = np.abs(detail)[1:-1, 1:-1][scene[1:-1, 1:-1]]
    # The median step between neighbouring samples is about the noise, and so is ten times the
    # median detail. Texture raises the first and large shapes the second, so the lesser is taken.
    noise = min(typical_step, 10 * _quantile(strength, 0.5))
    return _quantile(strength, 0.98) < MIN_DETAIL + noise / 2


def _text_cells(edges: NDArray[np.bool_], anywhere: bool) -> NDArray[np.bool_]:
    """The cells around a few rows of many sharp edges.

    In a lit image they must be near its top or bottom, so that a sign on a bare wall stays.
    """
    in_text = np.count_nonzero(edges, axis=1) >= MIN_TEXT_EDGES
    middle = in_text[len(in_text) // 5 : -len(in_text) // 5]
    none = np.zeros(CELLS[::-1], np.bool_)
    if not 0 < in_text.mean() <= MAX_TEXT_SHARE or (middle.any() and not anywhere):
        return none
    strokes = (edges & in_text[:, None]).astype(np.float32)
    touched = cv2.dilate(cv2.resize(strokes, CELLS, interpolation=cv2.INTER_AREA), np.ones((5, 5)))
    text = np.asarray(touched > 0)
    return text if text.mean() <= 0.5 else none


def _without_bands(detail: NDArray[np.float32], scene: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Less what whole rows and columns have in common, if that is nearly all that there is."""
    rows = (detail * scene).sum(1, keepdims=True) / np.maximum(scene.sum(1, keepdims=True), 1)
    columns = ((detail - rows) * scene).sum(0) / np.maximum(scene.sum(0), 1)
    # Bands cover the image. A few columns that stand out are a post, or the edge of a door.
    most = 3 * _quantile(np.abs(columns), 0.5)
    rest: NDArray[np.float32] = detail - rows - columns.clip(-most, most)
    before, after = (_quantile(np.abs(each[scene]), 0.98) for each in (detail, rest))
    return rest if after < MAX_UNBANDED_SHARE * before else detail


def _quantile(values: NDArray[Any], share: float) -> float:
    return float(np.sort(values, axis=None)[int(values.size * share)])
