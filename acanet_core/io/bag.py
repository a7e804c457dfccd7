"""A camera's pictures from a ROS 1 or ROS 2 bag, with no ROS installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.messages import decode_message, is_depth, seconds
from acanet_core.topics import IMAGE_TYPES, camera_info_topic

CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


@contextmanager
def read_bag(path: Path) -> Iterator[AnyReader]:
    try:
        # Humble's bags hold no message definitions.
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            yield reader
    except AcanetError:
        raise
    except Exception as error:  # Each storage format and compression raises its own kinds.
        raise AcanetError(f"cannot read the bag {path}: {error}") from error


def messages(reader: AnyReader, *topics: str) -> Iterator[tuple[str, Any]]:
    if connections := [each for each in reader.connections if each.topic in topics]:
        for connection, _, raw in reader.messages(connections):
            yield connection.topic, reader.deserialize(raw, connection.msgtype)


def open_bag(path: Path, topic: str = "") -> Source:
    with read_bag(path) as reader:
        topic = colour_topic(reader, path, topic)
        count, duration_s = reader.topics[topic].msgcount, reader.duration / 1e9
    rate_hz = (count - 1) / duration_s if count > 1 and duration_s > 0 else None
    return Source(_entries(path, topic), count, rate_hz)


def first_images(reader: AnyReader) -> dict[str, Any]:
    return {
        name: next(messages(reader, name))[1]
        for name, about in reader.topics.items()
        if about.msgtype in IMAGE_TYPES and about.msgcount
    }


def colour_topic(reader: AnyReader, path: Path, wanted: str) -> str:
    colour = [name for name, image in first_images(reader).items() if not is_depth(image)]
    if wanted:
        matching = [name for name in colour if name.lstrip("/") == wanted.lstrip("/")]
    else:
        copies = {f"{name}/compressed" for name in colour}
        matching = [name for name in colour if name not in copies]
    if len(matching) == 1:
        return matching[0]
    if not colour:
        raise AcanetError(f"{path} holds no colour images")
    raise AcanetError(f"choose the topic to read from {path}: {', '.join(colour)}")


def info_topic_of(reader: AnyReader, image_topic: str) -> str:
    """The image's sibling, or else the only CameraInfo of a bag that has one camera."""
    types = {name: about.msgtype for name, about in reader.topics.items()}
    infos = [name for name, kind in types.items() if kind == CAMERA_INFO]
    cameras = {camera_info_topic(name) for name, kind in types.items() if kind in IMAGE_TYPES}
    return infos[0] if len(infos) == len(cameras) == 1 else camera_info_topic(image_topic)


def _entries(path: Path, topic: str) -> Iterator[LazyImage]:
    with read_bag(path) as reader:
        info_topic, index = info_topic_of(reader, topic), 0
        # A recording can start with an image, so its first CameraInfo is fetched ahead.
        info = next((message for _, message in messages(reader, info_topic)), None)
        for name, message in messages(reader, topic, info_topic):
            if name == info_topic:
                info = message
            else:
                yield LazyImage(f"{path.stem}_{index:06d}", partial(_picture, message, info, topic))
                index += 1


def _picture(image: Any, info: Any, topic: str) -> CameraImage:
    calibration = Calibration.from_message(info) if info else None
    header = image.header
    return CameraImage(
        decode_message(image), calibration, topic, header.frame_id, seconds(header.stamp)
    )
