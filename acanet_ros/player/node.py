"""The player node: an image, folder, video, bag or webcam as a camera's topics."""

import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from acanet_core.demo.scene import load_demo
from acanet_core.errors import AcanetError
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.sources import left_out_of, open_source
from acanet_core.io.video import open_webcam
from acanet_ros.common.messages import image_message
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.throttled_log import ThrottledLog
from acanet_ros.common.timers import wall_timer
from acanet_ros.player.camera_info import own_camera_info
from acanet_ros.settings import Playing

log = logging.getLogger(__name__)

DEFAULT_RATE_HZ = 30.0


class PlayerNode(Node):
    def __init__(self) -> None:
        super().__init__("acanet_player")
        self.playing = Parameters(self, [Playing])[Playing]
        self.images = self.create_publisher(Image, "image", 2)
        self.infos = self.create_publisher(CameraInfo, "camera_info", 2)
        self.throttled_log = ThrottledLog()
        self.has_sent_info = False
        self.left_out: list[str] = []

    def start(self) -> None:
        source = self._open()
        for line in self.left_out:
            log.warning("%s", line)
        rate_hz = self.playing.rate or source.rate_hz or DEFAULT_RATE_HZ
        self.entries = self._entries(source)
        self.timer = wall_timer(self, 1 / rate_hz, self._play)
        log.info(
            "playing %s at %.4g Hz on %s", self.playing.source, rate_hz, self.images.topic_name
        )

    def finish(self) -> None:
        self.timer.cancel()

    def _open(self) -> Source:
        name = self.playing.source
        if name == "demo":
            demo = load_demo()
            return Source(iter([LazyImage(name, lambda: CameraImage(demo.rgb, demo.camera))]), 1)
        if (number := name.removeprefix("/dev/video")).isdecimal():
            return open_webcam(int(number))
        path = Path(name).expanduser()
        self.left_out = left_out_of(path)
        return open_source(path, self.playing.topic)

    def _entries(self, source: Source) -> Iterator[LazyImage]:
        if source.length == 1 and self.playing.loop:
            name, load = next(source.entries)
            still = LazyImage(name, cache(load))
            while True:
                yield still
        yield from source.entries
        while self.playing.loop:
            yield from self._open().entries

    def _play(self) -> None:
        if not (entry := next(self.entries, None)):
            log.info("%s has ended", self.playing.source)
            self.timer.cancel()
            return
        try:
            self._publish(entry.load())
        except AcanetError as error:
            self.throttled_log.say(logging.ERROR, f"skipped {entry.name}: {error}")

    def _publish(self, image: CameraImage) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.playing.frame_id)
        info = own_camera_info(header, image)
        # An empty CameraInfo means uncalibrated. Without it, the last image's would be used.
        if info or self.has_sent_info:
            self.infos.publish(info or CameraInfo(header=header))
            self.has_sent_info = True
        if image.why_uncalibrated:
            self.throttled_log.say(logging.WARNING, image.why_uncalibrated)
        self.images.publish(image_message(header, image.rgb, "rgb8"))
