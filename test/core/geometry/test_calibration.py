from dataclasses import replace

import pytest

from acanet_core import AcanetError, Camera
from acanet_core.errors import UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.settings import IntrinsicsOptions
from samples.recordings import calibration_text

CAMERA = Camera(640, 480, 500.0, 510.0, 319.5, 239.5, (-0.1, 1e-05, 0.0, 0.0, 0.0))
K, P = (500, 0, 319.5, 0, 510, 239.5, 0, 0, 1), (450, 0, 321, 0, 0, 460, 241, 0, 0, 0, 1, 0)
CALIBRATION = Calibration(640, 480, K, CAMERA.distortion, P)
TEXT = calibration_text(CAMERA)


def choose(calibration, size=(640, 480), topic="/image_raw", **lens):
    return CameraChoice(IntrinsicsOptions(**lens)).camera(*size, calibration, topic)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("500.0", "500").replace("1.0e-05", "1e-05").encode(),
    ],
    ids=["clean", "CRLF and mark", "UTF-16", "integers and exponents"],
)
def test_a_file_as_people_save_it(tmp_path, content):
    (path := tmp_path / "my camera.yaml").write_bytes(content)
    assert Camera.from_yaml(path) == Camera.from_yaml(f"file://{path}") == CAMERA


def test_real_drivers_files(data):
    folder = data / "calibrations"
    camera = Camera.from_yaml(folder / "raspicam_node_camerav2_410x308.yaml")
    assert (camera.width, camera.height, round(camera.fx)) == (410, 308, 322)
    assert Camera.from_yaml(folder / "raspicam_node_camerav1_1280x720.yaml").distortion
    with pytest.raises(UncalibratedError, match="usb_cam's stock sample"):
        Camera.from_yaml(folder / "usb_cam_camera_info.yaml")


@pytest.mark.parametrize("k", [(0.0,) * 9, (float("nan"),) * 9])
def test_an_empty_matrix_is_no_calibration(k):
    with pytest.raises(UncalibratedError):
        choose(replace(CALIBRATION, k=k))


def test_k_serves_where_p_is_zero():
    assert choose(replace(CALIBRATION, p=(0,) * 12), rectified=True).fx == 500


@pytest.mark.parametrize("how", [{"topic": "/cam/image_rect_color"}, {"rectified": True}])
def test_a_rectified_image_takes_p_and_no_distortion(how):
    assert choose(CALIBRATION, **how) == Camera(640, 480, 450, 460, 321, 241)


@pytest.mark.parametrize(
    ("change", "size", "expected"),
    [
        ({}, (320, 240), (250, 159.5, 119.5)),
        ({"binning": (2, 2)}, (320, 240), (250, 159.5, 119.5)),
        ({"roi": (100, 60, 400, 200)}, (400, 200), (500, 219.5, 179.5)),
        ({"roi": (100, 60, 400, 200), "binning": (2, 2)}, (200, 100), (250, 109.5, 89.5)),
    ],
)
def test_intrinsics_follow_the_image(change, size, expected):
    camera = choose(replace(CALIBRATION, **change), size)
    assert (camera.fx, camera.cx, camera.cy) == expected


def test_another_aspect_gives_both_sizes():
    with pytest.raises(AcanetError, match=r"1280x720.*640x480"):
        choose(CALIBRATION, (1280, 720))


def test_the_users_word_beats_the_cameras():
    assert choose(CALIBRATION, hfov=90.0).fx == pytest.approx(320)


def test_hfov_spans_a_live_portrait_cameras_width():
    assert choose(None, (480, 640), hfov=90.0).fx == pytest.approx(240)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Brown Conrady", "plumb_bob"),
        ("radtan", "plumb_bob"),
        ("fisheye", "equidistant"),
        ("kannala_brandt", "equidistant"),
    ],
)
def test_a_model_goes_by_other_names(name, model):
    given = replace(CALIBRATION, distortion_model=name)
    assert choose(given) == replace(CAMERA, distortion_model=model)


@pytest.mark.parametrize("topic", ["/right/image_raw", "/right/image_rect"])
def test_a_right_camera_stands_a_baseline_from_the_left_frame(topic):
    right = replace(CALIBRATION, p=(*P[:3], -450 * 0.12, *P[4:]))
    camera = choose(right, (320, 240), topic)
    assert camera.frame_from_camera @ [0, 0, 2, 1] == pytest.approx([0.12, 0, 2, 1])
    assert camera.projection @ [0.12, 0, 1, 1] == pytest.approx([camera.cx, camera.cy, 1])
