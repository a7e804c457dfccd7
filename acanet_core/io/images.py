"""Compressed images, from a file or from a message."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.io.camera_image import CameraImage
from acanet_core.io.encodings import LAYOUTS, converted, to_8_bits
from acanet_core.io.exif import exif_camera
from acanet_core.limits import MAX_COMPRESSED_BYTES, MAX_PIXELS, check_image_size
from acanet_core.optional import require

FORMATS = {
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "PNG": ".png",
    "BMP": ".bmp",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "PPM": ".ppm .pgm .pnm",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
}
SUFFIXES = {suffix for suffixes in FORMATS.values() for suffix in suffixes.split()}
PNG_BIT_DEPTH_OFFSET = 24
# What each EXIF orientation asks for: whether to mirror, and then the clockwise quarter turns
ORIENTATIONS = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 3),
    6: (False, 1),
    7: (True, 1),
    8: (False, 3),
}


def read_photo(path: Path) -> CameraImage:
    """The photograph upright, with the camera that its EXIF gives."""
    with opened_image(path, str(path)) as (image, file):
        exif = image.getexif()
        orientation = image.info.get("original_orientation") or exif.get(ExifTags.Base.Orientation)
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        rgb = _rgb(_samples(image, file))
    mirrored, turns = ORIENTATIONS.get(orientation or 1, (False, 0))
    if image.format not in ("HEIF", "TIFF"):  # Whose decoders turn the image themselves
        rgb = np.ascontiguousarray(np.rot90(rgb[:, ::-1] if mirrored else rgb, -turns))
    turns = 0 if mirrored else turns
    try:
        return CameraImage(rgb, exif_camera(tags, rgb.shape[1], rgb.shape[0]), turns=turns)
    except UncalibratedError as error:
        return CameraImage(rgb, turns=turns, why_uncalibrated=str(error))


def any_landscape(paths: Iterable[Path]) -> bool:
    """Whether any of these photographs is stored wider than high. Only headers are read."""
    for path in paths:
        with suppress(AcanetError), opened_image(path, str(path)) as (image, _):
            if image.width > image.height:
                return True
    return False


def decode_compressed(payload: bytes | memoryview, label: str = "") -> NDArray[np.uint8]:
    """A CompressedImage's data as RGB, given its `format`.

    Drivers mislabel the codec, so the payload decides that. Only the label can tell a Bayer mosaic
    from grey, or that RGB went into an encoder that takes BGR, as in `rgb8; jpeg compressed rgb8`.
    """
    if len(payload) > MAX_COMPRESSED_BYTES:
        raise AcanetError(
            f"the compressed image has {len(payload)} bytes, "
            f"past the limit of {MAX_COMPRESSED_BYTES // 2**20} MiB"
        )
    with opened_image(io.BytesIO(payload), "the compressed image") as (image, file):
        samples = _samples(image, file)
    encoding, semicolon, how = label.lower().partition(";")
    if samples.ndim == 2 and encoding.startswith("bayer") and encoding in LAYOUTS:
        return converted(samples, encoding)
    stored = how.partition("compressed")[2].strip() or encoding
    if semicolon and encoding.startswith(("rgb", "bgr")) and stored.startswith("rgb"):
        return converted(_rgb(samples), "bgr8")
    return _rgb(samples)


def read_depth(path: Path | IO[bytes], bits: int = 16) -> NDArray[np.uint16]:
    name = "the compressed depth" if isinstance(path, io.BytesIO) else str(path)
    with opened_image(path, name) as (image, _):
        if not image.mode.startswith("I" if bits == 16 else "L"):
            raise AcanetError(
                f"{name} is not a depth image of {bits} bits: its mode is {image.mode}"
            )
        image.load()
        return np.asarray(image).astype(np.uint16)


@contextmanager
def opened_image(source: Path | IO[bytes], name: str) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    # Pillow, unlike OpenCV, tells the size before it decodes, and refuses a truncated JPEG.
    try:
        with open(source, "rb") if isinstance(source, str | Path) else source as file:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
                image = Image.open(file, formats=_formats(file.read(12)))
            check_image_size(*image.size)
            yield image, file
    except AcanetError:
        raise
    except Image.DecompressionBombError:
        raise AcanetError(f"{name} is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise AcanetError(f"{name} is not an image in any of {', '.join(FORMATS)}") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise AcanetError(f"cannot read {name}: {' '.join(str(error).split())}") from error


def _formats(signature: bytes) -> list[str]:
    """The decoders to try. Those of HEIF and AVIF, whose files start alike, load on first use."""
    if signature[4:8] != b"ftyp":
        return [name for name in FORMATS if name not in ("AVIF", "HEIF")]
    if signature[8:11] == b"avi":
        require("PIL._avif", "an AVIF image", "pip install 'pillow>=11.3'")
        return ["AVIF"]
    require("pillow_heif", "a HEIC image", "pip install pillow-heif").register_heif_opener()
    return ["HEIF"]


def _samples(image: Image.Image, file: IO[bytes]) -> NDArray[np.uint8]:
    """(H, W) grey or (H, W, 3) RGB."""
    deep = _has_16_bits(image, file)
    image.load()
    if image.mode.startswith("I"):
        return to_8_bits(np.asarray(image).astype(np.uint16))
    if deep:  # Pillow keeps only colour's high byte, which is nearly black for 10 or 12 bits.
        file.seek(0)
        bgr: Any = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
        if bgr is None:
            raise ValueError("its 16-bit samples do not decode")
        return to_8_bits(bgr[..., 2::-1] if bgr.ndim == 3 else bgr)
    return np.asarray(image if image.mode in ("RGB", "L") else image.convert("RGB"))


def _has_16_bits(image: Image.Image, file: IO[bytes]) -> bool:
    if image.format == "TIFF":
        return 16 in np.atleast_1d(image.getexif().get(ExifTags.Base.BitsPerSample, 8))
    file.seek(0)
    header = file.read(256)
    if image.format == "PPM":
        return b"65535" in header.split()
    return image.format == "PNG" and header[PNG_BIT_DEPTH_OFFSET] == 16


def _rgb(samples: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return converted(samples, "mono8" if samples.ndim == 2 else "rgb8")
