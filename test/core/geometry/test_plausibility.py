from dataclasses import replace

import pytest

from acanet_core import Camera
from acanet_core.errors import UncalibratedError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.sampling import pinhole_of

FISHEYE = Camera(848, 800, 286, 286, 421, 395, (-0.007, 0.04, -0.04, 0.007), "equidistant")
IMPLAUSIBLE = {
    "focal 1": (Camera(640, 480, 1, 1, 320, 240), "placeholder"),
    "a webcam's mm": (Camera(640, 480, 3.04, 3.04, 320, 240), "not in pixels"),
    "a photo lens's mm": (Camera(640, 480, 50, 50, 320, 240), "not in pixels"),
    "normalised": (Camera(640, 480, 0.8, 1.07, 0.5, 0.5), "not in pixels"),
    "nanometres": (Camera(640, 480, 3.6e6, 3.6e6, 320, 240), "not in pixels"),
    "half the sides": (Camera(640, 480, 320, 240, 320, 240), "ratio"),
    "the sides": (Camera(1280, 720, 1280, 720, 640, 360), "ratio"),
    "a lost digit": (Camera(640, 480, 525, 52.5, 320, 240), "unlike"),
    "no centre": (Camera(640, 480, 800, 800, 0, 0), "unset"),
    "K of half the size": (Camera(640, 480, 262, 262, 160, 120), "321x241, not 640x480"),
    "a narrow lens's": (Camera(248, 167, 166, 166, 52, 42), "another size"),
    "K of VGA in HD": (Camera(1280, 720, 525, 525, 320, 240), "another size"),
    "K of VGA in SVGA": (Camera(800, 600, 525, 525, 320, 240), "another size"),
    "K of twice the size": (Camera(640, 480, 1050, 1050, 640, 480), "another size"),
    "K of HD in VGA": (Camera(640, 480, 900, 900, 640, 360), "another size"),
}
PLAUSIBLE = {
    "simulator": Camera(640, 480, 320, 320, 320, 240),
    "square simulator": Camera(512, 512, 256, 256, 256, 256),
    "tiny simulator": Camera(64, 48, 32, 32, 32, 24),
    "the widest hfov": Camera.from_hfov(640, 480, 170),
    "telephoto": Camera.from_hfov(1920, 1080, 2),
    "fisheye": FISHEYE,
    "rectified fisheye": pinhole_of(FISHEYE),
    "squashed": Camera(640, 480, 525, 525, 320, 240).resized(224, 224),
    "binned one way": Camera(320, 480, 262, 525, 160, 240),
    "lower half": Camera(640, 240, 525, 525, 320, 0),
    "unstated corner crop": Camera(420, 320, 525, 525, 100, 80),
    "stated corner crop": Camera.from_hfov(640, 480, 120).cropped(0, 0, 320, 240),
}


def stated(camera, **fields):
    k = tuple(camera.matrix.ravel())
    plain = Calibration(camera.width, camera.height, k, camera.distortion, (0,) * 12)
    return replace(plain, distortion_model=camera.distortion_model, **fields)


@pytest.mark.parametrize("kind", IMPLAUSIBLE)
def test_implausible_intrinsics_are_no_calibration(kind):
    camera, cause = IMPLAUSIBLE[kind]
    with pytest.raises(UncalibratedError, match=cause):
        camera.for_image(camera.width, camera.height)
    whole = (0, 0, camera.width, camera.height)
    for fields in {}, {"binning": (2, 2)}, {"roi": whole}, {"roi": (8, 8, 100, 100)}:
        with pytest.raises(UncalibratedError, match=cause):
            Camera.from_calibration(stated(camera, **fields))


@pytest.mark.parametrize("kind", PLAUSIBLE)
def test_real_cameras_pass(kind):
    camera = PLAUSIBLE[kind]
    assert camera.for_image(camera.width, camera.height) == camera
    assert camera.for_image(2 * camera.width, 2 * camera.height).checked().fx == 2 * camera.fx


@pytest.mark.parametrize("corner", [(0, 0), (320, 0), (0, 240), (320, 240), (160, 120)])
def test_any_region_of_a_plausible_sensor_passes(corner):
    given = stated(Camera(640, 480, 200, 200, 320, 240), roi=(*corner, 320, 240), binning=(2, 1))
    assert Camera.from_calibration(given).for_image(160, 240).cy == 240 - corner[1]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"k": (525, 0, 0, 0, 525, 0, 320, 240, 1)}, "transposed"),
        ({"k": (525, 60, 320, 0, 525, 240, 0, 0, 1)}, "skew"),
        ({"d": (float("nan"),) * 5}, "not a number"),
        ({"p": (525, 0, 320, -525 * 120, 0, 525, 240, 0, 0, 0, 1, 0)}, "baseline of 120 m"),
    ],
)
def test_a_malformed_matrix_is_no_calibration(fields, cause):
    with pytest.raises(UncalibratedError, match=cause):
        Camera.from_calibration(stated(Camera.centred(640, 480, 525), **fields))
