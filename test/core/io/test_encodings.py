import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acanet_core import AcanetError
from acanet_core.io.encodings import decode_depth, decode_raw
from images import BAYER, COLOUR, GREY, PLAIN, in_debian_python, raw_image, texture

levels, halves = st.integers(0, 255), st.integers(2, 40)


@pytest.mark.parametrize("encoding", COLOUR)
@given(levels, levels, halves, halves, st.integers(0, 9), st.booleans())
def test_any_size_padding_and_byte_order_keeps_the_colour(
    encoding, green, blue, columns, rows, padding, big_endian
):
    rgb = np.full((2 * rows, 2 * columns, 3), (200, green, blue), np.uint8)
    decoded = decode_raw(raw_image(rgb, encoding, padding, big_endian))
    np.testing.assert_allclose(decoded, rgb, atol=2)


@pytest.mark.parametrize("encoding", PLAIN)
@given(st.integers(1, 50), st.integers(1, 50), st.integers(0, 9), st.sampled_from([10, 12, 16]))
def test_every_pixel_is_in_its_place(encoding, width, height, padding, bits):
    rgb = np.random.default_rng(width).integers(128, 256, (height, width, 3), np.uint8)
    assert (decode_raw(raw_image(rgb, encoding, padding, bits=bits)) == rgb).all()


@pytest.mark.parametrize("encoding", GREY)
def test_grey_fills_all_three_channels(encoding):
    rgb = np.repeat(texture()[..., :1], 3, 2)
    assert (decode_raw(raw_image(rgb, encoding, padding=3)) == rgb).all()


@pytest.mark.parametrize("encoding", BAYER)
def test_pure_red_stays_red(encoding):
    red = np.full((8, 8, 3), (255, 0, 0), np.uint8)
    assert (decode_raw(raw_image(red, encoding)) == red).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": b"123"}, "has 3 bytes, not 230400"),
        ({"step": 10}, "step 10"),
        ({"width": 0}, "holds no pixels"),
        ({"encoding": "h264"}, "'h264' is not one of"),
        ({"encoding": "16UC1"}, "is a depth image"),
        ({"encoding": "32FC1"}, "is a depth image"),
        ({"width": 60_000, "height": 60_000}, "past the limit"),
        ({"encoding": "nv12", "width": 5, "height": 5}, "nv12 cannot be 5x5"),
    ],
)
def test_a_bad_image_names_its_cause(change, cause):
    image = raw_image(texture())
    vars(image).update(change)
    with pytest.raises(AcanetError, match=cause):
        decode_raw(image)


@pytest.mark.parametrize(("encoding", "value"), [("32FC1", ">f4"), ("16UC1", ">u2")])
def test_depth_images_become_metres(encoding, value):
    image = raw_image(np.zeros((1, 2, 3), np.uint8))
    data = (np.array([1.5, 2]) * (1000 if encoding == "16UC1" else 1)).astype(value).tobytes()
    vars(image).update(encoding=encoding, is_bigendian=1, data=data, step=len(data))
    assert decode_depth(image).tolist() == [[1.5, 2]]


def test_cv_bridge_decodes_the_same_images():
    images = [raw_image(texture(), each) for each in (*PLAIN, *BAYER, "mono8", "mono16", "yuv422")]
    script = """
import pickle, sys, cv_bridge, sensor_msgs.msg
images = [sensor_msgs.msg.Image(**fields) for fields in pickle.load(sys.stdin.buffer)]
for image in images:
    sys.stdout.buffer.write(cv_bridge.CvBridge().imgmsg_to_cv2(image, "rgb8").tobytes())
"""
    output = in_debian_python(script, pickle.dumps([*map(vars, images)]), "cv_bridge")
    references = np.frombuffer(output, np.uint8).reshape(-1, 240, 320, 3)
    for image, reference in zip(images, references, strict=True):
        np.testing.assert_allclose(decode_raw(image), reference, atol=2, err_msg=image.encoding)


@pytest.mark.parametrize("encoding", ["mono16", "rgb16", "bgra16"])
@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_hot_pixel_changes_no_other(encoding, bits):
    image = raw_image(texture(), encoding, bits=bits)
    clean = decode_raw(image)
    image.data = b"\xff" * (image.step // image.width) + image.data[image.step // image.width :]
    decoded = decode_raw(image).reshape(-1, 3)
    assert (decoded[0] == 255).all() and (decoded[1:] == clean.reshape(-1, 3)[1:]).all()
