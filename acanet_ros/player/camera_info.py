"""An input's own calibration as CameraInfo.

The player passes on even a wrong one, because the depth node may have been given a better one,
and otherwise is the node that reports what is wrong.
"""

from contextlib import suppress
from dataclasses import replace

from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from acanet_core.errors import UncalibratedError
from acanet_core.geometry.camera import Camera
from acanet_core.io.camera_image import CameraImage
from acanet_core.topics import is_rectified
from acanet_ros.common.messages import calibration_message, camera_info_message


def own_camera_info(header: Header, image: CameraImage) -> CameraInfo | None:
    if (own := image.calibration) is None:
        return None
    if isinstance(own, Camera):
        return camera_info_message(header, own)
    if is_rectified(image.topic):  # The player's own topic does not say so.
        with suppress(UncalibratedError):
            fx, fy, cx, cy = own.intrinsics(rectified=True)
            own = replace(own, k=(fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0), d=(0.0,) * len(own.d))
    return calibration_message(header, own)
