"""A photograph's focal length in pixels, from its EXIF."""

import math
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import Base as Tag

from acanet_core.errors import UncalibratedError
from acanet_core.geometry.camera import Camera

FILM_DIAGONAL_MM = math.hypot(36, 24)
UNITS_MM = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}  # By FocalPlaneResolutionUnit
SENSOR_WIDTHS_MM = (3.0, 60.0)
SMALL_SENSOR_MM, SMALL_SENSOR_PITCH_MM = 13.0, 0.0025  # Under the 1-inch type, pixels are small.


def exif_camera(tags: Mapping[int, Any], width: int, height: int) -> Camera | None:
    """None if the tags give no focal length; an error if they are no longer this image's."""
    film_mm, lens_mm = _number(tags, Tag.FocalLengthIn35mmFilm), _number(tags, Tag.FocalLength)
    if not (film_mm or lens_mm):
        return None
    # Editors keep the tags of the original, whose sides may since have been swapped or scaled.
    short, long = sorted((width, height))
    was_short, was_long = sorted(
        _number(tags, tag) for tag in (Tag.ExifImageWidth, Tag.ExifImageHeight)
    )
    if was_short and abs(was_short * long / was_long - short) > 1 + 0.01 * short:
        raise UncalibratedError(
            f"the photograph was cropped from {was_long:g}x{was_short:g} to {long}x{short}, "
            "so its EXIF focal length no longer holds"
        )
    if film_mm:
        focal_px = film_mm / FILM_DIAGONAL_MM * math.hypot(width, height)
    else:
        focal_px = lens_mm / _sensor_width_mm(tags, was_long) * long
    return Camera.centred(width, height, focal_px).checked()


def _sensor_width_mm(tags: Mapping[int, Any], width_px: float) -> float:
    per_unit = _number(tags, Tag.FocalPlaneXResolution)
    unit_mm = UNITS_MM.get(int(_number(tags, Tag.FocalPlaneResolutionUnit)) or 2)
    if not (width_px and per_unit and unit_mm):
        raise UncalibratedError("the EXIF gives a focal length in mm, but not the sensor's size")
    pitch_mm = unit_mm / per_unit
    width_mm = width_px * pitch_mm
    # An editor that updates the size but not the resolution leaves a tiny sensor with big pixels.
    shrunken = width_mm < SMALL_SENSOR_MM and pitch_mm > SMALL_SENSOR_PITCH_MM
    if shrunken or not SENSOR_WIDTHS_MM[0] <= width_mm <= SENSOR_WIDTHS_MM[1]:
        raise UncalibratedError(
            f"the EXIF focal plane resolution gives a sensor {width_mm:.3g} mm wide for "
            f"{width_px:g} pixels, so the photograph was resized and the resolution is stale"
        )
    return width_mm


def _number(tags: Mapping[int, Any], tag: int) -> float:
    """0 for a tag that is missing or is not one positive number."""
    try:
        value = float(tags.get(tag, 0))
    except (TypeError, ValueError, ZeroDivisionError):
        return 0.0
    return value if 0 < value < math.inf else 0.0
