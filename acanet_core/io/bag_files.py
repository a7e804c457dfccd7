"""Open a ROS 1 or ROS 2 bag as it lies on disk, with no ROS installed, and read its messages."""

import os
import shlex
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore
from tqdm import tqdm

from acanet_core.errors import AcanetError
from acanet_core.io.paths import storage_files
from acanet_core.io.zstd_image import ZstdImage, is_zstd
from acanet_core.topics import is_realsense_sdk

MCAP_MAGIC = b"\x89MCAP0\r\n"  # Begins a file, and ends one that was closed


@contextmanager
def read_bag(path: Path) -> Iterator[AnyReader]:
    with ExitStack() as stack, bag_errors(path):
        yield _opened(path, stack)


@contextmanager
def bag_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except AcanetError:
        raise
    except Exception as error:  # Each storage format and compression raises its own kinds.
        cause = str(error) or type(error).__name__
        if "reindex" in cause:
            cause = f"it has no index; mend it with: rosbag reindex {shlex.quote(str(path))}"
        raise AcanetError(f"cannot read the bag {path}: {cause}") from error


def _opened(path: Path, stack: ExitStack) -> AnyReader:
    def reader(paths: list[Path]) -> AnyReader:
        # Humble's bags hold no message definitions.
        types = get_typestore(Stores.ROS2_HUMBLE)
        return stack.enter_context(AnyReader(paths, default_typestore=types))

    files = storage_files(path) if path.is_dir() else [path]
    for file in files:
        _refuse_if_cut(file)
    if not (files and path.is_dir()):
        return reader([path])
    # metadata.yaml is missing after a crash, and incomplete after `ros2 bag reindex`.
    with suppress(Exception):
        return reader([path])
    return reader(files)


def _refuse_if_cut(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(len(MCAP_MAGIC)) == MCAP_MAGIC:
            file.seek(-len(MCAP_MAGIC), os.SEEK_END)
            if file.read() != MCAP_MAGIC:
                raise AcanetError(
                    f"{path} is cut short, as by a power loss; save what it holds with: "
                    f"mcap recover {shlex.quote(str(path))} -o recovered.mcap"
                )


def stored(
    reader: AnyReader, *topics: str, progress: str = ""
) -> Iterator[tuple[Connection, int, bytes]]:
    """Each message's connection, when it was recorded in nanoseconds, and its bytes."""
    if connections := [each for each in reader.connections if each.topic in topics]:
        count, hidden = sum(each.msgcount for each in connections), None if progress else True
        yield from tqdm(reader.messages(connections), progress, count, leave=False, disable=hidden)


def messages(reader: AnyReader, *topics: str, progress: str = "") -> Iterator[tuple[str, Any]]:
    for connection, _, raw in stored(reader, *topics, progress=progress):
        yield connection.topic, deserialized(reader, connection, raw)


def deserialized(reader: AnyReader, connection: Connection, raw: bytes) -> Any:
    if is_realsense_sdk(connection.topic) and not reader.is2:
        # Later SDKs append a float, the metres in a unit of depth, that the definition lacks.
        with suppress(Exception):
            image: Any = reader.deserialize(raw[:-4], connection.msgtype)
            (image.depth_unit_m,) = struct.unpack("<f", raw[-4:])
            return image
    message = reader.deserialize(raw, connection.msgtype)
    return ZstdImage(message) if is_zstd(message) else message
