import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from acanet_core import AcanetError
from acanet_core.io.images import SUFFIXES, decode_compressed, read_photo
from acanet_core.limits import MAX_COMPRESSED_BYTES
from images import compressed, png_that_claims, texture

RGB = texture()


def test_exif_rotation_and_focal_length(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 26}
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


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_16_bit_colour_gives_the_clean_image(tmp_path, suffix, bits):
    stored = RGB[..., ::-1].astype(np.uint16) << (bits - 8)
    stored[0, 0] = 65535
    cv2.imwrite(str(path := tmp_path / f"deep{suffix}"), stored)
    assert (read_photo(path).rgb[1:] == RGB[1:]).all()


@pytest.mark.parametrize("suffix", [".jfif", ".avif", ".heic", ".tif", ".webp"])
def test_a_turned_photograph_in_any_format_is_whole_and_upright(tmp_path, suffix):
    if suffix == ".heic":
        pytest.importorskip("pillow_heif").register_heif_opener()
    if suffix == ".avif":
        pytest.importorskip("PIL._avif")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = tmp_path / f"photo{suffix}"
    stored = Image.fromarray(np.rot90(RGB))
    stored.save(
        path, exif=exif.tobytes(), quality=95, **{".heic": {"tile_size": 128}}.get(suffix, {})
    )
    photo = read_photo(path)
    assert suffix in SUFFIXES and photo.turns == 1
    assert np.abs(photo.rgb - RGB.astype(int)).mean() < 8
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(AcanetError, match=path.name):
        read_photo(path)
