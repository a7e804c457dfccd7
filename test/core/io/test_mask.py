import numpy as np
import pytest
from PIL import Image

from acanet_core import AcanetError
from acanet_core.io.mask import read_mask
from images import texture

BODY = np.zeros((96, 128), bool)
BODY[70:, 30:100] = True


def painted(colour, ground):
    return np.where(BODY[..., None], colour, ground).astype(np.uint8).squeeze()


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.png", painted([255], [0])),
        ("ones.png", painted([1], [0])),
        ("bits.png", BODY),
        ("deep.png", BODY * np.uint16(65535)),
        ("blue.bmp", painted([0, 0, 255], [0, 0, 0])),
        ("white.jpg", painted([255] * 3, [0] * 3)),
        ("red.jpg", painted([255, 0, 0], [0] * 3)),
        ("opaque.png", painted([255] * 4, [0, 0, 0, 255])),
        ("black on a layer.png", painted([0, 0, 0, 255], [255, 255, 255, 0])),
        ("green on a layer.png", painted([0, 128, 0, 128], [255, 255, 255, 0])),
    ],
)
def test_a_mask_is_read_however_it_was_painted(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    wrong = read_mask(str(tmp_path / name)) != BODY
    assert wrong.mean() <= (0.01 if name.endswith("jpg") else 0)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (painted([0], [255]), "would hide 85%"),
        (painted([255, 0, 0], [255] * 3), "would hide 100%"),
        (painted([255] * 3, texture(128, 96)), "photograph"),
        (None, "cannot read the mask"),
    ],
)
def test_a_mask_that_would_hide_obstacles_is_refused(tmp_path, pixels, cause):
    if pixels is not None:
        Image.fromarray(pixels).save(tmp_path / "mask.png")
    with pytest.raises(AcanetError, match=cause):
        read_mask(str(tmp_path / "mask.png"))
