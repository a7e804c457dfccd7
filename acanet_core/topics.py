"""ROS's conventions for the names of a camera's topics."""

from pathlib import PurePosixPath

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


def camera_info_topic(image_topic: str) -> str:
    """The CameraInfo topic that drivers publish beside an image topic."""
    return str(PurePosixPath(image_topic.removesuffix("/compressed")).parent / "camera_info")


def is_rectified(image_topic: str) -> bool:
    return "image_rect" in image_topic
