from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acanet_core import AcanetError, Camera
from acanet_core.geometry.plan import Plan
from acanet_core.geometry.sampling import inside, pinhole_of, sampling_map, source_pixels
from acanet_core.geometry.view import ViewConvention


@st.composite
def cameras(draw):
    width, height = draw(st.integers(60, 400)), draw(st.integers(60, 400))
    fx = max(width, height) * draw(st.floats(0.6, 2))
    shares = [draw(st.floats(0.9, 1.1)) for _ in range(3)]
    return Camera(width, height, fx, fx * shares[0], width / 2 * shares[1], height / 2 * shares[2])


@st.composite
def lenses(draw):
    model, count = draw(
        st.sampled_from([("plumb_bob", 5), ("rational_polynomial", 8), ("equidistant", 4)])
    )
    coefficients = [
        draw(st.floats(-0.2, 0.2)),
        *(draw(st.floats(-0.01, 0.01)) for _ in range(count - 1)),
    ]
    return replace(draw(cameras()), distortion=tuple(coefficients), distortion_model=model)


def project(camera, xyz):
    """The lens models as their definitions state them."""
    x, y = xyz[..., 0] / xyz[..., 2], xyz[..., 1] / xyz[..., 2]
    r2, k = x * x + y * y + 1e-20, [*camera.distortion, *[0] * 8]
    if camera.distortion_model == "equidistant":
        angle = np.arctan(np.sqrt(r2))
        gain = angle * np.polyval([*k[3::-1], 1], angle**2) / np.sqrt(r2)
        x, y = x * gain, y * gain
    else:
        gain = np.polyval([k[4], k[1], k[0], 1], r2) / np.polyval([k[7], k[6], k[5], 1], r2)
        x, y = (
            x * gain + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x),
            y * gain + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y),
        )
    return np.stack([x * camera.fx + camera.cx, y * camera.fy + camera.cy], -1)


def rays(camera):
    return np.dstack(np.broadcast_arrays(*camera.slopes(), 1.0))


@given(cameras(), st.floats(0.2, 10))
def test_back_projection_undoes_projection(camera, depth_m):
    pixels = np.dstack(np.meshgrid(range(camera.width), range(camera.height)))
    np.testing.assert_allclose(project(camera, rays(camera) * depth_m), pixels, atol=1e-3)


@given(cameras(), st.integers(2, 4))
def test_a_resized_pixel_looks_along_the_mean_of_its_parts(camera, factor):
    fine = rays(camera.resized(camera.width * factor, camera.height * factor))
    means = fine.reshape(camera.height, factor, camera.width, factor, 3).mean((1, 3))
    np.testing.assert_allclose(means, rays(camera), atol=1e-5)


@given(lenses())
def test_rectification_reads_where_the_lens_puts_each_ray(camera):
    pinhole = pinhole_of(camera)
    xy = source_pixels(camera, pinhole)
    np.testing.assert_allclose(xy, project(camera, rays(pinhole)), atol=0.01)
    assert inside(camera, xy[3:-3, 3:-3]).all()


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", (-0.3, 0.1, 0.002, 0.001, 0)),
        ("rational_polynomial", (0.5, 0.1, 0, 0, 0, 0.8, 0.2, 0)),
        ("equidistant", (0, 0, 0, 0)),
    ],
)
def test_a_bent_edge_comes_out_straight(model, coefficients):
    camera = Camera(640, 480, 380, 380, 320, 240, coefficients, model)
    edge = np.stack(np.broadcast_arrays(np.linspace(-1.1, 1.1, 200), 0.5, 1), 1)
    picture, bent = np.zeros((480, 640), np.uint8), project(camera, edge)
    cv2.polylines(picture, [(bent * 16).round().astype(np.int32)], False, 255, 1, cv2.LINE_AA, 4)
    pinhole = pinhole_of(camera)
    rows = sampling_map(camera, pinhole).apply(picture).argmax(0)
    assert np.ptp(bent[:, 1]) > 20
    np.testing.assert_allclose(rows[5:-5], 0.5 * pinhole.fy + pinhole.cy, atol=1.5)


@given(cameras(), st.integers(1, 6))
def test_resampling_keeps_a_ramp_in_place(camera, shrink):
    target = camera.resized(camera.width // shrink, camera.height // shrink)
    ramp = sampling_map(camera, target).apply(rays(camera).astype(np.float32))
    np.testing.assert_allclose(ramp[2:-2, 2:-2], rays(target)[2:-2, 2:-2], atol=2e-3)


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (481, 641), (4000, 40)])
@pytest.mark.parametrize("hfov_deg", [20, 63, 120])
def test_no_lens_passes_its_token_budget(size, hfov_deg):
    plan = Plan.build(Camera.from_hfov(*size, hfov_deg), ViewConvention(), 400)
    assert 4 <= plan.rays[0].size <= 400


def test_a_right_angle_lens_has_half_the_width_as_focal_length():
    assert Camera.from_hfov(640, 480, 90).fx == pytest.approx(320)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fx": 0}, "positive focal"),
        ({"cx": float("nan")}, "finite"),
        ({"distortion": (1,), "distortion_model": "cubic"}, "'cubic' is not one of"),
    ],
)
def test_an_impossible_camera_is_refused(change, cause):
    with pytest.raises(AcanetError, match=cause):
        replace(Camera.centred(64, 48, 50), **change)


@given(lenses(), st.integers(1, 3))
def test_a_turned_camera_sees_each_point_where_the_turned_image_has_it(camera, turns):
    xyz = np.array([0.3, -0.2, 1.0])
    (u, v), (width, height) = project(camera, xyz), (camera.width, camera.height)
    for _ in range(turns):
        xyz, u, v, width, height = np.array([-xyz[1], xyz[0], 1]), height - 1 - v, u, height, width
    np.testing.assert_allclose(project(camera.turned(turns), xyz), (u, v), atol=1e-6)
