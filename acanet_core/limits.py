"""The sizes past which input is refused, before memory is spent on it."""

from acanet_core.errors import AcanetError

MAX_SIDE_PX = 16_384
MAX_PIXELS = 64_000_000
MAX_COMPRESSED_BYTES = 256 * 2**20
MAX_CALIBRATION_BYTES = 2**20
MAX_ANCHORS = 5_000_000


def check_image_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise AcanetError(f"the image size is {width}x{height}, which holds no pixels")
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise AcanetError(
            f"the image size is {width}x{height}, past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE_PX} pixels a side"
        )


def check_anchor_count(count: int) -> None:
    if count > MAX_ANCHORS:
        raise AcanetError(f"{count} anchors are past the limit of {MAX_ANCHORS} a frame")
