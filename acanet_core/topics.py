"""ROS's conventions for the names of a camera's topics and frames."""

import re
from pathlib import PurePosixPath

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
TRANSPORTS = ("", "/zstd", "/compressedDepth", "/compressed")  # The lossless ones first

# A link, the parent of an RGB-D driver's optical frame, or Gazebo's MODEL/LINK/SENSOR
_BODY_FRAME = re.compile(r"_(link|footprint|(rgb|color|depth)_frame)$|[_/:](link|footprint)(/|::)")


def camera_info_topic(image_topic: str) -> str:
    """The CameraInfo topic that drivers publish beside an image topic."""
    if is_realsense_sdk(image_topic):
        return image_topic.replace("/image/data", "/info/camera_info")
    return str(PurePosixPath(base_topic(image_topic)).parent / "camera_info")


def base_topic(image_topic: str) -> str:
    """Without image_transport's ending."""
    base, slash, last = image_topic.rpartition("/")
    return base if slash + last in TRANSPORTS else image_topic


def is_realsense_sdk(image_topic: str) -> bool:
    """Whether this is a stream as RealSense's own viewer and SDK record it."""
    return bool(re.search(r"sensor_\d+/\w+/image/data$", image_topic))


def is_rectified(image_topic: str) -> bool:
    return "image_rect" in image_topic


def is_body_frame(frame_id: str) -> bool:
    """Whether the name suggests x forward and z up (REP 103), where an image needs optical axes."""
    return bool(_BODY_FRAME.search(frame_id)) and "optical" not in frame_id.lower()
