"""Image messages, raw or compressed, whether rclpy or a bag reader made them."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.io.encodings import DEPTH_ENCODINGS, decode_depth, decode_raw
from acanet_core.io.images import decode_compressed, read_depth

COMPRESSED_DEPTH_HEADER = 12  # Bytes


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


def decode_depth_message(message: Any) -> NDArray[Any]:
    """(H, W) metres, from an Image or from image_transport's compressedDepth."""
    if hasattr(message, "encoding"):
        return decode_depth(message)
    if not message.format.startswith("16UC1") or "rvl" in message.format:
        raise AcanetError(f"of compressed depth, only 16UC1 PNG is read, not {message.format!r}")
    return read_depth(io.BytesIO(message.data[COMPRESSED_DEPTH_HEADER:])) / np.float32(1000)
