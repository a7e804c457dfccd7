import numpy as np
import pytest
from PIL import ExifTags, Image

from acanet_core import AcanetError
from acanet_core.io.images import decode_compressed, read_photo
from acanet_core.limits import MAX_COMPRESSED_BYTES
from images import compressed, png_that_claims, texture

RGB = texture()


def test_exif_rotation_and_focal_length(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    path = tmp_path / "salle à manger.JPG"
    path.write_bytes(compressed(np.rot90(RGB), "JPEG", exif=exif, quality=100, subsampling=0))
    photo = read_photo(path)
    np.testing.assert_allclose(photo.rgb, RGB, atol=4)
    assert photo.calibration.fx == pytest.approx(26 / 43.267 * 400, rel=1e-3)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (np.dstack([RGB, np.full((240, 320), 255, np.uint8)]), RGB),
        (RGB[..., 0], RGB[..., [0, 0, 0]]),
        (RGB[..., 0].astype(np.uint16) * 257, RGB[..., [0, 0, 0]]),
        (RGB[..., 0].astype(np.uint16) << 4, RGB[..., [0, 0, 0]]),
    ],
    ids=["alpha", "grey", "16 bits", "12 bits"],
)
def test_other_pixel_formats_give_the_clean_image(stored, expected):
    assert (decode_compressed(compressed(stored, "PNG")) == expected).all()


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (compressed(RGB, "JPEG")[:4000], "truncated"),
        (compressed(RGB, "PNG")[:4000], "truncated"),
        (b"", "not an image"),
        (png_that_claims(60_000, 60_000), "past the limit"),
        (png_that_claims(9_000, 9_000), "past the limit"),
    ],
    ids=["cut JPEG", "cut PNG", "empty", "huge", "large"],
)
def test_a_bad_payload_names_its_cause(payload, cause):
    with pytest.raises(AcanetError, match=cause):
        decode_compressed(payload)


def test_a_payload_past_the_limit_is_not_read():
    with pytest.raises(AcanetError, match="past the limit of 256 MiB"):
        decode_compressed(np.zeros(MAX_COMPRESSED_BYTES + 1, np.uint8).data)
