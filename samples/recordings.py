"""Calibration files, TUM folders and bags, written as their real makers write them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from acanet_core.datasets.frames import Frame
from acanet_core.geometry.camera import Camera
from acanet_core.outputs.intrinsics import calibration_text


def write_tum(folder: Path, frames: Iterable[Frame], suffix: str = ".png") -> Path:
    """The camera stands at x = 1 m, looking along the world's z."""
    for name in "rgb", "depth":
        (folder / name).mkdir(parents=True)
    lines = {name: ["# timestamp and the rest\n"] for name in ("rgb", "depth", "groundtruth")}
    for index, frame in enumerate(frames):
        rgb, depth = f"rgb/{index}{suffix}", f"depth/{index}.png"
        cv2.imwrite(str(folder / rgb), frame.rgb[..., ::-1])
        cv2.imwrite(str(folder / depth), (frame.depth_m * 5000).round().astype(np.uint16))
        for listed, row in zip(lines.values(), (rgb, depth, "1 0 0 0 0 0 1"), strict=True):
            listed.append(f"{10 + index / 10} {row}\n")
    (folder / "camera.yaml").write_text(calibration_text(frame.camera))
    for name, listed in lines.items():
        (folder / f"{name}.txt").write_text("".join(listed))
    return folder


class Bag(ExitStack):
    """ROS 1 if the path ends in .bag, and otherwise ROS 2."""

    def __init__(
        self, path: Path, storage: str = "sqlite3", tf_type: str = "tf2_msgs/TFMessage"
    ) -> None:
        super().__init__()
        self.ros1 = path.suffix == ".bag"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        self.tf_type = tf_type
        self.recorded_s: float | None = None  # When messages are recorded, if not at their stamps
        if (kind := tf_type.replace("/", "/msg/")) not in self.store.types:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(definition, kind))
        plugin = rosbag2.StoragePlugin[storage.upper()]
        self.writer: Any = (
            rosbag1.Writer(path)
            if self.ros1
            else rosbag2.Writer(path, version=8, storage_plugin=plugin)
        )
        self.enter_context(self.writer)
        self.connections: dict[str, Any] = {}

    def make(self, name: str, *values: Any, **fields: Any) -> Any:
        return self.store.types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, stamp_s: float, frame: str) -> Any:
        stamp = self.make("builtin_interfaces/Time", *divmod(round(stamp_s * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def write(self, topic: str, stamp_s: float, message: Any, trailer: bytes = b"") -> None:
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialise = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        recorded_ns = round((self.recorded_s or stamp_s) * 1e9)
        data = bytes(serialise(message, kind)) + trailer
        self.writer.write(self.connections[topic], recorded_ns, data)

    def image(self, header: Any, values: NDArray[Any], encoding: str) -> Any:
        rows = np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8)
        layout = *values.shape[:2], encoding, 0, rows.shape[1]
        return self.make("sensor_msgs/Image", header, *layout, rows.ravel())

    def picture(
        self,
        stamp_s: float,
        rgb: NDArray[np.uint8],
        camera: Camera,
        frame: str = "optical",
        compressed: bool = False,
    ) -> None:
        header, bgr = self.header(stamp_s, frame), rgb[..., ::-1]
        if compressed:
            jpeg = "sensor_msgs/CompressedImage", header, "jpeg", cv2.imencode(".jpg", bgr)[1]
            self.write("/cam/image_raw/compressed", stamp_s, self.make(*jpeg))
        else:
            self.write("/cam/image_raw", stamp_s, self.image(header, bgr, "bgr8"))
        self.camera_info("/cam/camera_info", stamp_s, camera, frame)

    def camera_info(
        self, topic: str, stamp_s: float, camera: Camera, frame: str = "optical"
    ) -> None:
        header = self.header(stamp_s, frame)
        distortion = np.array(camera.distortion or np.zeros(5), np.float64)
        matrices = distortion, camera.matrix.ravel(), np.zeros(9), np.zeros(12)
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        values = header, camera.height, camera.width, "plumb_bob", *matrices, 0, 0, region
        self.write(topic, stamp_s, self.make("sensor_msgs/CameraInfo", *values))

    def depth(
        self, stamp_s: float, depth_m: NDArray[Any], encoding: str = "16UC1", frame: str = "optical"
    ) -> None:
        header, millimetres = self.header(stamp_s, frame), encoding != "32FC1"
        values = np.rint(depth_m * 1000).astype("u2") if millimetres else depth_m.astype("f4")
        if encoding == "compressedDepth":
            payload = np.append(np.zeros(12, np.uint8), cv2.imencode(".png", values)[1])
            png = "sensor_msgs/CompressedImage", header, "16UC1; compressedDepth png", payload
            self.write("/cam/depth", stamp_s, self.make(*png))
        else:
            self.write("/cam/depth", stamp_s, self.image(header, values, encoding))

    def transform(
        self,
        topic: str,
        stamp_s: float,
        parent: str,
        child: str,
        xyz: Sequence[float] = (0, 0, 0),
        xyzw: Sequence[float] = (0, 0, 0, 1),
    ) -> None:
        parts = (
            self.make("geometry_msgs/Vector3", *xyz),
            self.make("geometry_msgs/Quaternion", *xyzw),
        )
        values = self.header(stamp_s, parent), child, self.make("geometry_msgs/Transform", *parts)
        stamped = self.make("geometry_msgs/TransformStamped", *values)
        self.write(topic, stamp_s, self.make(self.tf_type, [stamped]))

    def scan(self, stamp_s: float, frame: str, fields: Mapping[str, Any]) -> None:
        message = self.make("sensor_msgs/LaserScan", self.header(stamp_s, frame), **fields)
        self.write("/scan", stamp_s, message)
