import gzip
import struct
from dataclasses import replace

import cv2
import numpy as np
import psutil
import pytest

from acanet_core.io.bag_files import messages, read_bag
from acanet_core.io.encodings import decode_raw
from acanet_core.outputs.depth_images import metres
from images import COLOUR, GREY, compressed, png_that_claims, relative_error
from probe import array, compressed_image, image, info


@pytest.fixture
def camera(running):
    """The running node, with the image's type free to change."""
    yield running
    running.unpublish("image")


@pytest.mark.parametrize("encoding", [*COLOUR, *GREY])
def test_every_encoding_with_padding_and_big_endian(running, scene, expected, encoding):
    sent = image(scene.rgb, encoding, padding=6, big_endian=True, bits=12)
    depth, colour = running.ask(sent, info(scene.camera), ("depth/image", "color/image"))
    assert (array(colour) == decode_raw(sent)).all()
    if encoding in COLOUR:
        assert np.abs(array(colour) - scene.rgb.astype(int)).mean() < 6
    assert relative_error(array(depth), expected.depth) < 0.2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"height": 251}, "has 277500 bytes, not 278610"),
        ({"width": 0}, "holds no pixels"),
        ({"encoding": "h264"}, "'h264' is not one of"),
        ({"encoding": "32FC1"}, "is a depth image"),
        ({"width": 60_000}, "past the limit"),
        ({"width": 250}, "the image is 250x250 but the calibration is for 370x250"),
    ],
)
def test_a_bad_frame_is_dropped_and_the_next_works(running, scene, expected, change, cause):
    bad = image(scene.rgb)
    for name, value in change.items():
        setattr(bad, name, value)
    stamps = []
    status = running.reports(cause, lambda: stamps.append(running.send(bad, info(scene.camera))))
    assert status["level"] == 2 and cause in status["last_error"]
    assert not {each.header.stamp.sec for each in running.heard["depth/image"]} & {*stamps}
    np.testing.assert_array_equal(array(running.ask(image(scene.rgb))), metres(expected))
    assert running.log.count(cause) == 1


@pytest.mark.parametrize("size", [(371, 251), (3840, 2595), (320, 216)])
def test_the_size_changes_while_running(running, scene, expected, size):
    sent = image(cv2.resize(scene.rgb, size))
    depth, given = running.ask(sent, info(scene.camera), ("depth/image", "depth/camera_info"))
    assert (depth.width, depth.height) == (given.width, given.height) == size
    assert given.k[0] == pytest.approx(scene.camera.fx * size[0] / 370)
    assert relative_error(cv2.resize(array(depth), (370, 250)), expected.depth) < 0.1


def test_portrait(running, estimator, scene):
    rgb, camera = scene.rgb[:, :187], replace(scene.camera, width=187)
    depth = running.ask(image(rgb), info(camera))
    np.testing.assert_array_equal(array(depth), metres(estimator(rgb, camera)))


@pytest.mark.parametrize("level", [0, 255])
def test_a_covered_lens_gives_no_surface_and_no_cloud(running, scene, level):
    running.ask(image(scene.rgb), info(scene.camera), ["points"])
    blank = image(np.full_like(scene.rgb, level))
    depth, raw = running.ask(blank, topics=("depth/image", "depth/image_raw"))
    assert np.isnan(array(depth)).all() and not array(raw).any()
    assert running.reports("blank", lambda: running.send(blank))["level"] >= 1
    assert max(each.header.stamp.sec for each in running.heard["points"]) < depth.header.stamp.sec


def test_running_out_of_memory_costs_one_frame(camera, scene, expected):
    camera.ask(image(scene.rgb), info(scene.camera))
    camera.unpublish("image")
    good = compressed_image(compressed(scene.rgb, "PNG"))
    camera.ask(good)
    huge = compressed_image(compressed(np.zeros((6250, 9250), np.uint8), "PNG"))
    process = psutil.Process(camera.processes[0].pid)
    limits = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 100 * 2**20, limits[1]))
    try:
        assert camera.reports("MemoryError", lambda: camera.send(huge))["level"] == 2
        np.testing.assert_array_equal(array(camera.ask(good)), metres(expected))
    finally:
        process.rlimit(psutil.RLIMIT_AS, limits)


@pytest.mark.parametrize(
    ("label", "file_format"),
    [
        ("jpg", "JPEG"),
        ("jpeg", "PNG"),
        ("png", "PNG"),
        ("yuv422_yuy2; jpeg compressed mono8", "JPEG"),
    ],
)
def test_a_compressed_payload_decides_its_format(camera, scene, label, file_format):
    sent = compressed_image(compressed(scene.rgb, file_format, quality=98, subsampling=0), label)
    colour = camera.ask(sent, info(scene.camera), ["color/image"])
    assert np.abs(array(colour) - scene.rgb.astype(int)).mean() < 2


def test_the_zstd_transport(camera, scene):
    fields = struct.pack("<IIBII", 250, 370, 0, 3 * 370, 4) + b"rgb8"
    sent = compressed_image(fields + gzip.compress(scene.rgb.tobytes()), "zstd")
    assert (array(camera.ask(sent, info(scene.camera), ["color/image"])) == scene.rgb).all()


def test_a_bad_payload_is_dropped(camera, scene):
    for payload, cause in [
        (compressed(scene.rgb, "JPEG")[:3000], "truncated"),
        (png_that_claims(60_000, 60_000), "past the limit"),
    ]:
        bad = compressed_image(payload)
        assert camera.reports(cause, lambda bad=bad: camera.send(bad))["level"] == 2


def test_a_raspberry_pis_own_messages(camera, data, scene):
    with read_bag(data / "bags/raspicam_compressed.bag") as bag:
        found = {each.__msgtype__.split("/")[2]: each for _, each in messages(bag, *bag.topics)}
    jpeg, theirs, calibration = found["CompressedImage"], found["CameraInfo"], info(scene.camera)
    calibration.width, calibration.height = theirs.width, theirs.height
    calibration.k, calibration.d, calibration.p = theirs.K, theirs.D.tolist(), theirs.P
    depth = camera.ask(compressed_image(jpeg.data.tobytes(), jpeg.format), calibration)
    assert (depth.width, depth.height) == (theirs.width, theirs.height)
    assert 0.2 < np.nanmedian(array(depth)) < 10
