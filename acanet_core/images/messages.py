"""Image messages, raw or compressed, whether rclpy or a bag reader made them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.images.encodings import DEPTH_ENCODINGS, decode_raw
from acanet_core.images.files import decode_compressed


def is_depth(message: Any) -> bool:
    label = message.encoding if hasattr(message, "encoding") else message.format
    return label.lower().partition(";")[0] in DEPTH_ENCODINGS


def decode_message(message: Any) -> NDArray[np.uint8]:
    """(H, W, 3) RGB, which may share the message's memory."""
    if hasattr(message, "encoding"):
        return decode_raw(message)
    if is_depth(message):
        raise AcanetError(f"format {message.format!r} is a depth image; give the colour image")
    return decode_compressed(memoryview(message.data))


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)
