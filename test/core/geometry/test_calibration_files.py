from dataclasses import replace

import cv2
import numpy as np
import pytest

from acanet_core import AcanetError, Camera
from acanet_core.errors import UncalibratedError
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.limits import MAX_CALIBRATION_BYTES
from acanet_core.settings import IntrinsicsOptions

PINHOLE = Camera(640, 480, 500, 510, 322.5, 236.5)
BENT = replace(PINHOLE, distortion=(-0.28, 0.07, 0.001, 2e-05, 0))
BENT_4 = replace(BENT, distortion=BENT.distortion[:4])
FISHEYE = replace(BENT_4, distortion_model="equidistant")

SIZE = "image_width: 640\nimage_height: 480\n"
K = "camera_matrix: {rows: 3, cols: 3, data: [500, 0, 322.5, 0, 510, 236.5, 0, 0, 1]}\n"
D4 = "[-0.28, 0.07, 0.001, 2e-05]"
D5 = "[-0.28, 0.07, 0.001, 2e-05, 0]"
ROS_FISHEYE = f"{SIZE}{K}distortion_coefficients: {{rows: 1, cols: 4, data: {D4}}}\n"
INI = """# oST version 5.0 parameters

[image]

width
640

height
480

[narrow_stereo]

camera matrix
500.000000 0.000000 322.500000
0.000000 510.000000 236.500000
0.000000 0.000000 1.000000

distortion
-0.280000 0.070000 0.001000 0.000020 0.000000

rectification
1 0 0
0 1 0
0 0 1

projection
450 0 321 0
0 460 241 0
0 0 1 0
"""
KALIBR = f"""cam0:
  cam_overlaps: [1]
  camera_model: pinhole
  distortion_coeffs: {D4}
  distortion_model: radtan
  intrinsics: [500, 510, 322.5, 236.5]
  resolution: [640, 480]
  rostopic: /cam0/image_raw
"""
EUROC = f"""%YAML:1.0
sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 510, 322.5, 236.5] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: {D4}
"""
ORB_SLAM = """%YAML:1.0
File.version: "1.0"
Camera.type: "PinHole"
Camera1.fx: 500
Camera1.fy: 510
Camera1.cx: 322.5
Camera1.cy: 236.5
Camera1.k1: -0.28
Camera1.k2: 0.07
Camera1.p1: 0.001
Camera1.p2: 2e-05
Camera.width: 640
Camera.height: 480
Viewer.PointSize:2
"""
ECHOED = f"""header:
  frame_id: optical
height: 480
width: 640
distortion_model: plumb_bob
d: {D5}
k: [500, 0, 322.5, 0, 510, 236.5, 0, 0, 1]
roi: {{x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}}
---
"""
READ = {
    "ROS INI": (INI, BENT),
    "Kalibr": (KALIBR, BENT_4),
    "Kalibr fisheye": (KALIBR.replace("radtan", "equidistant"), FISHEYE),
    "Kalibr stereo": (KALIBR + KALIBR.replace("cam0", "cam1").replace("500", "502"), BENT_4),
    "EuRoC": (EUROC, BENT_4),
    "ORB-SLAM3": (ORB_SLAM, BENT),
    "ORB-SLAM2": (ORB_SLAM.replace("Camera1", "Camera"), BENT),
    "ORB-SLAM3 fisheye": (
        ORB_SLAM.replace("PinHole", "KannalaBrandt8").replace("p1", "k3").replace("p2", "k4"),
        FISHEYE,
    ),
    "ros2 topic echo": (ECHOED, BENT),
    "dist_coeffs": (f"{SIZE}{K}dist_coeffs: [{D5}]", BENT),
    "a product's name": (f"{ECHOED[:-4]}camera_model: C920", BENT),
    "camera_model": (ROS_FISHEYE + "camera_model: fisheye", FISHEYE),
    "distortion_model": (ROS_FISHEYE + "distortion_model: Kannala-Brandt", FISHEYE),
    "OpenCV's fisheye flag": (ROS_FISHEYE + "fisheye_model: 1", FISHEYE),
    "roi": (
        SIZE + K + "roi: {x_offset: 300, y_offset: 200, width: 320, height: 240}",
        Camera(320, 240, 500, 510, 22.5, 36.5),
    ),
    "binning": (SIZE + K + "binning_x: 2\nbinning_y: 1", Camera(320, 480, 250, 510, 161, 236.5)),
}
REFUSED = {
    "decimal commas": (f"{SIZE}{K}D: {D5.replace('.', ',')}", "decimal commas"),
    "one decimal comma": (f"{SIZE}{K}D: {D5.replace('0.07', '0,07')}", "decimal commas"),
    "commas in K": (SIZE + K.replace(".", ","), "camera_matrix has 11 values"),
    "commas in INI": (INI.replace("-0.28", "-0,28"), "distortion must hold .*-0,28"),
    "another name for D": (f"{SIZE}{K}lens_distortion: {D5}", "lens_distortion is not read"),
    "4 terms of no model": (ROS_FISHEYE, "fisheye's or a pinhole's"),
    "two models": (ROS_FISHEYE + "camera_model: fisheye\ndistortion_model: plumb_bob", "but its"),
    "omni": (KALIBR.replace("pinhole", "omni").replace("[500", "[1.7, 500"), "'omni'"),
    "double sphere": (KALIBR.replace("pinhole", "ds"), "'ds'"),
    "fov": (KALIBR.replace("radtan", "fov"), "'fov' is not one of"),
    "no fy": (ORB_SLAM.replace("Camera1.fy", "#"), "nor fy"),
    "no height": (K + "image_width: 640", "image_height"),
    "only a width": ("image_width: 3", "image_height"),
    "no size": (K, "no image size"),
    "roi as a list": (SIZE + K + "roi: [0, 0, 320, 240]", "roi needs"),
    "negative binning": (SIZE + K + "binning_x: -2", "binning_x must be a whole number"),
    "empty": ("", "not a ROS calibration"),
    "broken YAML": ("a: [", "not a ROS calibration"),
    "broken XML": ("<opencv_storage>", "not a ROS calibration"),
    "deep": ("[" * 2000, "not a ROS calibration"),
    "large": (" " * (MAX_CALIBRATION_BYTES + 1), "too large"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "my camera #1.yaml").write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("kind", READ)
def test_each_tools_file_gives_its_camera(saved, kind):
    text, expected = READ[kind]
    assert Camera.from_yaml(saved(text)) == expected
    assert Camera.from_yaml(saved(text.replace("\n", "\r\n"), "utf-8-sig")) == expected
    assert Camera.from_yaml(saved(text, "utf-16")) == expected
    assert Camera.from_yaml(saved(text.replace("\n", "\r").replace(": ", ":\xa0"))) == expected


@pytest.mark.parametrize("kind", REFUSED)
def test_what_cannot_be_honoured_is_named(saved, kind):
    text, cause = REFUSED[kind]
    with pytest.raises(AcanetError, match=cause):
        Camera.from_yaml(saved(text))


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize(
    "camera",
    [BENT, replace(BENT, distortion=(0.5, 2.0, *[0.01] * 12), distortion_model="rational")],
    ids=["5 terms", "14 terms"],
)
def test_what_opencv_writes(tmp_path, suffix, camera):
    storage = cv2.FileStorage(path := str(tmp_path / f"out.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Mon 4 Jan 10:00:00")
    storage.writeComment("flags: +fix_aspect_ratio")
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("cameraMatrix", camera.matrix)
    storage.write("distCoeffs", np.array([camera.distortion]).T)
    storage.release()
    assert Camera.from_yaml(path) == camera


def test_unlike_cameras_must_be_picked_by_name(saved):
    path = saved(KALIBR + KALIBR.replace("cam0", "cam1").replace("500, 510", "300, 306"))
    with pytest.raises(AcanetError, match=r"cam0, cam1 differ.*yaml#cam0"):
        Camera.from_yaml(path)
    with pytest.raises(AcanetError, match="no camera cam2"):
        Camera.from_yaml(f"{path}#cam2")
    assert [Camera.from_yaml(f"{path}#cam{index}").fx for index in (0, 1)] == [500, 300]


def test_a_file_with_no_size_is_for_the_image_that_it_fits(saved):
    choice = CameraChoice(IntrinsicsOptions(calibration=str(saved(K))))
    assert choice.camera(640, 480, None) == PINHOLE
    assert choice.camera(480, 640, None, turns=1) == PINHOLE.turned(1)
    with pytest.raises(UncalibratedError, match="another size"):
        choice.camera(1280, 960, None)


def test_inis_projection_serves_a_rectified_image(saved):
    choice = CameraChoice(IntrinsicsOptions(calibration=str(saved(INI)), rectified=True))
    assert choice.camera(640, 480, None) == Camera(640, 480, 450, 460, 321, 241)
