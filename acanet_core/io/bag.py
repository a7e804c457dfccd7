"""A camera's images from a ROS 1 or ROS 2 bag."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.io.bag_files import bag_errors, deserialized, messages, read_bag, stored
from acanet_core.io.bag_topics import colour_topic, info_topic_of
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.lost_frames import lost_frames
from acanet_core.io.messages import decode_message, seconds
from acanet_core.io.paths import frame_name


def open_bag(path: Path, topic: str = "") -> Source:
    with read_bag(path) as reader:
        topic = colour_topic(reader, path, topic)
        count, duration_s = reader.topics[topic].msgcount, reader.duration / 1e9
    rate_hz = (count - 1) / duration_s if count > 1 and duration_s > 0 else None
    return Source(_entries(path, topic, count), count, rate_hz)


def refuse_restarts(path: Path, stamps_s: Sequence[float]) -> None:
    """For work that matches images, here in recorded order, to other messages by their stamps."""
    for index in range(2, len(stamps_s) - 1):
        earlier_s, last_s, first_s, next_s = stamps_s[index - 2 : index + 2]
        # It takes two images on each side to tell a restart from one stray stamp.
        if first_s < last_s and first_s <= earlier_s and next_s <= last_s:
            raise AcanetError(
                f"the stamps in {path} restart at image {index}, going back from {last_s:.3f} s "
                f"to {first_s:.3f} s, as when a simulator is reset; split the bag there"
            )


def _entries(path: Path, topic: str, count: int) -> Iterator[LazyImage]:
    index = 0
    try:
        for image, info in _with_infos(path, topic):
            name = frame_name(path, index)
            if isinstance(image, AcanetError):
                yield lost_frames(name, 1, str(image))
            else:
                yield LazyImage(name, partial(_image, image, info, topic))
            index += 1
    except AcanetError as error:
        lost = max(0, count - index)
        yield lost_frames(path.name, lost, f"{lost} of {count} images are lost: {error}")


def _with_infos(path: Path, topic: str) -> Iterator[tuple[Any, Any]]:
    """Each image message, or the error that it gave, with the latest CameraInfo."""
    with read_bag(path) as reader:
        info_topic = info_topic_of(reader, topic)
        # A recording can start with an image, so its first CameraInfo is fetched ahead.
        info = next((message for _, message in messages(reader, info_topic)), None)
        for connection, _, raw in stored(reader, topic, info_topic):
            try:
                with bag_errors(path):
                    message = deserialized(reader, connection, raw)
            except AcanetError as error:
                message = error
            if connection.topic == topic:
                yield message, info
            elif not isinstance(message, AcanetError):
                info = message


def _image(image: Any, info: Any, topic: str) -> CameraImage:
    calibration = Calibration.from_message(info) if info else None
    header = image.header
    return CameraImage(
        decode_message(image), calibration, topic, header.frame_id, seconds(header.stamp)
    )
