"""The settings that only nodes have. Launch files import this, so it needs no third party."""

from dataclasses import dataclass

from acanet_core.settings import Engine, Filtering, Fusion, IntrinsicsOptions, Output
from acanet_core.settings.rules import Settings, setting


@dataclass(frozen=True)
class Connections(Settings):
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")
    input_reliability: str = setting(
        "auto",
        "The image subscription's reliability; auto follows the camera's",
        choices=("auto", "reliable", "best_effort"),
    )
    anchor_source: str = setting(
        "none",
        "Measured points: a LaserScan on scan, or a PointCloud2 on anchors",
        choices=("none", "scan", "cloud"),
    )
    view_frame: str = setting(
        "", "If set, a TF child of the camera's frame with z up, for RViz's fixed frame"
    )


@dataclass(frozen=True)
class Streaming(Settings):
    frame_id: str = setting("", "The outputs' frame, which has optical axes; empty is the image's")
    max_rate: float = setting(0.0, "The most frames a second; 0 is no cap", limits=(0, 1000))
    steady: bool = setting(True, "Cancel the scale's flicker from frame to frame")
    organized: bool = setting(False, "The cloud keeps the image's grid, with NaN for its holes")
    anchor_max_age: float = setting(
        0.2, "Seconds between anchors and an image past which they are stale", limits=(0, 3600)
    )
    odom_frame: str = setting(
        "odom", "Where TF has this frame, anchors follow the robot's motion since their stamp"
    )


@dataclass(frozen=True)
class Playing(Settings):
    source: str = setting("demo", "A picture, folder, video, bag, webcam number, or demo")
    topic: str = setting("", "The image topic, if a bag has several")
    rate: float = setting(0.0, "Frames a second; 0 is the source's own, or 30", limits=(0, 1000))
    loop: bool = setting(True, "Start again at the end")
    frame_id: str = setting("camera_optical_frame", "The pictures' frame")


@dataclass(frozen=True)
class Mapping(Settings):
    map_frame: str = setting("odom", "The fixed TF frame that the map is built in")
    mesh_path: str = setting(
        "~/acanet_map.ply", "Where the mesh is saved; a number is added if the file exists"
    )
    publish_period: float = setting(2.0, "Seconds between updates of ~/map", limits=(0.1, 3600))


DEPTH_FIXED = (Engine, Connections)
DEPTH_LIVE = (IntrinsicsOptions, Filtering, Output, Streaming)
MAP_FIXED = (Mapping, Fusion)
MAP_INPUTS = ("depth/image", "color/image", "depth/camera_info")

DEPTH_PARAMETER_ARGUMENTS = {
    name: rule
    for group in (*DEPTH_FIXED, *DEPTH_LIVE)
    for name, rule in group.rules()
    if name
    in ("calibration", "hfov", "rectified", "frame_id", "model", "quality", "device", "autostart")
}
# Launch arguments, each with its default and its help.
DEPTH_ARGUMENTS = {
    "image": ("/camera/image_raw", "The camera's Image or CompressedImage topic"),
    "camera_info": ("", "Its CameraInfo topic; empty is the image's sibling"),
    "source": ("", "Also play a picture, folder, video, bag, webcam number, or demo"),
    "topic": ("", "The image topic to play, if that bag has several"),
    "scan": ("", "A LaserScan topic that anchors the depth"),
    "anchors": ("", "A PointCloud2 topic that anchors the depth"),
    "namespace": ("", "The nodes' namespace"),
    "params_file": ("", "A parameter file, such as a copy of config/depth.yaml"),
    "use_sim_time": ("", "true takes the time from /clock"),
    "rviz": ("false", "Open RViz, which needs the rviz2 package"),
    **{name: ("", rule.help) for name, rule in DEPTH_PARAMETER_ARGUMENTS.items()},
}
MAP_ARGUMENTS = {name: rule.help for name, rule in Mapping.rules() if name != "publish_period"}
