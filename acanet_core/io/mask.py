"""An image file that marks the robot's own body."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from acanet_core.errors import AcanetError
from acanet_core.io.images import opened_image

MAX_MARKED, MAX_SHADED = 0.7, 0.15  # Shares of the image
HOW = "paint the robot's body white on black, or in one colour on a transparent layer"


def read_mask(name: str) -> NDArray[np.bool_] | None:
    """(H, W), true on the body. None if no file is named."""
    if not name:
        return None
    with opened_image(Path(name).expanduser(), f"the mask {name}") as (image, _):
        rgba = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    alpha = rgba[..., 3]
    paint = rgba[..., :3].max(2).astype(np.uint16) * alpha
    if not paint.any() and not alpha.all():  # Black paint on a transparent layer
        paint = alpha.astype(np.uint16)
    full = int(paint.max())
    if ((paint > 0.1 * full) & (paint < 0.7 * full)).mean() > MAX_SHADED:
        raise AcanetError(f"the mask {name} has many shades, as a photograph does; {HOW}")
    marked = paint > 0.4 * full
    if marked.mean() > MAX_MARKED:
        raise AcanetError(f"the mask {name} would hide {marked.mean():.0%} of the image; {HOW}")
    return np.asarray(marked)
