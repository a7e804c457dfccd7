"""Calibration files, TUM folders and bags, written as their real makers write them."""

import cv2
import numpy as np
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from pictures import raw_image


def calibration_text(camera):
    def matrix(values):
        values = np.atleast_2d(values)
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    return yaml.safe_dump(
        {
            "image_width": camera.width,
            "image_height": camera.height,
            "camera_matrix": matrix(camera.matrix),
            "distortion_model": camera.distortion_model,
            "distortion_coefficients": matrix(camera.distortion or [0.0] * 5),
            "projection_matrix": matrix(camera.matrix @ np.eye(3, 4)),
        },
        default_flow_style=None,
    )


def write_tum(folder, frame, count=4):
    """The camera stands at x = 1 m, looking along the world's z."""
    folder.mkdir()
    cv2.imwrite(str(folder / "rgb.png"), frame.rgb[..., ::-1])
    cv2.imwrite(str(folder / "depth.png"), (frame.depth_m * 5000).round().astype(np.uint16))
    (folder / "camera.yaml").write_text(calibration_text(frame.camera))
    rows = {"rgb": "rgb.png", "depth": "depth.png", "groundtruth": "1 0 0 0 0 0 1"}
    for name, row in rows.items():
        lines = [f"{10 + index / 10} {row}\n" for index in range(count)]
        (folder / f"{name}.txt").write_text("".join(["# timestamp and the rest\n", *lines]))
    return folder


class Bag:
    def __init__(self, path):
        self.ros1 = path.suffix == ".bag"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
        self.writer = rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(path, version=8)
        self.connections = {}

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def make(self, name, *values, **fields):
        return self.store.types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, stamp_s, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(round(stamp_s * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def write(self, topic, stamp_s, message):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialise = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        self.writer.write(self.connections[topic], round(stamp_s * 1e9), serialise(message, kind))

    def picture(self, stamp_s, rgb, camera, frame="optical"):
        header, fields = self.header(stamp_s, frame), vars(raw_image(rgb, "bgr8"))
        fields["data"] = np.frombuffer(fields["data"], np.uint8)
        self.write("/cam/image_raw", stamp_s, self.make("sensor_msgs/Image", header, **fields))
        matrices = np.zeros(5), camera.matrix.ravel(), np.zeros(9), np.zeros(12)
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        values = header, camera.height, camera.width, "plumb_bob", *matrices, 0, 0, region
        self.write("/cam/camera_info", stamp_s, self.make("sensor_msgs/CameraInfo", *values))

    def depth(self, stamp_s, depth_m, encoding="16UC1", frame="optical"):
        values = np.float32(depth_m) if encoding == "32FC1" else np.uint16(np.rint(depth_m * 1000))
        header, data = self.header(stamp_s, frame), values.view(np.uint8)
        if encoding == "compressedDepth":
            payload = np.append(np.zeros(12, np.uint8), cv2.imencode(".png", values)[1])
            fields = "sensor_msgs/CompressedImage", header, "16UC1; compressedDepth png", payload
        else:
            layout = *values.shape, encoding, 0, data.shape[1]
            fields = "sensor_msgs/Image", header, *layout, data.ravel()
        self.write("/cam/depth", stamp_s, self.make(*fields))

    def transform(self, topic, stamp_s, parent, child, xyz=(0, 0, 0), xyzw=(0, 0, 0, 1)):
        parts = (
            self.make("geometry_msgs/Vector3", *xyz),
            self.make("geometry_msgs/Quaternion", *xyzw),
        )
        values = self.header(stamp_s, parent), child, self.make("geometry_msgs/Transform", *parts)
        stamped = self.make("geometry_msgs/TransformStamped", *values)
        self.write(topic, stamp_s, self.make("tf2_msgs/TFMessage", [stamped]))

    def scan(self, stamp_s, frame, fields):
        self.write(
            "/scan",
            stamp_s,
            self.make("sensor_msgs/LaserScan", self.header(stamp_s, frame), **fields),
        )


OPTICAL_IN_BODY = (-0.5, 0.5, -0.5, 0.5)


def scan_fields(depth_m, camera):
    """What a lidar at the lens, with x forward and z up, would measure of this depth."""
    angles = np.linspace(-0.3, 0.3, 100)
    columns = np.rint(camera.cx - camera.fx * np.tan(angles)).astype(int)
    ranges = depth_m[round(camera.cy), columns] / np.cos(angles)
    return {
        "angle_min": -0.3,
        "angle_max": 0.3,
        "angle_increment": 0.6 / 99,
        "time_increment": 0.0,
        "scan_time": 0.1,
        "range_min": 0.1,
        "range_max": 30.0,
        "ranges": ranges.astype(np.float32),
        "intensities": np.zeros(0, np.float32),
    }
