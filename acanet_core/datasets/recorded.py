"""A bag with colour, registered depth and CameraInfo, as frames that are read when asked for."""

import atexit
import os
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader

from acanet_core.datasets.frames import StoredFrame
from acanet_core.datasets.pairing import pair_in_time
from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera import Camera
from acanet_core.io.bag import refuse_restarts
from acanet_core.io.bag_files import bag_errors, deserialized, messages, read_bag, stored
from acanet_core.io.bag_topics import (
    colour_topic,
    depth_topics,
    first_images,
    info_topic_of,
    is_mono16,
    named,
    without_copies,
)
from acanet_core.io.messages import decode_depth_message, decode_message, seconds
from acanet_core.io.paths import frame_name
from acanet_core.settings import DatasetOptions
from acanet_core.topics import is_realsense_sdk, is_rectified

SAME_VIEW = 0.01  # Of the image's sides


class Address(NamedTuple):
    topic: str
    recorded_ns: int
    number: int  # Among the topic's messages


def read_recorded(path: Path, reading: DatasetOptions) -> list[StoredFrame]:
    if reading.depth_scale:
        raise AcanetError("a bag's encoding fixes the units of its depth, so it takes no scale")
    with read_bag(path) as reader:
        topic = colour_topic(reader, path, reading.topic)
        depth_topic = _depth_topic(reader, topic, reading)
        calibration = _calibration(reader, path, topic)
        if is_realsense_sdk(depth_topic):
            _refuse_other_view(calibration, _calibration(reader, path, depth_topic), depth_topic)
        camera = Camera.from_calibration(calibration, is_rectified(topic))
        pairs = pair_in_time(_index(reader, path, topic), _index(reader, path, depth_topic))
    return [
        StoredFrame(
            f"{path} at {stamp_s:.3f} s",
            partial(_read, path, colour, depth),
            camera,
            image=path / f"{frame_name(path, colour.number)}.png",
        )
        for stamp_s, colour, depth in pairs
    ]


def _calibration(reader: AnyReader, path: Path, topic: str) -> Calibration:
    info_topic = info_topic_of(reader, topic)
    if not (first := next(messages(reader, info_topic), None)):
        raise AcanetError(f"{path} has no CameraInfo on {info_topic}")
    return Calibration.from_message(first[1])


def _depth_topic(reader: AnyReader, topic: str, reading: DatasetOptions) -> str:
    images = first_images(reader)
    depths = depth_topics(images)
    # mono16 beside a colour camera may be depth under any name, but only the user can say so.
    possible = [name for name in images if name in depths or is_mono16(images[name])]
    frames = {name: images[name].header.frame_id for name in possible if name != topic}
    if reading.depth_topic:
        chosen = named(frames, reading.depth_topic)
    else:
        own_frame = images[topic].header.frame_id
        chosen = without_copies(name for name in depths if frames.get(name) == own_frame)
    if len(chosen) != 1:
        listed = ", ".join(f"{name} (in {frame})" for name, frame in frames.items()) or "none"
        raise AcanetError(
            f"name the depth topic that is registered to {topic} "
            f"(in {images[topic].header.frame_id}); depth topics: {listed}"
        )
    return chosen[0]


def _refuse_other_view(colour: Calibration, depth: Calibration, depth_topic: str) -> None:
    """RealSense's SDK gives every stream one frame, so only intrinsics show what is registered."""
    views = [
        np.reshape(each.k[:6], (2, 3)).T / (each.width, each.height) for each in (colour, depth)
    ]
    if not np.allclose(views[0], views[1], atol=SAME_VIEW):
        raise AcanetError(
            f"{depth_topic} is not registered to the colour image: its intrinsics differ; "
            "record aligned depth, as realsense2_camera publishes with align_depth.enable"
        )


def _index(reader: AnyReader, path: Path, topic: str) -> list[tuple[float, Address]]:
    index: list[tuple[float, Address]] = []
    for connection, recorded_ns, raw in stored(reader, topic, progress=topic):
        stamp_s = seconds(deserialized(reader, connection, raw).header.stamp)
        index.append((stamp_s, Address(topic, recorded_ns, len(index))))
    refuse_restarts(path, [stamp_s for stamp_s, _ in index])
    return index


@cache
def _kept_open(path: Path, modified_ns: int, process: int) -> AnyReader:
    """One reader for each process: forked workers would share a file position."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(read_bag(path))


def _read(path: Path, colour: Address, depth: Address) -> tuple[NDArray[Any], NDArray[Any]]:
    reader = _kept_open(path.absolute(), path.stat().st_mtime_ns, os.getpid())

    def message(address: Address) -> Any:
        connections, time_ns = reader.topics[address.topic].connections, address.recorded_ns
        with bag_errors(path):
            (connection, _, raw), *_ = reader.messages(connections, time_ns, time_ns + 1)
            return deserialized(reader, connection, raw)

    depth_image = message(depth)
    depth_m = decode_depth_message(depth_image)
    if unit_m := getattr(depth_image, "depth_unit_m", 0):  # Not always a millimetre, for RealSense
        depth_m = depth_m * np.float32(1000 * unit_m)
    return decode_message(message(colour)), depth_m
