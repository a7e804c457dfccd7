"""A bag with colour, registered depth and CameraInfo, as frames that are read when asked for."""

import atexit
import os
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from rosbags.highlevel import AnyReader
from tqdm import tqdm

from acanet_core.datasets.frames import StoredFrame
from acanet_core.datasets.pairing import pair_in_time
from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.io.bag import colour_topic, first_images, info_topic_of, messages, read_bag
from acanet_core.io.messages import decode_depth_message, decode_message, is_depth, seconds
from acanet_core.settings import DatasetOptions
from acanet_core.topics import is_rectified

Place = tuple[str, int]  # A message's topic, and when it was recorded, in nanoseconds


def read_recorded(path: Path, reading: DatasetOptions) -> list[StoredFrame]:
    if reading.depth_scale:
        raise AcanetError("a bag's encoding fixes the units of its depth, so it takes no scale")
    with read_bag(path) as reader:
        topic = colour_topic(reader, path, reading.topic)
        depth_topic, info_topic = _depth_topic(reader, topic, reading), info_topic_of(reader, topic)
        if not (first := next(messages(reader, info_topic), None)):
            raise AcanetError(f"{path} has no CameraInfo on {info_topic}")
        camera = Camera.from_calibration(Calibration.from_message(first[1]), is_rectified(topic))
        pairs = pair_in_time(_index(reader, topic), _index(reader, depth_topic))
    return [
        StoredFrame(f"{path} at {stamp_s:.3f} s", partial(_read, path, colour, depth), camera)
        for stamp_s, colour, depth in pairs
    ]


def _depth_topic(reader: AnyReader, topic: str, reading: DatasetOptions) -> str:
    images = first_images(reader)
    frames = {name: image.header.frame_id for name, image in images.items() if is_depth(image)}
    if reading.depth_topic:
        chosen = [name for name in frames if name.lstrip("/") == reading.depth_topic.lstrip("/")]
    else:
        chosen = [name for name in frames if frames[name] == images[topic].header.frame_id]
    if len(chosen) != 1:
        listed = ", ".join(f"{name} (in {frame})" for name, frame in frames.items()) or "none"
        raise AcanetError(
            f"name the depth topic that is registered to {topic} "
            f"(in {images[topic].header.frame_id}); depth topics: {listed}"
        )
    return chosen[0]


def _index(reader: AnyReader, topic: str) -> list[tuple[float, Place]]:
    about, index = reader.topics[topic], []
    stored = reader.messages(about.connections)
    for connection, time_ns, raw in tqdm(stored, topic, about.msgcount, leave=False, disable=None):
        message: Any = reader.deserialize(raw, connection.msgtype)
        index.append((seconds(message.header.stamp), (topic, time_ns)))
    return index


@cache
def _kept_open(path: Path, modified_ns: int, process: int) -> AnyReader:
    """One reader for each process: forked workers would share a file position."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(read_bag(path))


def _read(path: Path, colour: Place, depth: Place) -> tuple[NDArray[Any], NDArray[Any]]:
    reader = _kept_open(path.absolute(), path.stat().st_mtime_ns, os.getpid())

    def message(topic: str, time_ns: int) -> Any:
        (connection, _, raw), *_ = reader.messages(
            reader.topics[topic].connections, time_ns, time_ns + 1
        )
        return reader.deserialize(raw, connection.msgtype)

    return decode_message(message(*colour)), decode_depth_message(message(*depth))
