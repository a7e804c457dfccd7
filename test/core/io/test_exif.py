import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from acanet_core import Camera
from acanet_core.errors import UncalibratedError
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.io.images import any_landscape, read_photo
from acanet_core.settings import IntrinsicsOptions
from images import texture

RGB = texture()
OWN = CameraChoice(IntrinsicsOptions())
# 18 mm on a sensor 22.5 mm wide: 256 px at a width of 320
FOCAL_PLANE = {
    "FocalLength": 18.0,
    "FocalPlaneXResolution": 6000 / 22.5 * 25.4,
    "ExifImageWidth": 6000,
    "ExifImageHeight": 4500,
}


@pytest.fixture
def saved(tmp_path):
    def save(rgb=RGB, orientation=1, name="photo.png", **tags):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        exif[ExifTags.IFD.Exif] = {ExifTags.Base[tag]: value for tag, value in tags.items()}
        Image.fromarray(rgb).save(tmp_path / name, exif=exif.tobytes())
        return tmp_path / name

    return save


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_shown_as_pillow_shows_it(saved, orientation):
    path = saved(orientation=orientation)
    with Image.open(path) as image:
        assert np.array_equal(read_photo(path).rgb, ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    ("rgb", "tags"),
    [
        (RGB, FOCAL_PLANE),
        (np.rot90(RGB), FOCAL_PLANE),
        (RGB, FOCAL_PLANE | {"FocalPlaneXResolution": 6000 / 2.25, "FocalPlaneResolutionUnit": 3}),
    ],
    ids=["resized", "turned by an editor", "centimetres"],
)
def test_the_focal_plane_gives_the_focal_length(saved, rgb, tags):
    assert read_photo(saved(rgb, **tags)).camera(OWN).fx == pytest.approx(256)


@pytest.mark.parametrize(
    ("rgb", "tags", "cause"),
    [
        (RGB[:, :240], FOCAL_PLANE, "cropped from 6000x4500"),
        (RGB[:, :240], FOCAL_PLANE | {"FocalLengthIn35mmFilm": 28}, "cropped"),
        (RGB, FOCAL_PLANE | {"ExifImageWidth": 1600, "ExifImageHeight": 1200}, "resized"),
        (RGB, {"FocalLength": 18.0}, "not the sensor's size"),
        (RGB, {"FocalLengthIn35mmFilm": 1}, "placeholder"),
    ],
)
def test_stale_tags_are_no_calibration_but_hfov_serves(saved, rgb, tags, cause):
    photo = read_photo(saved(rgb, **tags))
    with pytest.raises(UncalibratedError, match=cause):
        photo.camera(OWN)
    choice = CameraChoice(IntrinsicsOptions(hfov=90.0))
    assert photo.camera(choice).fx == pytest.approx(rgb.shape[1] / 2)


@pytest.mark.parametrize(("orientation", "centre"), [(6, (129, 150)), (8, (110, 169))])
def test_a_calibration_of_either_orientation_fits_a_turned_photograph(
    saved, tmp_path, orientation, centre
):
    photo = read_photo(saved(orientation=orientation))
    upright = Camera(240, 320, 310, 300, *centre)
    for each in Camera(320, 240, 300, 310, 150, 110), upright:
        (file := tmp_path / "camera.yaml").write_text(
            f"resolution: [{each.width}, {each.height}]\nK: {each.matrix.tolist()}"
        )
        assert photo.camera(CameraChoice(IntrinsicsOptions(calibration=str(file)))) == upright


def test_one_lens_has_one_focal_length(saved, tmp_path):
    portrait, turned = saved(np.rot90(RGB), name="a.png"), saved(orientation=6, name="b.png")
    (broken := tmp_path / "broken.png").touch()
    paths = [portrait, turned, saved()]
    choice = CameraChoice(IntrinsicsOptions(hfov=90.0), any_landscape([broken, *paths]))
    assert [read_photo(path).camera(choice).fx for path in paths] == pytest.approx([160] * 3)
    assert not any_landscape([portrait])
