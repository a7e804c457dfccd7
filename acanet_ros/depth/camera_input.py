"""A camera's topics: its images, and its latest CameraInfo."""

import logging
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from acanet_core.topics import IMAGE_TYPES, camera_info_topic
from acanet_ros.common.health import Health
from acanet_ros.common.subscription import AdaptiveSubscription


class CameraInput:
    def __init__(
        self, node: Node, health: Health, on_image: Callable[[Any], None], reliability: str
    ) -> None:
        self.info: CameraInfo | None = None
        self._node, self._health, self._deliver = node, health, on_image
        self._infos = AdaptiveSubscription(node, _info_topics(node), [CameraInfo], self._on_info)
        self._images = AdaptiveSubscription(
            node, ["image"], [Image, CompressedImage], self._on_image, health.lost, reliability
        )

    @property
    def image_topic(self) -> str:
        return self._images.topic

    @property
    def info_topic(self) -> str:
        return self._infos.topic

    def close(self) -> None:
        self._images.close()
        self._infos.close()

    def report_silence(self) -> None:
        if not self._health.silent:
            return
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if {*types} & {*IMAGE_TYPES}
            and not name.startswith(f"{self._node.get_fully_qualified_name()}/")
            and self._node.count_publishers(name)
        ]
        if self.image_topic in others:
            others.remove(self.image_topic)
            detail = ", although it has a publisher; other image topics"
        else:
            detail = "; image topics"
        text = f"no image on {self.image_topic}{detail}: {', '.join(others) or 'none'}"
        self._health.raise_problem("input", logging.ERROR, text)

    def _on_info(self, info: CameraInfo) -> None:
        self.info = info

    def _on_image(self, image: Any) -> None:
        self._health.received()
        self._deliver(image)


def _info_topics(node: Node) -> list[str]:
    """`camera_info`; and if only `image` is remapped, that image's sibling next."""
    if node.resolve_topic_name("camera_info") != node.resolve_topic_name(
        "camera_info", only_expand=True
    ):
        return ["camera_info"]
    return ["camera_info", camera_info_topic(node.resolve_topic_name("image"))]
