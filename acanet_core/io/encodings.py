"""Raw camera buffers, in the encodings of sensor_msgs/Image, to RGB."""

from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.limits import check_image_size


class RawImage(Protocol):
    """The fields of sensor_msgs/Image, whether rclpy or a bag reader made it."""

    height: int
    width: int
    encoding: str
    is_bigendian: Any
    step: int
    data: Any


class Layout(NamedTuple):
    channels: int
    sample_bytes: int
    to_rgb: int | None  # An OpenCV colour conversion


_BY_DEPTH = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    # ROS names a pattern by its first row, OpenCV by the middle of its second.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
LAYOUTS = {
    f"{name}{bits}": Layout(channels, bits // 8, code)
    for name, (channels, code) in _BY_DEPTH.items()
    for bits in (8, 16)
} | {
    "8uc1": Layout(1, 1, cv2.COLOR_GRAY2RGB),
    "8uc3": Layout(3, 1, cv2.COLOR_BGR2RGB),
    "8uc4": Layout(4, 1, cv2.COLOR_BGRA2RGB),
    "yuv422": Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": Layout(2, 1, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": Layout(2, 1, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": Layout(1, 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": Layout(1, 1, cv2.COLOR_YUV2RGB_NV21),
}
PLANAR = {"nv12", "nv21"}  # Half as many rows again, of chroma, follow the luma.
DEPTH_ENCODINGS = {"16uc1", "32fc1"}
MAX_STRAY_SHARE = 0.005  # Hot pixels, or a row in which the camera writes its counters


def to_8_bits(samples: NDArray[np.uint16]) -> NDArray[np.uint8]:
    """Scale down by the fewest of 10, 12, 14 or 16 bits that hold all but a few stray samples."""
    strays = samples.size * MAX_STRAY_SHARE
    bits = next((n for n in (10, 12, 14) if np.count_nonzero(samples >= 2**n) <= strays), 16)
    return np.minimum(samples >> (bits - 8), 255).astype(np.uint8)


def converted(samples: NDArray[np.uint8], encoding: str) -> NDArray[np.uint8]:
    """(H, W, 3) RGB from 8-bit samples that are arranged as in one of `LAYOUTS`."""
    if (to_rgb := LAYOUTS[encoding].to_rgb) is None:
        return np.ascontiguousarray(samples)
    return np.asarray(cv2.cvtColor(samples, to_rgb))


def decode_raw(image: RawImage) -> NDArray[np.uint8]:
    """(H, W, 3) RGB, which may share the message's memory."""
    encoding = image.encoding.lower()
    if encoding in DEPTH_ENCODINGS:
        raise AcanetError(f"encoding {image.encoding} is a depth image; give the colour image")
    if encoding not in LAYOUTS:
        raise AcanetError(f"encoding {image.encoding!r} is not one of {', '.join(LAYOUTS)}")
    layout = LAYOUTS[encoding]
    samples = _samples(image, layout, planar=encoding in PLANAR)
    if layout.sample_bytes == 2:
        # Alpha is dropped first: an opaque 65535 would hide that the colours are 10 or 12 bits.
        samples = to_8_bits(samples[..., :3])
        encoding = encoding.replace("a16", "8")
    try:
        return converted(samples, encoding)
    except cv2.error:
        raise AcanetError(f"{image.encoding} cannot be {image.width}x{image.height}") from None


def decode_depth(image: RawImage) -> NDArray[np.float32]:
    """(H, W) metres, from REP 118's float metres or 16-bit millimetres."""
    if image.encoding.lower() == "32fc1":
        return _samples(image, Layout(1, 4, None))[..., 0].astype(np.uint32).view(np.float32)
    if image.encoding.lower() in ("16uc1", "mono16"):
        return _samples(image, Layout(1, 2, None))[..., 0] / np.float32(1000)
    raise AcanetError(f"encoding {image.encoding!r} is not depth, which is 32FC1 or 16UC1")


def _samples(image: RawImage, layout: Layout, planar: bool = False) -> NDArray[Any]:
    check_image_size(image.width, image.height)
    rows = image.height * 3 // 2 if planar else image.height
    pixel_bytes = layout.channels * layout.sample_bytes
    described = f"the {image.width}x{image.height} {image.encoding} image"
    if image.step < image.width * pixel_bytes:
        raise AcanetError(f"{described} has step {image.step}, less than one row")
    if len(image.data) < rows * image.step:
        raise AcanetError(f"{described} has {len(image.data)} bytes, not {rows * image.step}")
    return np.ndarray(
        (rows, image.width, layout.channels),
        f"{'>' if image.is_bigendian else '<'}u{layout.sample_bytes}",
        image.data,
        strides=(image.step, pixel_bytes, layout.sample_bytes),
    )
