"""Images and results whose right values are known."""

import io
import struct
import subprocess
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from acanet_core import Camera, DepthResult, Filtering
from acanet_core.geometry.plan import Plan
from acanet_core.network.spec import ModelSpec
from acanet_core.reliability import saturation

CAMERA = Camera.centred(320, 240, 260.0)
BAYER = [f"bayer_{p}{bits}" for p in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)]
PLAIN = [f"{order}{bits}" for order in ("rgb", "bgr", "rgba", "bgra") for bits in (8, 16)]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"]
COLOUR = [*PLAIN, "8UC3", *YUV, *BAYER]
GREY = ["mono8", "mono16", "8UC1"]


def samples(rgb, encoding):
    """The rows of 8-bit samples that a camera would send, worked out without OpenCV."""
    planes = dict(zip("rgb", np.moveaxis(rgb, 2, 0), strict=True), a=np.full(rgb.shape[:2], 255))
    r, g, b = (planes[name].astype(float) for name in "rgb")
    y = 16 + 0.257 * r + 0.504 * g + 0.098 * b
    u, v = 128 - 0.148 * r - 0.291 * g + 0.439 * b, 128 + 0.439 * r - 0.368 * g - 0.071 * b
    name = {"8UC3": "bgr", "8UC1": "mono"}.get(encoding, encoding).removesuffix("8")
    name = name.removesuffix("16")
    if name == "mono":
        rows = 0.299 * r + 0.587 * g + 0.114 * b
    elif name.startswith("bayer"):
        rows = np.zeros_like(y)
        for index, colour in enumerate(name[-4:]):
            cell = np.s_[index // 2 :: 2, index % 2 :: 2]
            rows[cell] = planes[colour][cell]
    elif name in ("nv12", "nv21"):
        chroma = np.dstack([u, v] if name == "nv12" else [v, u])[::2, ::2]
        rows = np.vstack([y, chroma.reshape(len(chroma), -1)])
    elif name in YUV:
        chroma = np.dstack([u, v])[:, ::2].reshape(y.shape)
        rows = np.dstack([chroma, y] if name in ("yuv422", "uyvy") else [y, chroma])
    else:
        rows = np.dstack([planes[colour] for colour in name])
    return np.rint(rows).astype(np.uint8).reshape(len(rows), -1)


def raw_image(rgb, encoding="rgb8", padding=0, big_endian=False, bits=16):
    """The fields of a sensor_msgs/Image."""
    rows = samples(rgb, encoding)
    if encoding.endswith("16"):
        rows = (rows.astype(np.uint16) << (bits - 8)).astype(">u2" if big_endian else "<u2")
    padded = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)), constant_values=99)
    return SimpleNamespace(
        height=rgb.shape[0],
        width=rgb.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=padded.shape[1],
        data=padded.tobytes(),
    )


def compressed(rgb, file_format, **options):
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, file_format, **options)
    return buffer.getvalue()


def png_that_claims(width, height):
    png = compressed(np.zeros((8, 8), np.uint8), "PNG")
    header = png[12:16] + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def texture(width=320, height=240, seed=0):
    cells = np.random.default_rng(seed).integers(0, 256, (height // 12, width // 12, 3), np.uint8)
    return cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)


def result_of(depth_m, sigma=0.1, rgb=None, camera=CAMERA, **filtering):
    """A result that holds this depth, for testing what comes after the network."""
    spec, shape = ModelSpec(), (camera.height, camera.width)
    planes = [np.broadcast_to(each, shape).astype(np.float32) for each in (depth_m, sigma)]
    coarse = np.stack([cv2.resize(each, (80, 60), interpolation=cv2.INTER_AREA) for each in planes])
    rgb = texture(camera.width, camera.height) if rgb is None else rgb
    return DepthResult(
        cv2.resize(coarse[0], shape[::-1]),
        coarse,
        saturation(coarse[0], spec.bins),
        rgb,
        rgb,
        Plan.build(camera, spec.view, 400),
        Filtering(**filtering),
    )


def relative_error(depth_m, true_m):
    """The mean, over the pixels where both are known."""
    true_m = np.broadcast_to(true_m, depth_m.shape)
    known = np.isfinite(depth_m) & np.isfinite(true_m) & (true_m > 0) & (depth_m > 0)
    assert known.mean() > 0.3
    return np.abs(depth_m[known] / true_m[known] - 1).mean()


def in_debian_python(script, payload, needs):
    """Run a script on Debian's ROS 1 libraries, which load only beside Debian's NumPy."""

    def run(code):
        command = ["/usr/bin/env", "-i", "/usr/bin/python3", "-c", code]
        return subprocess.run(command, input=payload, capture_output=True)

    if run(f"import {needs}").returncode:
        pytest.skip(f"Debian's {needs} is not installed")
    done = run(script)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
