"""Whether intrinsics can be a real camera's. Depth scales with the focal length, right or wrong."""

import math

MIN_VIEW_DEG, MAX_VIEW_DEG = 0.2, 170.01  # Along the longer side, as a pinhole would see it
WIDE_VIEW_DEG, MAX_FOCAL_MM = 135.0, 50.0
MAX_PIXEL_ASPECT = 4.5  # Binning 4 by 1 is within it.
OFF_CENTRE = 1.22  # The principal point over the centre, or its inverse; real ones are within 1.1
MAX_CROPPED_SLOPE = 1.05  # x / z at the rim of the widest sensor that passes for cropped: 93 deg
MIN_ORDINARY_SLOPE = 0.4  # x / z at the rim of the narrowest ordinary lens: 44 degrees
VIDEO_ASPECTS = (4 / 3, 16 / 9)


def focal_length_fault(width: int, height: int, fx: float, fy: float) -> str | None:
    """Why no lens has these focal lengths, if that is so."""
    side_px, focal_px = (width, fx) if width >= height else (height, fy)
    view_deg = 2 * math.degrees(math.atan(side_px / 2 / focal_px))
    # Millimetres are copied from a data sheet, so they have few digits; computed pixels have many.
    like_mm = focal_px <= MAX_FOCAL_MM and focal_px == round(focal_px, 2)
    if not MIN_VIEW_DEG <= view_deg <= (WIDE_VIEW_DEG if like_mm else MAX_VIEW_DEG):
        return (
            f"a focal length of {focal_px:g} px gives a {width}x{height} image a view of "
            f"{view_deg:.3g} degrees, so it is a placeholder, or is not in pixels"
        )
    if max(fx / fy, fy / fx) > MAX_PIXEL_ASPECT:
        return f"the focal lengths fx {fx:g} and fy {fy:g} are too unlike to be one lens's"
    return None


def framing_fault(
    width: int, height: int, fx: float, fy: float, cx: float, cy: float
) -> str | None:
    """Why these intrinsics do not belong to a whole image of this size, if that is so."""
    if not _near(width, height, 0.1) and _near(fx / fy, width / height, 0.015):
        return (
            f"the focal lengths fx {fx:g} and fy {fy:g} are in the ratio of the {width}x{height} "
            "image's sides, so they are placeholders; square pixels have fx equal to fy"
        )
    if max(abs(cx), abs(cy)) <= 1 and min(width, height) > 8:
        return f"the principal point ({cx:g}, {cy:g}) is unset, or is not in pixels"
    if _is_of_another_size(width, height, fx, cx, cy):
        return (
            f"the principal point ({cx:g}, {cy:g}) is that of an image of about "
            f"{2 * cx + 1:.0f}x{2 * cy + 1:.0f}, not {width}x{height}, so the intrinsics are of "
            "another size or binning (a crop is stated with roi, or with Camera.cropped)"
        )
    return None


def _is_of_another_size(width: int, height: int, fx: float, cx: float, cy: float) -> bool:
    """Intrinsics of another size move the principal point along the diagonal.

    So does a crop towards a corner, which is believed where it is the likelier of the two.
    """
    own_width, own_height = 2 * cx + 1, 2 * cy + 1  # The size that has this point at its centre
    least, most = sorted((own_width / width, own_height / height))
    if least <= 0:
        return False
    usual_aspect = any(
        _near(own_width / own_height, aspect, 0.08) for aspect in (width / height, *VIDEO_ASPECTS)
    )
    if least > OFF_CENTRE:
        return usual_aspect or cx > width or cy > height
    if most < 1 / OFF_CENTRE:
        too_wide_for_a_crop = (width - cx) / fx > MAX_CROPPED_SLOPE
        return too_wide_for_a_crop or (usual_aspect and cx / fx > MIN_ORDINARY_SLOPE)
    return False


def _near(a: float, b: float, tolerance: float) -> bool:
    return math.isclose(a, b, rel_tol=tolerance)
