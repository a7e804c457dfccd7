"""Which of a bag's topics hold a camera's colour, its depth and its calibration."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from acanet_core.errors import AcanetError
from acanet_core.io.bag_files import messages
from acanet_core.io.messages import is_depth
from acanet_core.topics import IMAGE_TYPES, TRANSPORTS, base_topic, camera_info_topic

INFRARED = re.compile(r"infra|(^|[/_])ir($|[/_\d])", re.IGNORECASE)


def topics_of(reader: AnyReader, *type_names: str) -> list[str]:
    """The topics whose type has one of these names, in any package."""
    types = {name: about.msgtype or "" for name, about in reader.topics.items()}
    return [name for name, kind in types.items() if kind.rpartition("/")[2] in type_names]


def named(topics: Iterable[str], wanted: str) -> list[str]:
    return [name for name in topics if name.lstrip("/") == wanted.lstrip("/")]


def first_images(reader: AnyReader) -> dict[str, Any]:
    return {
        name: first[1]
        for name, about in reader.topics.items()
        if about.msgtype in IMAGE_TYPES and (first := next(messages(reader, name), None))
    }


def depth_topics(images: dict[str, Any]) -> list[str]:
    """Depth is depth on every transport. mono16 may also be a camera's, so its name decides."""

    def holds_depth(name: str, image: Any) -> bool:
        if is_mono16(image):
            return "depth" in base_topic(name).lower() and not INFRARED.search(name)
        return is_depth(image)

    bases = {base_topic(name) for name, image in images.items() if holds_depth(name, image)}
    return [name for name in images if base_topic(name) in bases]


def is_mono16(image: Any) -> bool:
    label: str = image.encoding if hasattr(image, "encoding") else image.format
    return label.lower().startswith("mono16")


def without_copies(topics: Iterable[str]) -> list[str]:
    """Of each image that was recorded on several transports, the most faithful."""
    best: dict[str, str] = {}
    for name in sorted(topics, key=lambda each: TRANSPORTS.index(each[len(base_topic(each)) :])):
        best.setdefault(base_topic(name), name)
    return sorted(best.values())


def colour_topic(reader: AnyReader, path: Path, wanted: str) -> str:
    images = first_images(reader)
    depths = depth_topics(images)
    colour = [n for n in images if n not in depths and not n.endswith("/compressedDepth")]
    cameras = without_copies(colour)
    if wanted:
        matching = named([name for name in images if not is_depth(images[name])], wanted)
        matching = matching or [name for name in cameras if named([base_topic(name)], wanted)]
    else:
        matching = [name for name in cameras if not INFRARED.search(name)] or cameras
    if len(matching) == 1:
        return matching[0]
    if not colour:
        raise AcanetError(f"{path} holds no colour images")
    choice = f"choose the topic to read from {path}: {', '.join(cameras)}"
    if wanted and not matching:
        fault = "holds no colour images" if named(reader.topics, wanted) else "is not in the bag"
        raise AcanetError(f"the topic {wanted} {fault}; {choice}")
    raise AcanetError(choice)


def info_topic_of(reader: AnyReader, image_topic: str) -> str:
    """The image's sibling, or else the only CameraInfo of a bag that has one camera."""
    infos = topics_of(reader, "CameraInfo")
    cameras = {camera_info_topic(name) for name in topics_of(reader, "Image", "CompressedImage")}
    return infos[0] if len(infos) == len(cameras) == 1 else camera_info_topic(image_topic)
