import pytest

from acanet_core import AcanetError, Camera
from acanet_core.geometry.rotation import quarter_turns, upright_rotation


@pytest.mark.parametrize(
    ("up", "rotation"),
    [
        ((0, -1, 0), 0),
        ((-1, 0, 0), 90),
        ((0, 1, 0), 180),
        ((1, 0, 0), 270),
        ((0.5, 0.7, -0.5), 180),
        ((0.1, 0.1, -0.99), 0),
    ],
)
def test_the_side_of_the_image_that_is_up_goes_to_the_top(up, rotation):
    assert upright_rotation(up) == rotation


def test_the_bottom_left_corner_turns_to_the_top_left():
    assert Camera(40, 30, 50, 60, 2, 29).turned(1) == Camera(30, 40, 60, 50, 0, 2)


def test_only_quarter_turns_are_taken():
    with pytest.raises(AcanetError, match="0, 90, 180 or 270 degrees, not 45"):
        quarter_turns(45)
