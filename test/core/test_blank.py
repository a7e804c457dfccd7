import cv2
import numpy as np
import pytest

from acanet_core.blank import is_blank

Y, X = np.mgrid[:480, :640]
FINGER = np.exp(-((X - 300) ** 2 + (Y - 200) ** 2) / 1e5)[..., None] * [200, 40, 20]


def noisy(light, noise):
    return np.random.default_rng(0).normal(light, noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("noise", [0, 3, 20])
@pytest.mark.parametrize("light", [0, 128, 255, FINGER], ids=["black", "grey", "white", "finger"])
def test_a_covered_lens_is_blank(light, noise):
    assert is_blank(noisy(np.broadcast_to(light, (480, 640, 3)), noise))


@pytest.mark.parametrize(("gain", "noise"), [(1, 0), (0.1, 2), (0.25, 8)])
def test_a_dim_noisy_room_is_not(demo, gain, noise):
    assert not is_blank(noisy(demo.rgb * gain, noise))


def with_text(image, origin, level=255, text="2027-01-05 12:34:56"):
    return cv2.putText(image.copy(), text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (level,) * 3, 2)


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1920, 1080)])
@pytest.mark.parametrize("origin", [(10, 40), (300, 465)])
@pytest.mark.parametrize(("light", "level"), [(0, 255), (8, 128), (255, 0), (FINGER, 255)])
def test_a_burnt_in_clock_is_no_scene(light, level, origin, size):
    covered = noisy(np.broadcast_to(light, (480, 640, 3)), 2)
    assert is_blank(cv2.resize(with_text(covered, origin, level), size))


def test_a_message_on_black_is_no_scene():
    assert is_blank(with_text(np.zeros((480, 640, 3), np.uint8), (240, 250), text="NO SIGNAL"))


@pytest.mark.parametrize(
    "bands",
    [8 * np.sin(Y / 9), 8 * np.sign(np.sin(X / 20)), np.random.default_rng(1).normal(0, 6, 480)[Y]],
    ids=["rows", "columns", "row noise"],
)
def test_dark_banding_is_no_scene(bands):
    dark = noisy(np.dstack([12 + bands] * 3), 2)
    assert is_blank(dark) and is_blank(with_text(dark, (10, 40)))


@pytest.mark.parametrize(("wall", "thing"), [(180, 150), (20, 32), (2, 200)])
@pytest.mark.parametrize("place", [np.s_[200:290, 280:370], np.s_[400:, 50:200], np.s_[:, 300:330]])
def test_a_bare_wall_with_one_thing_is_a_scene(wall, thing, place):
    light = np.full((480, 640, 3), wall)
    light[place] = thing
    assert not is_blank(noisy(light, 2))
    assert not is_blank(with_text(noisy(light, 2), (10, 40)))


def test_a_sign_on_a_bare_wall_is_a_scene():
    assert not is_blank(with_text(np.full((480, 640, 3), 200, np.uint8), (150, 250), 0))
