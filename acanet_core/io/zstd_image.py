"""image_transport's `zstd`: the fields of a raw image, and then its compressed data."""

import struct
import sys
import zlib
from functools import cached_property
from typing import Any

from acanet_core.errors import AcanetError
from acanet_core.limits import check_image_size

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FIELDS = struct.Struct("<IIBII")  # Height, width, is_bigendian, step and the encoding's length
MAX_PIXEL_BYTES = 16  # Twice the widest encoding's, which leaves room for padded rows
GZIP = b"\x1f\x8b"  # Despite its name, the transport used gzip up to Jazzy.


def is_zstd(message: Any) -> bool:
    return getattr(message, "format", "") == "zstd" and len(message.data) > FIELDS.size


class ZstdImage:
    """A CompressedImage as a sensor_msgs/Image, whose data is decompressed on first use."""

    def __init__(self, message: Any) -> None:
        payload, self.header = memoryview(message.data), message.header
        self.height, self.width, self.is_bigendian, self.step, length = FIELDS.unpack_from(payload)
        start = FIELDS.size + min(length, 64)
        self.encoding = str(payload[FIELDS.size : start], "ascii", "replace")
        self._compressed = payload[start:]

    @cached_property
    def data(self) -> bytes:
        check_image_size(self.width, self.height)
        # Planar encodings have half as many rows again.
        most_bytes = 2 * self.height * min(self.step, self.width * MAX_PIXEL_BYTES) + 1
        gzip = self._compressed[:2] == GZIP
        decoder = zlib.decompressobj(zlib.MAX_WBITS + 16) if gzip else zstd.ZstdDecompressor()
        try:
            return bytes(decoder.decompress(self._compressed, most_bytes))
        except (zlib.error, zstd.ZstdError) as error:
            raise AcanetError(f"the zstd image is damaged: {error}") from error
