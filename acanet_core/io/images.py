"""Compressed pictures, from a file or from a message."""

import io
import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from acanet_core.errors import AcanetError
from acanet_core.io.encodings import to_8_bits
from acanet_core.limits import MAX_COMPRESSED_BYTES, MAX_PIXELS, check_image_size

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
FILM_DIAGONAL_MM = math.hypot(36, 24)


@dataclass(frozen=True, eq=False)
class Photo:
    rgb: NDArray[np.uint8]  # (H, W, 3), upright
    focal_px: float | None  # From EXIF


def read_photo(path: Path) -> Photo:
    image = _load(path, str(path))
    exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
    film_mm = exif.get(ExifTags.Base.FocalLengthIn35mmFilm)
    focal_px = film_mm / FILM_DIAGONAL_MM * math.hypot(*image.size) if film_mm else None
    ImageOps.exif_transpose(image, in_place=True)
    return Photo(_to_rgb(image), focal_px)


def decode_compressed(payload: bytes | memoryview) -> NDArray[np.uint8]:
    """A CompressedImage's data as RGB. Drivers mislabel the format, so the payload decides."""
    if len(payload) > MAX_COMPRESSED_BYTES:
        raise AcanetError(
            f"the compressed image has {len(payload)} bytes, "
            f"past the limit of {MAX_COMPRESSED_BYTES // 2**20} MiB"
        )
    return _to_rgb(_load(io.BytesIO(payload), "the compressed image"))


def read_depth(path: Path | IO[bytes], bits: int = 16) -> NDArray[np.uint16]:
    image = _load(path, str(path))
    if not image.mode.startswith("I" if bits == 16 else "L"):
        raise AcanetError(f"{path} is not a depth image of {bits} bits: its mode is {image.mode}")
    return np.asarray(image).astype(np.uint16)


def _load(source: Path | IO[bytes], name: str) -> Image.Image:
    # Pillow, unlike OpenCV, tells the size before it decodes, and refuses a truncated JPEG.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(source, formats=FORMATS) as image:
                check_image_size(*image.size)
                image.load()
                return image
    except Image.DecompressionBombError:
        raise AcanetError(f"{name} is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise AcanetError(f"{name} is not a picture in any of {', '.join(FORMATS)}") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise AcanetError(f"cannot read {name}: {error}") from error


def _to_rgb(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith("I"):
        image = Image.fromarray(to_8_bits(np.asarray(image).astype(np.uint16)))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
