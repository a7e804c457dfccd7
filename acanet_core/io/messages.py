"""Image messages, raw or compressed, whether rclpy or a bag reader made them."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.io.encodings import DEPTH_ENCODINGS, decode_depth, decode_raw
from acanet_core.io.images import decode_compressed, read_depth

COMPRESSED_DEPTH_HEADER = 12  # Bytes
PNG_SIGNATURE = b"\x89PNG"


def is_depth(message: Any) -> bool:
    label = message.encoding if hasattr(message, "encoding") else message.format
    return label.lower().partition(";")[0] in DEPTH_ENCODINGS


def decode_message(message: Any) -> NDArray[np.uint8]:
    """(H, W, 3) RGB, which may share the message's memory."""
    if hasattr(message, "encoding"):
        return decode_raw(message)
    if is_depth(message):
        raise AcanetError(f"format {message.format!r} is a depth image; give the colour image")
    return decode_compressed(memoryview(message.data), message.format)


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def decode_depth_message(message: Any) -> NDArray[Any]:
    """(H, W) metres, from an Image, a PNG, or image_transport's compressedDepth."""
    if hasattr(message, "encoding"):
        return decode_depth(message)
    label, payload = message.format.lower(), memoryview(message.data)
    if not label.startswith(("16uc1", "mono16")) or "rvl" in label:
        raise AcanetError(f"of compressed depth, only 16UC1 PNG is read, not {message.format!r}")
    start = 0 if payload[: len(PNG_SIGNATURE)] == PNG_SIGNATURE else COMPRESSED_DEPTH_HEADER
    return read_depth(io.BytesIO(payload[start:])) / np.float32(1000)
