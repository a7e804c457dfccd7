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
