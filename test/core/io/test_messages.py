from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from acanet_core.io.messages import decode_depth_message, decode_message
from images import BAYER, samples

ORANGE = np.full((16, 16, 3), (250, 120, 10), np.uint8)


def message(label, pixels, header=b""):
    """As image_transport writes it: the pixels go to OpenCV's encoder as they are."""
    suffix = ".jpg" if "jpeg" in label else ".tiff" if "tiff" in label else ".png"
    return SimpleNamespace(format=label, data=header + cv2.imencode(suffix, pixels)[1].tobytes())


@pytest.mark.parametrize(
    ("label", "order"),
    [
        ("jpeg", "bgr"),
        ("rgb8; jpeg compressed bgr8", "bgr"),
        ("bgr8; png compressed bgr8", "bgr"),
        ("bgr8; tiff compressed ", "bgr"),
        ("bayer_rggb8; jpeg compressed bgr8", "bgr"),
        ("rgb8; jpeg compressed rgb8", "rgb"),
        ("bgr8; jpeg compressed rgb8", "rgb"),
        ("rgb8; tiff compressed ", "rgb"),
    ],
)
def test_the_format_gives_the_order_of_the_channels(label, order):
    pixels = ORANGE if order == "rgb" else ORANGE[..., ::-1]
    np.testing.assert_allclose(decode_message(message(label, pixels)), ORANGE, atol=3)


@pytest.mark.parametrize("encoding", BAYER)
def test_a_compressed_mosaic_gets_its_colours(encoding):
    mosaic = samples(ORANGE, encoding)
    pixels = mosaic.astype(np.uint16) << 4 if encoding.endswith("16") else mosaic
    assert (decode_message(message(f"{encoding}; png compressed ", pixels)) == ORANGE).all()


@pytest.mark.parametrize(
    ("label", "header"),
    [
        ("16UC1; compressedDepth png", bytes(12)),
        ("16UC1; png compressed ", b""),
        ("mono16; png compressed ", b""),
    ],
)
def test_compressed_depth_becomes_metres(label, header):
    millimetres = np.array([[1500, 0]], np.uint16)
    assert decode_depth_message(message(label, millimetres, header)).tolist() == [[1.5, 0]]
